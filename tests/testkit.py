"""Helpers that many tests share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
from hypothesis import strategies as st

import turkeypigs_env
from turkeypigs_env.games.pigs.state import MATERIALS, TILES
from turkeypigs_env.games.turkey.state import KINDS

ROOT = Path(__file__).parent.parent
TURKEY, PIGS = GAMES = ("happy_turkey_day", "three_little_pigs")
MODULES = {TURKEY: turkeypigs_env.happy_turkey_day_v0, PIGS: turkeypigs_env.three_little_pigs_v0}
IDS = {TURKEY: "turkeypigs/HappyTurkeyDay-v0", PIGS: "turkeypigs/ThreeLittlePigs-v0"}
TABLES = [(TURKEY, n) for n in (3, 4, 5)] + [(PIGS, n) for n in (2, 3, 4, 5)]
VARIANTS = {
    TURKEY: {"scoring": {"beer": [0, -1, 4], "full_set": 7, "most": {"cake": 5}}},
    PIGS: {
        "bonus_cards": True,
        "split_dice": True,
        "wolf_target": "house",
        "flowerpots": {"straw_door": [3, 2, 1, 0]},
    },
}

_points = st.integers(-1000, 1000)
OPTIONS = {
    TURKEY: st.fixed_dictionaries(
        {},
        optional={
            "scoring": st.fixed_dictionaries(
                {},
                optional={kind: st.lists(_points, min_size=1, max_size=15) for kind in KINDS}
                | {"full_set": _points, "most": st.dictionaries(st.sampled_from(KINDS), _points)},
            )
        },
    ),
    PIGS: st.fixed_dictionaries(
        {
            "bonus_cards": st.booleans(),
            "split_dice": st.booleans(),
            "wolf_target": st.sampled_from(["player", "house"]),
            "max_turns": st.sampled_from([1000, 1000, 9]),
            "flowerpots": st.dictionaries(
                st.sampled_from(TILES), st.lists(st.integers(0, 3), min_size=4, max_size=4)
            ),
        }
    ),
}


def aec(game, seed=0, position=None, **keywords):
    env = MODULES[game].env(**keywords)
    env.reset(seed=seed, options={"position": position})
    return env


def single(game, **keywords):
    return gymnasium.make(IDS[game], **keywords)


def is_over(env):
    return env.terminations[env.agent_selection] or env.truncations[env.agent_selection]


def legal(env):
    return np.flatnonzero(env.last()[0]["action_mask"]).tolist()


def play(env, *actions):
    for action in actions:
        env.step(action)
    return env.snapshot()


def wander(env, seed=0, steps=10**6):
    """Yield before each random legal move."""
    random = np.random.default_rng(seed)
    for _ in range(steps):
        if is_over(env):
            return
        action = int(random.choice(legal(env)))
        yield action
        env.step(action)


def advanced(env, steps=10**6, seed=0):
    for _ in wander(env, seed, steps):
        pass
    return env


def last_legal(_observation, mask):
    """A policy that needs no chance."""
    return mask.shape[-1] - 1 - np.argmax(mask[..., ::-1], axis=-1)


def random_legal(masks, random):
    return (random.random(masks.shape) * masks).argmax(axis=-1)


def decisions(game, games=40, steps=40, **options):
    """Observations and masks from random play."""
    batch, random = (
        turkeypigs_env.GameBatch(game, games, seed=1, **options),
        np.random.default_rng(1),
    )
    seen = [batch.reset()]
    for _ in range(steps):
        seen.append(batch.step(random_legal(seen[-1].action_masks, random)))
    return np.vstack([s.observations for s in seen]), np.vstack([s.action_masks for s in seen])


def turkey_position(hands, **fields):
    """One sugar in each coop, and one more deal, all of cake."""
    return {
        "phase": "diet",
        "farmer": 0,
        "deck": ["cake"] * 5 + ["thanksgiving"],
        "coops": [cards(sugar=1)] * 5,
        "hands": hands,
        "fat": [0] * len(hands),
        "diet": None,
        "previous_diet": None,
    } | fields


def cards(**counts):
    return [counts.get(kind, 0) for kind in KINDS]


def house(door=None, windows=(0, 0, 0), roof=None, pots=(0, 0, 0)):
    return {"door": door, "windows": list(windows), "roof": roof, "pots": list(pots)}


def pigs_position(dice, houses=([], []), stacks=None, **fields):
    """One plain tile in each stack that is not given."""
    return {
        "phase": "wolf" if dice.count("wolf") > 1 else "roll",
        "player": 0,
        "turn": 12,
        "dice": dice.split(),
        "rolls": 1,
        "spent": [0, 0, 0],
        "holding": None,
        "stacks": {tile: [0] for tile in TILES} | (stacks or {}),
        "houses": list(houses),
        "bonus": dict.fromkeys(MATERIALS),
    } | fields


def python_environment(**variables):
    path = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    return os.environ | {"PYTHONPATH": path} | {k: str(v) for k, v in variables.items()}


def run_python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, env=python_environment(**variables), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


TINY = {"num_games": 32, "rollout_steps": 1024, "width": 16, "verdict_games": 40}


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def stop_half_way(done, total):
    if done >= total / 2:
        raise KeyboardInterrupt


def tiny_model(game, seed=0, env=None, **keywords):
    from sb3_contrib import MaskablePPO

    env = env or turkeypigs_env.make_sb3_vec_env(game, 8, seed=seed, opponents="random")
    keywords = {"n_steps": 8, "batch_size": 8 * getattr(env, "num_envs", 1)} | keywords
    return MaskablePPO("MlpPolicy", env, n_epochs=1, seed=seed, **keywords)


def weights_of(game, suffix=""):
    return ROOT / f"turkeypigs_env/players/weights/{game}_v0{suffix}.npz"


def overlap(first, second):
    """Whether two intervals share a point."""
    return first[0] <= second[1] and second[0] <= first[1]


def installed_copy():
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(
        ROOT / "turkeypigs_env", Path("site/turkeypigs_env").absolute(), ignore=ignored
    )
