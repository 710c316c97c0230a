import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from testkit import PIGS, TURKEY, aec, last_legal, random_legal

from turkeypigs_env import PolicyError, evaluate, load_replay, tournament
from turkeypigs_env.arena.statistics import ELO, rate, share_interval


class Wanderer:
    """Has chance of its own, which `reset` makes repeatable."""

    def reset(self, seed):
        self.random = np.random.default_rng(seed)

    def act(self, _observation, mask):
        return random_legal(mask, self.random)


def test_the_figures_are_those_of_the_replays(game):
    result = evaluate(game, "heuristic", "random", 10, num_players=3, out="out", replays=12)
    replays = [load_replay(path) for path in sorted(Path("out/replays").iterdir())]
    assert result.games == len(replays) == 12
    seats = [replay.players.index("heuristic") for replay in replays]
    assert seats == [0, 1, 2] * 4
    assert len({(json.dumps(replay.position), replay.chance) for replay in replays}) == 12
    ends = [replay.positions()[-1]["result"] for replay in replays]
    shares = [
        (s in end["winners"]) / max(len(end["winners"]), 1)
        for s, end in zip(seats, ends, strict=True)
    ]
    assert result.win_share == pytest.approx(np.mean(shares))
    assert result.by_seat == pytest.approx(np.reshape(shares, (4, 3)).mean(axis=0))
    assert result.mean_score == pytest.approx(
        np.mean([e["scores"][s] for s, e in zip(seats, ends, strict=True)])
    )
    assert result.eliminations == sum(
        s in e.get("eliminated", []) for s, e in zip(seats, ends, strict=True)
    )


def test_equals_are_at_par():
    assert evaluate(PIGS, "heuristic", "heuristic", 20_000).win_share == pytest.approx(
        0.25, abs=0.01
    )


def test_opponents_can_be_a_pool():
    tables = ("heuristic", ["heuristic", "random"], [("heuristic", 0), ("random", 1)], "random")
    hard, mixed, easy, plain = (evaluate(PIGS, "heuristic", table, 400) for table in tables)
    assert hard.interval[1] < mixed.win_share < easy.interval[0]
    assert (easy.by_seat, mixed.opponents) == (plain.by_seat, "heuristic, random")


def test_stalled_games_are_counted():
    def passer(_observation, mask):
        return np.where(mask[:, 31], 31, last_legal(None, mask))

    result = evaluate(PIGS, passer, passer, 8, max_turns=20)
    assert (result.truncations, result.win_share) == (8, 0)
    assert result.interval[1] > 0.3


def test_workers_change_nothing(game):
    one, two = (evaluate(game, Wanderer(), "pretrained", 400, 3, workers=n) for n in (1, 2))
    assert one == two != evaluate(game, Wanderer(), "pretrained", 400, 4)


@pytest.mark.parametrize("chance", [0.03, 0.3, 0.93])
def test_intervals_cover(chance):
    luck = np.random.default_rng(0).random((1000, 400))
    intervals = np.array([share_interval(run) for run in (luck < chance).astype(float)])
    assert (
        0.925
        <= np.mean((intervals[:, 0] <= chance) & (chance <= intervals[:, 1]))
        <= (0.99 if chance < 0.05 else 0.98)
    )  # Rare wins get room to spare.


def test_ratings_recover_known_strengths():
    random, strengths = np.random.default_rng(0), np.array([-0.6, -0.6, 0.2, 1.0])
    lineups = random.integers(4, size=(1500, 3))
    luck = strengths[lineups][:, None] + random.gumbel(size=(1500, 3, 3))
    rated = rate(lineups, (luck == luck.max(axis=2, keepdims=True)).astype(float), 4, seed=0)
    assert rated.values == pytest.approx(strengths * ELO, abs=15)
    assert rated.unsettled == [(0, 1)]


def test_a_tournament_ranks_and_admits_what_it_cannot(game):
    result = tournament(game, ["random", "heuristic", "random"], 400, out="out")
    assert result.ratings[0].policy == "heuristic"
    assert result.ratings[0].interval[0] > result.ratings[1].interval[1]
    assert result.unsettled == (("random", "random #2"),)
    alone = evaluate(game, "heuristic", "random", 4000).win_share
    assert result.cross_table["heuristic"]["random"] == pytest.approx(alone, abs=0.05)
    assert len(list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))) == 6


