"""A bot from a file plays the same however it is run, and cannot move or end the run."""

import multiprocessing
import os
import sys
import time
from pathlib import Path

import pytest
from testkit import TURKEY, last_legal, tiny_model, write_files

from turkeypigs_env import PolicyError, benchmark, evaluate, load_policy, tournament
from turkeypigs_env.arena import benchmarks

WAYS = [{}, {"move_time": 20, "on_failure": "forfeit"}, {"workers": 2}]
FIRST = "def play(seen, masks):\n    return masks.argmax(axis=-1)\n"
DEMANDING = """
import multiprocessing, os, sys
from . import taste

sys.setrecursionlimit(5000)
os.environ["TASTE"] = "set"
os.chdir(os.path.dirname(__file__))

def _depth(steps):
    return steps and _depth(steps - 1)

with multiprocessing.get_context("fork").Pool(1) as pool:
    ZERO = pool.map(abs, [0])[0]

def play(seen, masks):
    assert os.environ["TASTE"] == "set" and os.path.exists("taste.py")
    return taste.pick(masks) + _depth(1500) + ZERO
"""
LAST = "def pick(masks):\n    return masks.cumsum(axis=-1).argmax(axis=-1)\n"


def score(policy, **way):
    result = evaluate(TURKEY, policy, "random", 128, **way)
    return result.mean_score, result.by_seat, result.forfeits


@pytest.mark.parametrize("way", WAYS, ids=["plain", "clock", "workers"])
def test_what_a_bot_sets_up_holds_for_it_and_not_for_us(way):
    write_files({"team/bot.py": DEMANDING, "team/taste.py": LAST})
    before = os.getcwd(), sys.getrecursionlimit(), dict(os.environ)
    assert score("team/bot.py", out="out", **way) == score(last_legal)
    assert (os.getcwd(), sys.getrecursionlimit(), dict(os.environ)) == before
    assert list(Path().rglob("report.html")) == [Path("out/report.html")]


@pytest.mark.slow
def test_a_bot_may_spawn_processes_that_run_its_own_functions():
    source = """
import multiprocessing

def _lowest(mask):
    return int(mask.argmax())

class Bot:
    def __init__(self):
        self.pool = multiprocessing.get_context("spawn").Pool(1)

    def act(self, seen, masks):
        return self.pool.map(_lowest, masks)
"""
    write_files({"bot.py": source})
    assert score("bot.py") == score(lambda _seen, masks: masks.argmax(axis=-1))


@pytest.mark.slow
def test_entries_keep_their_own_helpers_even_those_that_they_import_late():
    bot = "def play(seen, masks):\n    from kit.taste import pick\n    return pick(masks)"
    write_files({"a/bot.py": bot, "a/kit/taste.py": LAST.replace(".cumsum(axis=-1)", "")})
    write_files({"b/bot.py": bot, "b/kit/taste.py": LAST})
    objects = {"a": lambda _seen, masks: masks.argmax(axis=-1), "b": last_legal}
    expected = tournament(TURKEY, objects, 8)
    assert tournament(TURKEY, {name: f"{name}/bot.py" for name in "ab"}, 8) == expected
    in_our_process = {name: load_policy(f"{name}/bot.py", TURKEY) for name in "ab"}
    assert tournament(TURKEY, in_our_process, 8) == expected
    assert "kit" not in sys.modules


def test_a_death_is_seen_while_a_process_that_the_bot_started_lives_on():
    source = "import os, time\ndef play(seen, masks):\n    if not os.fork():\n"
    write_files({"bot.py": source + "        time.sleep(600)\n    os._exit(3)"})
    with pytest.raises(PolicyError, match=r"ended its process \(exit code 3\)"):
        score("bot.py")


@pytest.mark.slow
def test_the_arena_runs_a_bot_from_a_pools_worker():
    write_files({"bot.py": FIRST})
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.apply(evaluate, (TURKEY, "bot.py", "random", 8))
    assert result == evaluate(TURKEY, "bot.py", "random", 8)


@pytest.mark.slow
def test_one_file_plays_the_benchmark_of_both_games(monkeypatch):
    write_files({"bot.py": FIRST})
    monkeypatch.setattr(benchmarks, "GAMES_EACH", 8)
    result = benchmark("bot.py")
    assert (len(result.matches), result.skipped) == (31, ())


@pytest.mark.slow
@pytest.mark.parametrize("saved", [False, True])
def test_an_sb3_model_is_on_the_clock(saved):
    from stable_baselines3.common.torch_layers import FlattenExtractor

    class Dawdling(FlattenExtractor):
        def forward(self, observations):
            time.sleep(0.06)
            return super().forward(observations)

    model = tiny_model(TURKEY, policy_kwargs={"features_extractor_class": Dawdling})
    model.save("model.zip")
    clock = {"move_time": 0.02, "on_failure": "forfeit"}
    result = evaluate(TURKEY, "model.zip" if saved else model, "random", 4, **clock)
    assert [(each.reason, each.games) for each in result.failures] == [
        ("timeout", 3),
        ("retired", 1),
    ]


def test_a_file_beside_the_bot_that_it_cannot_find_gets_its_cure():
    write_files({"team/bot.py": "open('weights.txt')\n" + FIRST, "team/weights.txt": ""})
    with pytest.raises(ValueError, match=r"weights\.txt.*Path\(__file__\)\.parent"):
        load_policy("team/bot.py", TURKEY)


def test_among_many_bots_with_memory_the_one_that_raised_is_named():
    source = """
from turkeypigs_env import per_game

@per_game
class Bot:
    def start(self, seat, num_players, options, seed):
        self.seat = seat

    def act(self, observation, mask):
        return mask.argmax() + 0 // int(self.seat - 2)
"""
    write_files({"bot.py": source})
    with pytest.raises(PolicyError, match=r"in seat 2, raised ZeroDivisionError.*line 10"):
        score("bot.py")
