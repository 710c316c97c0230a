"""Clocks, forfeits, and the check of a tournament's entries."""

import itertools
import json
import time
from itertools import islice
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import psutil
import pytest
from testkit import PIGS, TURKEY, aec, last_legal, stop_half_way, write_files

from turkeypigs_env import PolicyError, evaluate, load_replay, per_game, tournament
from turkeypigs_env.arena import forfeits as guard
from turkeypigs_env.arena import schedule
from turkeypigs_env.arena.entries import Named
from turkeypigs_env.arena.forfeits import REASONS, TIMEOUTS_TO_RETIRE, consecutive_timeouts
from turkeypigs_env.arena.matches import Match, Outcome, against_a_pool, cut_into_chunks
from turkeypigs_env.bots import remote as remote
from turkeypigs_env.bots.remote import RemoteBot
from turkeypigs_env.cli.arguments import read_entries
from turkeypigs_env.cli.main import main
from turkeypigs_env.specs import load_policy


@per_game
class Counting:
    """Its moves depend on its seed and on every event."""

    def start(self, seat, num_players, options, seed):
        self.count = seed

    def observe(self, events):
        self.count += len(json.dumps(events))

    def act(self, observation, mask):
        legal = np.flatnonzero(mask)
        return legal[(self.count + int(observation.sum())) % len(legal)]


def counts(result):
    return {(each.policy, each.reason): each.games for each in result.failures}


def test_sound_bots_score_as_they_do_with_no_clock():
    def in_batches_of_one(observations, masks):
        assert masks.shape[:-1] == (1,)
        return last_legal(observations, masks)

    pool, before = ["heuristic", Counting], psutil.Process().children()
    free = evaluate(PIGS, last_legal, pool, 24, max_turns=40)
    clocked = evaluate(PIGS, in_batches_of_one, pool, 24, max_turns=40, move_time=5)
    assert (clocked.mean_score, clocked.by_seat) == (free.mean_score, free.by_seat)
    assert (clocked.forfeits, clocked.failures) == (0, ())
    left = set(psutil.Process().children()) - set(before)
    assert [each for each in left if "resource_tracker" not in str(each.cmdline())] == []


FLAKY = """
import os, time
from turkeypigs_env import per_game

@per_game
class Flaky:
    def __init__(self, seeds=()):
        self.plan = dict(zip(seeds, ["raise", "cheat", "text", "sleep", "raise", "die", "finish"]))

    def start(self, seat, num_players, options, seed):
        self.planned, self.decisions = self.plan.get(seed), 0

    def act(self, observation, mask):
        self.decisions += 1
        self.fault = self.planned if self.decisions > 2 else None
        if self.fault == "raise":
            raise KeyError("rare")
        if self.fault == "die":
            os._exit(7)
        time.sleep(0.7 * (self.fault == "sleep"))
        return {"cheat": mask.argmin(), "text": "A"}.get(self.fault, mask.argmax())

    def finish(self, result):
        assert self.fault != "finish"
"""


def seeds_of(games):
    """Those that a bot is given in `evaluate`, in the order of the deals."""
    seeds = []

    class Noting(Counting):
        def start(self, seat, num_players, options, seed):
            super().start(seat, num_players, options, seed)
            seeds.append(seed)

    evaluate(TURKEY, Noting, "random", games)
    return seeds


def test_each_failure_costs_one_game_and_a_stand_in_plays_it_out():
    write_files({"flaky.py": FLAKY})
    spec = Named("flaky", f"flaky.py(seeds={seeds_of(8)[:7]})")
    result = evaluate(
        TURKEY, spec, "random", 8, move_time=0.5, on_failure="forfeit", out="out", replays=8
    )
    expected = {"raised": 3, "illegal": 2, "timeout": 1, "died": 1}
    assert counts(result) == {("flaky", reason): games for reason, games in expected.items()}
    raised, _, _, died = result.failures
    assert 'flaky.py", line 17, in act\n    raise KeyError("rare")' in raised.traceback
    assert "exit code 7" in died.message
    assert aec(TURKEY, position=raised.position).agent_selection == "player_0"
    replays = [load_replay(path) for path in sorted(Path("out/replays").iterdir())]
    assert ["flaky (forfeited)" in each.players for each in replays] == [True] * 7 + [False]
    assert [[seat for seat, _ in each.forfeits] for each in replays] == [
        [game % 4] for game in range(7)
    ] + [[]]
    evaluate(TURKEY, "flaky.py", "random", 8, out="sound", replays=8)
    sound = [load_replay(path).actions for path in sorted(Path("sound/replays").iterdir())]
    assert [each.actions[:6] for each in replays] == [each[:6] for each in sound]
    assert [each.actions == own for each, own in zip(replays, sound, strict=True)] == [
        False
    ] * 6 + [True] * 2
    for replay, own in zip(replays[:7], sound, strict=False):
        [(seat, move)] = replay.forfeits
        assert replay.actions[:move] == own[:move]
        assert move == len(own) or next(islice(replay.states(), move, None))[0].to_act == seat
    ends = [each.last_state()[0] for each in replays]
    assert any(end.won[game % 4] for game, end in enumerate(ends[:7]))
    assert (result.forfeits, result.by_seat[:3]) == (7, (0, 0, 0))
    assert json.loads(Path("out/results.json").read_text())["failures"][0]["games"] == 3
    assert "forfeits" in Path("out/results.csv").read_text()


