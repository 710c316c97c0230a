"""A game with only rules, observation and position works in every interface, against `random`."""

import builtins
import pickle
from pathlib import Path

import dice_race
import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as conformance
from PIL import Image
from sb3_contrib import MaskablePPO
from testkit import advanced

import turkeypigs_env as library
from turkeypigs_env.cli.main import main
from turkeypigs_env.envs.third_party import register_game
from turkeypigs_env.games import GAMES

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:An illegal action|Observation (is not|space for)"),
]
GAME, GYMNASIUM_ID, PETTINGZOO_ID = "dice_race", "turkeypigs/DiceRace-v0", "turkeypigs/dice_race-v0"
TAKE, ROLL = 0, 1


@pytest.fixture(autouse=True)
def _registered():
    register_game(dice_race.GAME)
    yield
    del GAMES[GAME], gymnasium.registry[GYMNASIUM_ID]
    del pettingzoo.aec_registry[PETTINGZOO_ID], pettingzoo.parallel_registry[PETTINGZOO_ID]


def started(**keywords):
    env = pettingzoo.make("aec", PETTINGZOO_ID, **keywords)
    env.reset(seed=0)
    return env


def always(action):
    return lambda _observations, masks: np.full(len(masks), action)


def test_pettingzoo():
    conformance.api_test(started(num_players=2), num_cycles=50)
    conformance.parallel_api_test(pettingzoo.make("parallel", PETTINGZOO_ID), num_cycles=50)
    env = started(num_players=2)
    for _ in range(6):
        env.step(TAKE)
    own = {"illegal_action": False, "score": 9, "won": True}
    by_seat = {"scores": [9, 9, 0, 0, 0], "eliminated": [False] * 5}
    np.testing.assert_equal(env.infos["player_1"], own | by_seat)


def test_gymnasium_and_its_vector():
    check_env(gymnasium.make(GYMNASIUM_ID, opponents="random"))
    envs = gymnasium.make_vec(GYMNASIUM_ID, 5, opponents="random", reward="score")
    envs.reset(seed=0)
    steps = [envs.step([TAKE] * 5) for _ in range(3)]
    assert [step[1].tolist() for step in steps] == [[3] * 5] * 3
    assert [step[2].all() for step in steps] == [False, False, True]


def test_a_batch_draws_chance_at_the_odds_that_the_rules_list():
    batch = library.GameBatch(GAME, 6000, seed=0, reward="score")
    batch.reset()
    rolls = batch.step(np.full(6000, ROLL)).rewards[:, 0].astype(int)
    assert np.bincount(rolls) / 6000 == pytest.approx([0] + [1 / 6] * 6, abs=0.02)
    assert np.array_equal(pickle.loads(pickle.dumps(batch)).state(), batch.state())


def test_sb3_learns_to_roll_and_its_model_enters_the_arena():
    env = library.make_sb3_vec_env(GAME, 256, opponents="random", reward="score")
    model = MaskablePPO("MlpPolicy", env, 3e-3, n_steps=6, batch_size=512, gamma=0, seed=0)
    result = library.evaluate(GAME, model.learn(30_000), "random", 4000)
    assert result.mean_score > 10.2  # Always rolling gives 10.5, and choosing at random 9.75.


def test_the_arena_on_workers():
    result = library.tournament(
        GAME, [always(ROLL), always(TAKE), "random"], 400, workers=2, out="out"
    )
    assert [each.policy for each in result.ratings] == ["<lambda>", "random", "<lambda> #2"]
    assert Path("out/results.png").exists()


def test_positions_names_and_replays():
    env = advanced(started(), 5)
    seen, position = env.last()[0], env.snapshot()
    assert library.sample_position(GAME, seen, seat=position["player"]) == position
    assert library.observation_parts(GAME, seen)["turns_left"] == 7
    assert library.action_name(GAME, ROLL, seen) == "play action 1"
    env.reset(options={"position": position})
    advanced(env).replay().save("game.json")
    replay = library.load_replay("game.json")
    assert replay.positions()[::7] == [position, env.snapshot()]
    replay.write_gif("game.gif")
    assert Image.open("game.gif").n_frames == 2


def test_rendering():
    assert (
        started(render_mode="ansi").render().endswith("Player 3: 0 points\n\nPlayer 0 is to act.")
    )
    assert started(render_mode="rgb_array").render().shape == (640, 960, 3)


def test_the_commands(capsys, monkeypatch):
    monkeypatch.setattr(builtins, "input", lambda _prompt: str(TAKE))
    assert main(["play", GAME, "--against=random", "--hint=random"]) == 0
    assert "Player 0 (you): 9 points" in capsys.readouterr().out
    assert main(["replay", f"{GAME}.json", "--all"]) == 0
    assert "Player 0: 9 points" in capsys.readouterr().out
    assert main(["evaluate", GAME, "random", "--against=random", "--workers=1"]) == 0
    assert "Dice Race, 4 players" in capsys.readouterr().out


@pytest.mark.parametrize("spec", ["heuristic", "search", "pretrained"])
def test_a_player_that_it_lacks_is_refused_clearly(spec):
    with pytest.raises(ValueError, match="dice_race has no built-in player but 'random'"):
        library.load_policy(spec, GAME)
