"""A tour that uses every dependency. `make test-floors` takes it with their lowest versions."""

from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test
from sb3_contrib import MaskablePPO
from testkit import IDS, MODULES, PIGS, ROOT, TINY, TURKEY, advanced, aec, single, write_files
from web_kit import playing

from turkeypigs_env import evaluate, make_sb3_vec_env, openspiel, train
from turkeypigs_env.cli.main import main
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay, export_onnx, ppo_settings

# The checkers' advice is tested elsewhere.
pytestmark = [pytest.mark.floors, pytest.mark.filterwarnings("ignore")]


def test_the_interfaces_pass_their_libraries_checks():
    api_test(MODULES[TURKEY].env(), 50)
    parallel_api_test(MODULES[TURKEY].parallel_env(), 50)
    check_env(single(TURKEY, opponents="random"), skip_render_check=True)
    envs = gymnasium.make_vec(IDS[TURKEY], 2, autoreset_mode="same_step", opponents="random")
    masks = envs.reset(seed=0)[1]["action_mask"]
    assert envs.step(masks.argmax(axis=1))[0].shape == (2, 177)


def test_a_contest_on_workers_writes_its_reports(capsys):
    write_files({"bot.py": "def play(seen, masks):\n    return masks.argmax(axis=-1)"})
    line = "tournament turkey bot.py random --games 8 --workers 2 --move-time 20 --out cup"
    assert main(line.split()) == 0
    assert "Ratings in Elo points" in capsys.readouterr().out
    assert {"report.html", "results.png"} <= {path.name for path in Path("cup").iterdir()}


def test_an_sb3_model_learns_with_our_pieces():
    env = make_sb3_vec_env(TURKEY, 1024, seed=0, observation="moves", opponents="random")
    model = MaskablePPO(MovePolicy, env, tensorboard_log="log", **ppo_settings(env))
    callbacks = [SelfPlay(), ArenaCallback("random", games=8, best_model_save_path="run")]
    model.learn(1, callback=callbacks, progress_bar=True)
    assert evaluate(TURKEY, "run/best_model.zip", "random", 8).games == 8


def test_an_exported_model_plays():
    export_onnx(MaskablePPO(MovePolicy, make_sb3_vec_env(PIGS, observation="moves")), "model.onnx")
    assert evaluate(PIGS, str(ROOT / "examples/onnx_bot.py"), "random", 4).games == 4


def test_our_own_network_trains():
    run = train(TURKEY, steps=1, league="random", rival="random", out="run", **TINY)
    assert (run.folder / "curve.png").stat().st_size > 1000


def test_pictures_are_drawn(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = advanced(aec(TURKEY), 5)
    env.replay().write_gif("game.gif")
    env.render_mode = "human"
    assert (env.render(), Path("game.gif").read_bytes()[:3]) == (None, b"GIF")
    env.close()


def test_a_policy_goes_to_openspiel_and_back():
    policy = openspiel.as_policy("random", openspiel.load_game(TURKEY))
    assert evaluate(TURKEY, policy, "random", 4).games == 4


def test_the_play_page_is_served():
    with playing(TURKEY, "--against=random", "--hint=random") as server:
        assert server.post(f"move/{server.legal()[0]}").status == 200
        assert server.post("move/0", body=bytes(40_000)).status == 413