DOOMED = """
import os
from turkeypigs_env import per_game

@per_game
class Doomed:
    def start(self, seat, num_players, options, seed):
        if seed in FATAL:
            os._exit(1)

    def act(self, observation, mask):
        return mask.argmax()
"""


@pytest.mark.slow
def test_a_retirement_across_chunks_is_the_same_on_workers_and_resumed():
    fatal = seeds_of(256)[62:65]

    write_files({"doomed.py": DOOMED.replace("FATAL", str(fatal))})
    match = (TURKEY, Named("Doomed", "doomed.py"), "random", 256)
    with pytest.raises(KeyboardInterrupt):
        evaluate(*match, on_failure="forfeit", workers=2, out="out", progress=stop_half_way)
    played = []
    result = evaluate(
        *match, on_failure="forfeit", out="out", resume=True, progress=lambda n, _: played.append(n)
    )
    assert counts(result) == {("Doomed", "died"): 3, ("Doomed", "retired"): 256 - 65}
    assert played[0] >= 128


@pytest.mark.parametrize("seed", range(20))
def test_chunks_in_any_order_retire_a_bot_at_the_same_game(seed, monkeypatch):
    random, setup = np.random.default_rng(seed), load_policy("random", TURKEY).setup
    fates = random.choice(["", "raised", "died"], 512, p=[0.7, 0.1, 0.2]).tolist()
    fates[126:129] = ["timeout"] * 3
    fates[:120] = fates[:120] if seed % 2 else [""] * 120

    def one_after_another(fates, timeouts=0):
        for fate in fates:
            yield REASONS.index("retired" if timeouts == TIMEOUTS_TO_RETIRE else fate)
            timeouts = consecutive_timeouts(timeouts, fate)

    def in_any_order(_work, tasks, *_):
        for index in random.permutation(list(tasks)).tolist():
            codes = one_after_another(fates[64 * index :][:64], tasks[index][1].timeouts[0])
            reasons = np.zeros((64, 4), np.int8)
            reasons[:, 0] = list(codes)
            yield index, Outcome(*[reasons] * 7, files={0: None})

    monkeypatch.setattr(schedule, "run_tasks", in_any_order)
    bot = RemoteBot(setup, "bot", mock.Mock(key="its process"))
    match = Match(setup, [bot, load_policy("random", TURKEY)], against_a_pool(512, 4, [1], 0), 0)
    plan = [(0, chunk) for chunk in cut_into_chunks(match)]
    outcomes = schedule.Schedule([match], plan, None, None).outcomes(1, None, guard.Guard())
    played = itertools.chain(*(each.reasons[:, 0] for _, each in outcomes))
    assert list(played) == list(one_after_another(fates))


@pytest.mark.slow
def test_loading_and_compiling_are_off_the_clock():
    late = seeds_of(4)[2]

    @per_game
    class Lazy:
        model = None

        def start(self, seat, num_players, options, seed):
            self.compiles = seed == late

        def act(self, observation, mask):
            if Lazy.model is None:
                Lazy.model = time.sleep(1.2) or "loaded"
            if self.compiles:
                self.compiles = False
                return numba.njit(lambda mask: np.argsort(mask)[-1])(mask)
            return mask.argmax()

    assert evaluate(TURKEY, Lazy, "random", 4, move_time=1).games == 4


