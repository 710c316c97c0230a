"""`compare`, and its confidence sequence."""

import numpy as np
import pytest
from testkit import PIGS, TURKEY

from turkeypigs_env import compare, evaluate
from turkeypigs_env.arena.statistics import ConfidenceSequence
from turkeypigs_env.cli.main import main


@pytest.mark.parametrize(
    "probs", [(0.2, 0.6, 0.2), (0.5, 0, 0.5), (0.01, 0.99, 0), (0.05, 0.15, 0.8)], ids=str
)
def test_the_sequence_holds_the_mean_at_every_look(probs):
    random, mean, misses = np.random.default_rng(0), probs[2] - probs[0], 0
    for _ in range(200):
        sequence, intervals = ConfidenceSequence(), []
        for values in random.choice([-1, 0, 1], (100, 10), p=probs):
            sequence.extend(values)
            intervals.append(sequence.interval)
        misses += not all(low <= mean <= high for low, high in intervals)
    assert misses <= 10
    assert np.ptp(intervals[-1]) < 0.3


def test_a_clear_case_stops_early_whatever_the_most_games(game):
    result = compare(game, "random", "heuristic")
    assert (result.better, result.games < 1000) == ("heuristic", True)
    assert result.interval[0] <= result.difference <= result.interval[1] < 0
    assert result == compare(game, "random", "heuristic", games=1_000_000)
    alone = [evaluate(game, spec, games=result.games) for spec in ("random", "heuristic")]
    assert result.difference == alone[0].win_share - alone[1].win_share
    assert "heuristic is better than random" in result.answer


def test_a_close_case_says_so(capsys):
    result = compare(PIGS, "heuristic", "heuristic", ["random", "heuristic"], 400)
    assert (result.better, result.difference, result.games) == (None, 0, 400)
    assert result.b == "heuristic #2"
    assert main(["compare", "pigs", "A=random", "B=random", "--games=40", "--workers=1"]) == 0
    assert "A and B are too close to tell apart in 40 games" in capsys.readouterr().out


def test_workers_and_resuming_change_nothing():
    def stop(played, _total):
        if played > 300:
            raise KeyboardInterrupt

    match, played = (TURKEY, "heuristic", "random"), []
    with pytest.raises(KeyboardInterrupt):
        compare(*match, out="out", progress=stop)
    resumed = compare(
        *match, out="out", resume=True, workers=2, progress=lambda n, _: played.append(n)
    )
    assert (resumed, played[0]) == (compare(*match), 320)
