"""Workers, threads and memory."""

import contextlib
import importlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from testkit import IDS, PIGS, python_environment, write_files

from turkeypigs_env import GameBatch, evaluate, make_sb3_vec_env, train
from turkeypigs_env.cli.main import main
from turkeypigs_env.support import machine

pytestmark = pytest.mark.slow

TUNABLE = """
import functools
FIRST = True

@functools.cache
def first():
    return FIRST

def play(seen, masks):
    import late_helper
    return (masks if first() == late_helper.FIRST else masks.cumsum(axis=-1)).argmax(axis=-1)
"""


def score(policy, workers):
    return evaluate(PIGS, policy, "random", 128, workers=workers).mean_score


def test_workers_play_a_bot_as_it_is_now(monkeypatch):
    write_files({"tunable.py": TUNABLE, "late_helper.py": "FIRST = True"})
    monkeypatch.syspath_prepend(Path.cwd())
    bot = importlib.import_module("tunable")
    before = score(bot.play, 2)
    bot.FIRST = False
    assert score(bot.play, 2) == score(bot.play, 1) != before
    sys.modules["late_helper"].FIRST = False
    assert score(bot.play, 2) == before


def test_a_bot_that_cannot_travel_is_refused_as_an_object_and_plays_as_a_file(monkeypatch):
    source = "import threading\nLOCK = threading.Lock()\ndef play(seen, masks):\n    with LOCK:\n"
    write_files({"holder.py": source + "        return masks.argmax(axis=-1)"})
    monkeypatch.syspath_prepend(Path.cwd())
    bot = importlib.import_module("holder").play
    with pytest.raises(ValueError, match=r"as it is in memory .* give it as a file"):
        score(bot, 2)
    assert score("holder.py", 2) == score(bot, 1)


@pytest.mark.parametrize(
    ("ending", "workers", "said"),
    [
        ("sys.exit()", 1, "SystemExit (in"),
        ("sys.exit(0)", 2, "SystemExit: 0 (in"),
        ("os._exit(0)", 1, "ended its process"),
        ("os._exit(0)", 2, "ended its process"),
    ],
)
def test_a_bot_that_exits_fails_the_command(ending, workers, said, capsys):
    write_files({"quitter.py": f"import os, sys\ndef play(seen, masks):\n    {ending}"})
    assert main(["evaluate", "pigs", "quitter.py", "--games=128", f"--workers={workers}"]) == 1
    error = capsys.readouterr().err.partition("error:")[2]
    assert said in error
    assert "quitter.py" in error


def test_a_worker_that_dies_names_the_bots_that_it_ran():
    def quitter(_observations, _masks):
        os._exit(0)

    with pytest.raises(ChildProcessError, match=r"a worker process died.*quitter"):
        score(quitter, 2)


def test_workers_end_with_a_killed_command():
    source = "import os, time\ndef play(seen, masks):\n    os.mkdir(f'pid_{os.getpid()}')\n"
    write_files({"sleeper.py": source + "    time.sleep(100)"})
    line = "-m turkeypigs_env evaluate pigs sleeper.py --against=random --workers=2"
    with subprocess.Popen([sys.executable, *line.split()], env=python_environment()) as command:
        while len(marks := list(Path().glob("pid_*"))) < 2:
            assert command.poll() is None
            time.sleep(0.05)
        workers = [psutil.Process(int(mark.name[4:])) for mark in marks]
        command.kill()
    for worker in psutil.wait_procs(workers, timeout=5)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):  # It can be reaped at any moment.
            assert worker.status() == psutil.STATUS_ZOMBIE


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make_vec(IDS[PIGS], 512),
        lambda: make_sb3_vec_env(PIGS, 512, seed=0),
        lambda: GameBatch(PIGS, 512, seed=0, on_illegal="random"),
    ],
    ids=["vector", "sb3", "batch"],
)
def test_threads_take_turns(make):
    def after(threads):
        env = make()
        env.reset(**{"seed": 0} if isinstance(env, gymnasium.vector.VectorEnv) else {})
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(env.step, np.zeros((120, 512), int)))
        return env.state()

    assert np.array_equal(after(4), after(1))


@pytest.mark.parametrize(
    ("membership", "tree"),
    [
        (
            "0::/jobs/mine/step",
            {
                "jobs/memory.max": "90000000",
                "jobs/memory.current": "70000000",
                "jobs/memory.stat": "anon 60000000\ninactive_file 10000000",
                "jobs/mine/memory.max": "max",
                "jobs/mine/memory.current": "5",
            },
        ),
        (
            "5:cpu:/\n4:memory:/seen/only/from/the/host",
            {
                "memory/memory.limit_in_bytes": "50000000",
                "memory/memory.usage_in_bytes": "25000000",
                "memory/memory.stat": "active_file 1\ntotal_active_file 5000000",
            },
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_the_memory_guard_finds_the_room_left_in_any_cgroup(membership, tree, monkeypatch):
    write_files({"membership": membership, **tree})
    monkeypatch.setattr(machine, "_MEMBERSHIPS", Path("membership"))
    monkeypatch.setattr(machine, "_CGROUPS", Path())
    with pytest.raises(ValueError, match=r"num_games=10,000 .* 30 MB is free"):
        GameBatch(PIGS, 10_000)
    with pytest.raises(ValueError, match=r"rollout_steps=32,768 .* 30 MB is free"):
        train(PIGS)
    assert not os.path.exists(f"runs/{PIGS}/policy.npz")