@pytest.mark.slow
def test_with_a_clock_alone_a_hang_stops_the_run():
    doomed = seeds_of(4)[1]

    class Hanging(Counting):
        def act(self, observation, mask):
            while self.count == doomed:
                pass
            return mask.argmax()

        def observe(self, events): ...

    with pytest.raises(PolicyError, match=r"in seat 1, gave no answer within 0\.3 s") as caught:
        evaluate(TURKEY, Hanging, "random", 4, move_time=0.3)
    assert caught.value.position["phase"] == "choose"


SINGLE = "def play(observation, mask):\n    return 5 if mask[5] else int(mask.argmax())"
FAULTY = {
    "bots/raises.py": "def play(seen, masks):\n    return 1 / 0",
    "bots/dies.py": "import os\ndef play(seen, masks):\n    os._exit(1)",
    "bots/syntax.py": "def play(",
    "bots/single.py": SINGLE,
}


@pytest.mark.slow
def test_every_problem_is_listed_before_any_game(capsys):
    write_files(FAULTY)
    assert main(["tournament", "turkey", "bots/*.py", "mine=heurstic", "x=random", "x=random"]) == 2
    heading, *problems = capsys.readouterr().err.splitlines()
    assert heading == "error: 5 entries cannot play:"
    said = ("ended its process", "ZeroDivisionError", "SyntaxError", "mine: there is no", "named x")
    assert [part in line for part, line in zip(said, problems, strict=True)] == [True] * 5


@pytest.mark.slow
def test_with_forfeits_a_faulty_entry_plays_and_one_decision_is_told():
    write_files(FAULTY)
    entries = {"single": "bots/single.py", "faulty": "bots/raises.py", "house": "heuristic"}
    result = tournament(TURKEY, entries, 4, on_failure="forfeit")
    assert result.forfeits == {"single": 0, "faulty": 16 + result.mixed_games, "house": 0}
    assert result.cross_table["faulty"] == {"single": 0, "house": 0}
    among_faulty = evaluate(TURKEY, "heuristic", "bots/raises.py", 400, on_failure="forfeit")
    assert among_faulty.win_share == pytest.approx(0.25, abs=0.07)  # It meets their stand-ins.


def test_the_check_leaves_a_bot_as_it_was():
    write_files(FAULTY)
    sizes = []

    def noting(observations, masks):
        sizes.append(len(masks))
        return last_legal(observations, masks)

    def progress(played, _total):
        assert bool(sizes) == bool(played)

    result = tournament(TURKEY, [noting, "bots/single.py"], 4, progress=progress)
    assert result.policies == ("noting", "bots/single.py")


@pytest.mark.slow
def test_a_file_that_hangs_or_dies_as_it_loads_is_named(monkeypatch):
    write_files({"a.py": "import os\nos._exit(4)", "b.py": "while True: pass"})
    monkeypatch.setattr(remote, "START_SECONDS", 3)
    with pytest.raises(ValueError, match=r"(?s)a\.py: it ended .*b\.py: it gave no answer"):
        tournament(TURKEY, ["a.py", "b.py"], move_time=1, on_failure="forfeit")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("heuristic(style=cautious)", None),
        ("runs/lr=0.1/model.zip", None),
        ("runs/lr=0.1/model(deterministic=True)", None),
        ("runs/lr=0.2/missing.zip", None),
        ("a=b.py", None),
        ("a=b.py:play", None),
        ("pack.mod:Bot(depth=2)", None),
        ("Team (A)=heuristic(style=cautious)", Named("Team (A)", "heuristic(style=cautious)")),
        ("lr=0.1=runs/lr=0.1/model.zip", Named("lr=0.1", "runs/lr=0.1/model.zip")),
        ("c=pack.mod:Bot", Named("c", "pack.mod:Bot")),
    ],
)
def test_a_name_is_told_from_a_spec(typed, meant):
    write_files({"runs/lr=0.1/model.zip": "", "a=b.py": "", "b.py": ""})
    assert read_entries([typed]) == [meant or typed]


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"move_time": 0}, "move_time"),
        ({"move_time": float("nan")}, "move_time"),
        ({"move_time": "1"}, "move_time"),
        ({"on_failure": "forfit"}, "did you mean 'forfeit'"),
        ({"policies": {" ": "random", "b": "random"}}, "a name has 1 to"),
        ({"policies": {1: "random", "b": "random"}}, "name must be a str"),
    ],
)
def test_bad_arguments(keywords, said):
    with pytest.raises(ValueError, match=said):
        tournament(TURKEY, **{"policies": ["random"] * 2} | keywords)