def test_results_are_written_and_a_name_stays_text():
    def policy(observation, mask):
        return last_legal(observation, mask)

    policy.__name__ = "=SUM(1,2) $\\frac$"
    result = evaluate(PIGS, policy, "random", 40, seed=5, bonus_cards=True, out="out")
    saved = json.loads(Path("out/results.json").read_text())
    assert (saved["format"], saved["seed"], saved["options"]["bonus_cards"]) == (0, 5, True)
    assert saved["win_share"] == result.win_share
    assert "turkeypigs_env" in saved["versions"]
    (row,) = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    assert (row["policy"], float(row["win_share"])) == (f"'{policy.__name__}", result.win_share)
    assert Image.open("out/results.png").width > 500
    with pytest.raises(FileExistsError, match="already holds a run"):
        evaluate(PIGS, policy, "random", 40, seed=6, out="out")
    assert json.loads(Path("out/results.json").read_text()) == saved
    assert evaluate(PIGS, policy, "random", 40, seed=6, out="out", overwrite=True).seed == 6


def test_files_of_the_same_name_are_not_replaced_unasked():
    Path("results.csv").write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite"):
        evaluate(PIGS, "random", "random", 4, out=".")
    assert Path("results.csv").read_text() == "mine"


def test_an_interrupted_run_resumes_from_what_it_had_finished(game):
    def interrupt(played, _total):
        if played >= 256:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(game, "random", "heuristic", 640, out="out", progress=interrupt)
    next(Path("out/unfinished").iterdir()).write_bytes(b"damaged")
    reports = []
    resumed = evaluate(
        game,
        "random",
        "heuristic",
        640,
        out="out",
        resume=True,
        progress=lambda n, _: reports.append(n),
    )
    assert reports == list(range(192, 641, 64))
    assert resumed == evaluate(game, "random", "heuristic", 640)


def sugar_is_barred(mask):
    return mask[:, 7] > mask[:, 6]


def picky(observation, mask):
    if sugar_is_barred(mask).any():
        raise KeyError("only sugar")
    return mask.argmax(axis=1)


def cheat(observation, mask):
    return np.where(sugar_is_barred(mask), 6, mask.argmax(axis=1))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("policy", "reason"), [(picky, "picky.*only sugar"), (cheat, "cheat.*action 6 is illegal")]
)
def test_a_failing_policy_stops_the_run_with_its_name_and_position(policy, reason, workers):
    with pytest.raises(PolicyError, match=reason) as caught:
        evaluate(TURKEY, policy, "random", 200, out="out", workers=workers)
    position = json.loads(Path("out/failed_position.json").read_text())
    assert position == caught.value.position
    assert aec(TURKEY, position=position).snapshot()["previous_diet"] == "sugar"


@pytest.mark.parametrize(
    "keywords",
    [{"games": 0}, {"games": 10**9}, {"seed": -1}, {"workers": 0}, {"replays": 1}, {"wokers": 2}],
)
def test_bad_keywords_are_named(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        evaluate(TURKEY, "random", **keywords)


@pytest.mark.parametrize("order", "CF", ids=["a deal at a time", "a seat at a time"])
@pytest.mark.parametrize(("deals", "players"), [(2, 4), (3, 5), (10, 2), (40, 5)])
def test_intervals_rise_with_the_share(deals, players, order):
    games = np.arange(deals * players).reshape((deals, players), order=order)
    wins = np.arange(0, games.size + 0.1, 0.5)
    assert (
        np.diff([share_interval(np.clip(each - games, 0, 1)) for each in wins], axis=0) > 0
    ).all()


def test_rating_intervals_cover_a_policy_that_seldom_wins():
    random, strengths = np.random.default_rng(0), np.array([-3.0, 1.5, 1.5])
    winless = []
    while len(winless) < 3:
        lineups = random.permuted(np.tile([0, 1, 2], (20, 1)), axis=1)
        luck = strengths[lineups][:, None] + random.gumbel(size=(20, 3, 3))
        shares = (luck == luck.max(axis=2, keepdims=True)).astype(float)
        if not shares.sum(axis=1)[lineups == 0].any():
            winless.append(rate(lineups, shares, 3, seed=len(winless)))
    for rated in winless:
        low, high = rated.intervals[0]
        assert low < -3 * ELO < high > rated.values[0] + 100
