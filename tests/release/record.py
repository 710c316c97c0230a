"""Record a release: PYTHONPATH=CHECKOUT:tests python tests/release/record.py [PART ...]

CHECKOUT holds the release's commit. What it writes is never recorded again from later code, except
for a corrected wrong result: then `digests` is, and the diff must show that result alone.
"""

import ast
import contextlib
import itertools
import json
import pickle
import re
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pins
from pins import INTERFACES, OPTIONS, SETUPS, STORED
from sb3_contrib import MaskablePPO
from support import GAMES, MODULES, advanced, aec, last_legal

import turkeypigs_env as library

CHECKOUT = Path(library.__file__).parents[1]
TINY = {"num_games": 32, "rollout_steps": 1024, "width": 8, "verdict_games": 40}


def write_json(name, entries):
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    (STORED / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_digests():
    each = {f"{s}/{key}": value for s in SETUPS for key, value in pins.digests(s).items()}
    write_json("digests.json", each)


def record_networks():
    arrays = {f"{s}/{key}": a for s in SETUPS for key, a in pins.network_arrays(s).items()}
    np.savez_compressed(STORED / "networks.npz", **arrays)


def hidden_keywords(call):
    """Those that a `**keywords` takes, which the refusal of an unknown one lists."""
    try:
        call(no_such_keyword=0)
    except ValueError as error:
        return re.search("allowed: (.*)", str(error))[1].split(", ")
    raise AssertionError(f"{call} takes any keyword")


def record_names():
    game, callables = GAMES[0], pins.public_callables()
    write_json("signatures.json", {n: pins.parameters(f) for n, f in callables.items()})
    write_json("flags.json", pins.flags())
    arguments = {
        **dict.fromkeys(("evaluate", "exploit"), (game, "random")),
        **dict.fromkeys(("benchmark", "load_policy"), ("random", game)),
        **dict.fromkeys(("GameBatch", "make_sb3_vec_env", "gymnasium", "vector", "train"), (game,)),
        **dict.fromkeys((f"{game}_v0.env", f"{game}_v0.parallel_env"), ()),
        "tournament": (game, ["random"] * 2),
        "train_seeds": (game, 1),
    }
    write_json(
        "keywords.json",
        {
            name: hidden_keywords(lambda n=name, a=given, **k: callables[n](*a, **k))
            for name, given in arguments.items()
        },
    )
    imports = {}
    for folder in ("training", "examples", "benchmarks"):
        for script in sorted((CHECKOUT / folder).glob("*.py")):
            for node in ast.walk(ast.parse(script.read_text())):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("turkeypigs_env"):
                    imports.setdefault(node.module, set()).update(a.name for a in node.names)
    write_json("imports.json", {module: sorted(imports[module]) for module in sorted(imports)})


def stop_half_way(played, total):
    if played >= total / 2:
        raise KeyboardInterrupt


def record_files():
    for game in GAMES:
        shutil.rmtree(STORED / game, ignore_errors=True)
        (STORED / game).mkdir()
        with contextlib.chdir(STORED / game):
            shutil.copy(CHECKOUT / f"examples/rules/{game}.toml", "rules.toml")
            replay = advanced(aec(game, 9, **list(OPTIONS[game].values())[-1])).replay()
            replay.save("replay.json")
            Path("position.json").write_text(json.dumps(replay.positions()[20]) + "\n")
            library.evaluate(game, "heuristic", "random", 40, out="evaluation", replays=1)
            library.tournament(game, ["heuristic", "random"], 40, out="tournament")
            library.benchmark("random", game, out="benchmark")
            with contextlib.suppress(KeyboardInterrupt):
                library.evaluate(
                    game, "heuristic", "random", 128, out="stopped", progress=stop_half_way
                )
            library.train_seeds(game, 1, out="training", steps=1000, **TINY)
            shutil.rmtree("training/seed_0/tensorboard")  # Its file is named after the machine.
            for path in [*Path().rglob("*.png"), *Path().rglob(".lock")]:
                path.unlink()
            for path in Path("training").rglob("*.json"):
                path.write_text(path.read_text().replace(f"{Path.cwd()}/", ""))


def record_pickles():
    futures = {}
    for game in GAMES:
        folder, options = STORED / game / "pickles", list(OPTIONS[game].values())[1]
        folder.mkdir(exist_ok=True)
        model = MaskablePPO(
            "MlpPolicy", library.make_sb3_vec_env(game, 1), policy_kwargs={"net_arch": [2]}, seed=0
        )
        with contextlib.chdir(STORED / game):
            trained = library.load_policy("training/seed_0", game)
        opponents = ["random", "heuristic(greedy)", "search(budget=24)", trained, last_legal]
        for interface in INTERFACES:
            env = pins.make(interface, game, opponents, reward="score", **options)
            pins.start(interface, env)
            list(itertools.islice(pins.play(interface, env, 100), 23))
            (folder / f"{interface}.pkl").write_bytes(pickle.dumps(env))
            futures[f"{game}/{interface}"] = pins.digest(pins.play(interface, env, 150))
        batch = library.GameBatch(game, 2, seed=0)
        step = batch.reset()
        while not len(step.finished):
            step = batch.step(last_legal(None, step.action_masks))
        others = {
            "unstarted": {interface: pins.make(interface, game) for interface in INTERFACES},
            "step": step,
            "replay": advanced(aec(game), 20).replay(),
            "policies": [library.load_policy(s, game, seed=0) for s in (model, "heuristic")],
            "wrapped": library.one_at_a_time(last_legal),
            "results": [
                library.evaluate(game, "random", "random", 8),
                library.tournament(game, ["random", "heuristic"], 8),
            ],
            "constructors": [MODULES[game].env, MODULES[game].parallel_env],
            "names": {
                n: getattr(library, n) for n in library.__all__ if n[0] != "_" and "v0" not in n
            },
        }
        (folder / "others.pkl").write_bytes(pickle.dumps(others))
        futures[f"{game}/others"] = pins.digest(pins.use_others(game, others))
    write_json("futures.json", futures)


PARTS = {
    "digests": record_digests,
    "networks": record_networks,
    "names": record_names,
    "files": record_files,
    "pickles": record_pickles,
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", "An illegal action|.* was trained under other")
    STORED.mkdir(exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        print(f"Recording {part} from {CHECKOUT}", flush=True)
        PARTS[part]()
