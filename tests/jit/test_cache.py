"""The cache of compiled code, and play without the compiler, in processes of their own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core import event
from testkit import ROOT, installed_copy, python_environment, run_python

from turkeypigs_env.jit.cache import KernelCache
from turkeypigs_env.jit.first_use import compile_once

pytestmark = pytest.mark.slow

COUNT_FEED = """
from turkeypigs_env import happy_turkey_day_v0
env = happy_turkey_day_v0.env()
env.reset(seed=0)
position = env.snapshot()
hits = sum(env.setup.game.kernels.deal.stats.cache_hits.values())
print(len(position["deck"]), position["farmer"], hits)
"""
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
RECORD_GAMES = """
import hashlib, warnings, numpy as np, testkit, turkeypigs_env
warnings.simplefilter("error", RuntimeWarning)
digest = hashlib.sha256()
for name, players in testkit.TABLES:
    options = {"num_players": players, "reward": "score"}
    options |= testkit.VARIANTS[name] if players % 2 else {}
    env = testkit.aec(name, players, **options)
    for _ in testkit.wander(env):
        digest.update(env.state().tobytes() + repr(env.rewards).encode())
    env = testkit.single(name, opponents=["heuristic", "random"], **options)
    seen, info = env.reset(seed=players)
    while "won" not in info:
        seen, *_, info = env.step(info["action_mask"].argmax())
        digest.update(seen.tobytes())
    batch = turkeypigs_env.GameBatch(name, 2, seed=0, observation="compact", **options)
    batch.reset()
    for _ in range(40):
        digest.update(batch.step(batch.random_actions()).observations.tobytes())
    digest.update(batch.fork([0, 0], seed=0).state().tobytes())
print(digest.hexdigest())
"""


def deal_with(package, **variables):
    return run_python(
        "-c", COUNT_FEED, PYTHONPATH=package.parent, NUMBA_CACHE_DIR="", **variables
    ).split()


def test_the_cache_survives_a_race_damage_and_edits():
    package = installed_copy()
    environment = python_environment(PYTHONPATH=package.parent, NUMBA_CACHE_DIR="")
    racers = [
        subprocess.Popen([sys.executable, "-c", COUNT_FEED], env=environment, **PIPES)
        for _ in range(3)
    ]
    printed, notices = zip(*(racer.communicate() for racer in racers), strict=True)
    (deck,), hits = {line.split()[0] for line in printed}, [line.split()[2] for line in printed]
    assert sorted(hits) == ["0", "1", "1"]  # One compiled, and the others waited for it.
    assert notices[hits.index("0")].count("is compiling") == 1
    assert deal_with(package) == [deck, "0", "1"]

    (entry,) = package.rglob("*.kernel")
    whole = entry.read_bytes()
    entry.write_bytes(whole[:5000] + bytes(100) + whole[5100:])
    assert deal_with(package) == [deck, "0", "0"]

    rules = package / "games/turkey/rules.py"  # Not the file in which the kernel is defined.
    rules.write_text(rules.read_text().replace("g.farmer = g.owed = 0", "g.farmer, g.owed = 2, 0"))
    assert deal_with(package) == [deck, "2", "0"]


def test_workers_say_once_that_they_compile_and_a_later_run_says_nothing():
    command = [
        "-m",
        "turkeypigs_env",
        "evaluate",
        "turkey",
        "random",
        "--against",
        "random",
        "--workers",
        "2",
    ]
    environment = python_environment(NUMBA_CACHE_DIR="cache")
    runs = [subprocess.run([sys.executable, *command], env=environment, **PIPES) for _ in range(2)]
    assert [(run.returncode, run.stderr.count("is compiling")) for run in runs] == [(0, 1), (0, 0)]


def test_a_program_and_its_workers_give_one_notice_that_says_what_and_how_long():
    def notices(code):
        line = [sys.executable, "-c", f"from turkeypigs_env import *\n{code}"]
        environment = python_environment(NUMBA_CACHE_DIR="cache")
        told = subprocess.run(line, env=environment, check=True, **PIPES).stderr
        return [line for line in told.splitlines() if "is compiling" in line]

    in_workers = "evaluate('turkey', 'random', 'random', workers=2)"
    (notice,) = notices(f"{in_workers}; GameBatch('turkey', 1).reset()")
    assert "the rules and observations of Happy Turkey Day" in notice
    assert "about 5 seconds" in notice
    (notice,) = notices("evaluate('turkey', 'heuristic', 'random', games=4)")
    assert "the built-in players of Happy Turkey Day" in notice


def test_waiting_for_anothers_compiling_counts_as_compiling_for_the_clock(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "cache")
    cache, stopped = KernelCache(deal_with), []
    with (
        cache.turn(on_waiting=pytest.fail),
        event.install_timer("numba:compiler_lock", stopped.append),
    ):
        monkeypatch.setattr("turkeypigs_env.jit.cache._LONGEST_WAIT", 0.2)
        assert compile_once(str.upper, cache)("compiled") == "COMPILED"
    assert stopped[0] >= 0.2


def test_an_edit_to_a_game_outside_the_package_is_noticed():
    shutil.copytree(ROOT / "tests/dice_race", "dice_race")
    code = (
        "import dice_race, turkeypigs_env as t\n"
        "t.envs.third_party.register_game(dice_race.GAME)\n"
        "print(t.GameBatch('dice_race', 1).reset().observations[0, 1])"
    )
    assert run_python("-c", code, NUMBA_CACHE_DIR="cache") == "12.0\n"
    state = Path("dice_race/state.py")
    state.write_text(state.read_text().replace("= 2, 3, 3", "= 2, 10, 3"))
    assert run_python("-c", code, NUMBA_CACHE_DIR="cache") == "40.0\n"


@pytest.mark.parametrize("first", ["", "patch"])
def test_a_constant_that_one_program_patches_reaches_no_other(first):
    code = (
        "import sys, dice_race, turkeypigs_env as t\n"
        "if sys.argv[1]: dice_race.rules.ROUNDS = 10\n"
        "t.envs.third_party.register_game(dice_race.GAME)\n"
        "print(t.GameBatch('dice_race', 1).reset().observations[0, 1])"
    )
    for flag in (first, "patch" * (not first)):
        assert run_python("-c", code, flag, NUMBA_CACHE_DIR="cache") == f"{40 if flag else 12}.0\n"


def test_it_plays_with_nowhere_to_write():
    package = installed_copy()
    (package / "__pycache__").touch()  # A file in the way stops even root.
    assert deal_with(package, HOME=os.devnull, XDG_CACHE_HOME="")[1:] == ["0", "0"]
    assert not list(package.rglob("*.kernel"))


def test_uncompiled_and_compiled_play_the_same_games():
    assert run_python("-c", RECORD_GAMES, NUMBA_DISABLE_JIT=1) == run_python("-c", RECORD_GAMES)


def test_uncompiled_lanes_and_networks_agree_with_the_compiled_ones(game):
    code = f"""
import json, testkit
env = testkit.single({game!r}, opponents="pretrained", observation="moves")
seen, info = env.reset(seed=0)
for _ in range(6):
    print(json.dumps(seen.tolist()))
    seen, *_, info = env.step(info["action_mask"].argmax())
"""
    compiled, plain = (
        [*map(json.loads, run_python("-c", code, NUMBA_DISABLE_JIT=off).splitlines())]
        for off in "01"
    )
    np.testing.assert_allclose(plain, compiled, atol=1e-5)
