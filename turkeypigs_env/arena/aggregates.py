"""One figure, with an interval, for a method that was trained with several seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from turkeypigs_env.arena.benchmarks import Benchmark
from turkeypigs_env.arena.evaluation import Evaluation
from turkeypigs_env.arena.statistics import CONFIDENCE
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import win_reward
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks

MAX_RUNS = 1000
_RESAMPLES = 4000
# Games are resampled in blocks, by their number, so that the time does not grow with the games.
# A benchmark's games per table are a multiple of this, so each block has equally many from each.
_BLOCKS = 200


@dataclass(frozen=True)
class Aggregate:
    """The result of `aggregate`.

    Attributes:
        mean: The mean of `runs`.
        interval: Its 95 % interval. It allows for other training seeds, and for other games.
        runs: Each evaluation's `win_share`, or each benchmark's `score`.
    """

    mean: float
    interval: tuple[float, float]
    runs: tuple[float, ...]


def aggregate(results: Sequence[Evaluation] | Sequence[Benchmark]) -> Aggregate:
    """Give the mean over several training seeds, with an interval from a bootstrap.

    Args:
        results: One for each seed, and at least two. They are all from `benchmark`, or all from
            `evaluate`, and have the same opponents and rules.

    Examples:
        >>> styles = ["heuristic(cautious)", "heuristic(greedy)", "heuristic(maverick)"]
        >>> result = aggregate([evaluate("happy_turkey_day", s, games=400) for s in styles])
        >>> result.interval[0] < result.mean < result.interval[1]
        True
    """
    results = checks.items(results, "results, with one for each training seed,", 2, MAX_RUNS)
    first, *others = map(_conditions, results)
    for number, conditions in enumerate(others, 1):
        if differing := [key for key in first if conditions[key] != first[key]]:
            raise ValueError(f"results[0] and results[{number}] differ in their {differing[0]}")
    values = [result.records["share"] for result in results]
    lowest = 0.0
    if isinstance(results[0], Benchmark):
        players = results[0].records["num_players"]
        values = [win_reward(each, players) for each in values]
        lowest = win_reward(0, players).mean()  # The score of a policy that never wins.
    runs = [each.score if isinstance(each, Benchmark) else each.win_share for each in results]
    low, high = np.clip(np.mean(runs) + bootstrap_errors(values), lowest, 1).tolist()
    return Aggregate(float(np.mean(runs)), (low, high), tuple(runs))


def _conditions(result: object) -> dict[str, object]:
    if not isinstance(result, Evaluation | Benchmark):
        raise ValueError(
            f"results must come from evaluate or benchmark, not {checks.shown(result)}"
        )
    matches = result.matches if isinstance(result, Benchmark) else [result]
    keys = ("game", "num_players", "options", "opponents", "start_positions")
    return {"kind": type(result)} | {key: [getattr(m, key) for m in matches] for key in keys}


def bootstrap_errors(values: Sequence[Array]) -> Array:
    """Return how far the interval reaches below and above the mean, given each run's games.

    Each resample draws the runs anew, and the games too. All runs get the same draw of games, as
    they may have played the same deals. A plain bootstrap of a few runs is far too narrow, so the
    runs' part is stretched to the width of Student's t.
    """
    count, random, tail = len(values), seeds.random_for("aggregate", 0), (1 + CONFIDENCE) / 2
    means = np.array([each.mean() for each in values])
    by_runs = random.choice(means - means.mean(), (_RESAMPLES, count)).mean(axis=1)
    stretch = np.sqrt(count / (count - 1)) * special.stdtrit(count - 1, tail) / special.ndtri(tail)
    blocks = sum(
        np.bincount(np.arange(len(each)) % _BLOCKS, each - each.mean(), _BLOCKS) / len(each)
        for each in values
    )
    by_games = random.choice(blocks / count, (_RESAMPLES, _BLOCKS)).sum(axis=1)
    return np.asarray(np.quantile(stretch * by_runs + by_games, [1 - tail, tail]))
