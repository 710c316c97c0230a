"""Record a release: PYTHONPATH=CHECKOUT:tests python tests/release/record.py [PART ...]

CHECKOUT holds the release's commit. What this writes is never recorded again from later code. For
a new release, change `pins.LATEST`, and give each format that the release added a sample here.
"""

import contextlib
import itertools
import json
import os
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pins
import pyspiel
from pins import INTERFACES, LATEST, OPTIONS
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize
from testkit import GAMES, PIGS, TURKEY, advanced, aec, last_legal, single, stop_half_way

import turkeypigs_env as library
from turkeypigs_env import openspiel
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay

CHECKOUT = Path(library.__file__).parents[1]
TINY = {"num_games": 32, "rollout_steps": 1024, "width": 8, "verdict_games": 40}


def write_json(name, entries):
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_names():
    callables = pins.public_callables()
    write_json("signatures.json", {n: pins.parameters(f) for n, f in callables.items()})
    write_json("flags.json", pins.flags())


def record_modes():
    arrays = {f"{s}/{mode}": a for s in pins.SETUPS for mode, a in pins.mode_arrays(s).items()}
    np.savez_compressed("modes.npz", **arrays)


def failing(_observations, _masks):
    raise KeyError("no move")


def record_folders():
    forfeits = {"on_failure": "forfeit", "move_time": 5}
    library.evaluate(PIGS, "heuristic", "random", 8, adjust_luck=True, out="evaluation", replays=1)
    library.compare(TURKEY, "heuristic", "random", out="comparison")
    library.tournament(TURKEY, ["random", failing], 4, out="tournament", **forfeits)
    with contextlib.suppress(KeyboardInterrupt):
        library.evaluate(PIGS, "heuristic", "random", 128, out="stopped", progress=stop_half_way)
    shutil.copy(pins.FIRST / TURKEY / "training/seed_0/policy.npz", "rival.npz")
    league = ["heuristic", "stranger", "pretrained", "rival.npz", "bots/plain.py"]
    with mock.patch("socket.gethostname", return_value="host"):  # It names TensorBoard's file.
        library.train(TURKEY, out="training", steps=1000, league=league, **TINY)
    for path in [*Path().rglob("*.png"), *Path().rglob("*.lock"), *Path().rglob("*.html")]:
        path.unlink()
    results = Path("tournament/results.json")
    results.write_text(results.read_text().replace(f"{Path(__file__).parent}/", ""))


def record_models():
    expected = {}
    for game in GAMES:
        env = library.make_sb3_vec_env(game, 2, seed=0, observation="moves", opponents="random")
        env = VecNormalize(env) if game == TURKEY else env
        callbacks = [
            SelfPlay("random", every=10**6, folder=f"{game}/pool"),
            ArenaCallback("random", games=8, best_model_save_path=game),
        ]
        settings = {"n_steps": 8, "batch_size": 16, "policy_kwargs": {"net_arch": [4]}}
        model = MaskablePPO(MovePolicy, env, seed=0, learning_rate=0.01, **settings)
        model.learn(16, callback=callbacks).save(f"{game}/model.zip")
        if game == TURKEY:
            env.save(f"{game}/statistics.pkl")
        for spec in pins.model_specs(game):
            expected[spec] = pins.probabilities(spec, game)
    np.savez_compressed("models.npz", **expected)


def record_expert():
    command = [sys.executable, CHECKOUT / "training/train_expert.py", PIGS, "--games=256"]
    subprocess.run([*command, "--out=expert"], check=True)
    np.save("expert/values.npy", pins.expert_values("expert/weights.npz"))


def record_pickles():
    futures = {}
    for game in GAMES:
        folder, options = Path(game, "pickles"), list(OPTIONS[game].values())[1]
        folder.mkdir(parents=True, exist_ok=True)
        opponents = ["random", "search(budget=24)", last_legal, pins.Counting]
        for interface, mode in zip(INTERFACES, itertools.cycle(["flat", "compact"]), strict=False):
            env = pins.make(interface, game, opponents, observation=mode, **options)
            pins.start(interface, env)
            list(itertools.islice(pins.play(interface, env, 100), 23))
            (folder / f"{interface}.pkl").write_bytes(pickle.dumps(env))
            futures[f"{game}/{interface}"] = pins.digest(pins.play(interface, env, 150))
    others = {
        "files": single(TURKEY, table=["bots/plain.py", "bots/counting.py", "bots/counting.py"]),
        "models": single(PIGS, table=[f"{PIGS}/model.zip", "expert(budget=1)", "heuristic"]),
    }
    for name, env in others.items():
        pins.start("gymnasium", env)
        list(itertools.islice(pins.play("gymnasium", env, 100), 7))
        pickled = pickle.dumps(env, 3)  # This protocol has no lengths before the names of modules.
        Path(f"{name}.pkl").write_bytes(pickled.replace(pins.FOLDER_IN_PICKLES, b"FOLDER"))
        futures[name] = pins.digest(pins.play("gymnasium", env, 30))
    write_json("futures.json", futures)


def record_openspiel():
    states = {}
    for game in GAMES:
        position = advanced(aec(game), 22).snapshot()
        for name, keywords in (("dealt", {"num_players": 3}), ("position", {"position": position})):
            state = openspiel.load_game(game, **keywords).new_initial_state()
            for number in range(19):
                state.apply_action(state.legal_actions()[-(number % 2)])
            text = pyspiel.serialize_game_and_state(state.get_game(), state)
            states[f"{game}/{name}"] = {"text": text, **pins.openspiel_facts(state)}
    write_json("openspiel.json", states)


PARTS = {
    "names": record_names,
    "modes": record_modes,
    "folders": record_folders,
    "models": record_models,
    "expert": record_expert,
    "pickles": record_pickles,
    "openspiel": record_openspiel,
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", "An illegal action|.* was trained under other")
    os.chdir(LATEST)
    for part in sys.argv[1:] or PARTS:
        print(f"Recording {part} from {CHECKOUT}", flush=True)
        PARTS[part]()
