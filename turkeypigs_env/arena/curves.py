"""Learning curves, for `train` and `ArenaCallback`."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from turkeypigs_env.arena.matches import Chunk, against_a_pool, play_chunk
from turkeypigs_env.arena.reports import LONGEST_LABEL, as_png
from turkeypigs_env.arena.statistics import share_interval
from turkeypigs_env.display.wording import shortened
from turkeypigs_env.games import GAMES, seeds
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.policies.base import Policy

_ROUNDS_AT_ONCE = 2048


@dataclass(frozen=True)
class CurvePoint:
    steps: int
    seconds: float
    win_share: float
    low: float
    high: float


# A callback that is given the fraction of training done and the latest point of the curve.
Progress = Callable[[float, CurvePoint], None]


def measure(
    setups: Sequence[Setup], learner: Policy, pool: Sequence[tuple[Policy, float]], games: int
) -> tuple[float, float, float]:
    """Return the win share and its interval, on fixed deals that no other evaluation uses.

    The games are shared equally among the setups, which differ in their player counts.
    """
    opponents, weights = zip(*pool, strict=True)
    outcomes = []
    with contextlib.ExitStack() as stack:
        # Each remote bot gets a new process, so it cannot remember these deals from last time.
        policies = [learner] + [
            stack.enter_context(contextlib.closing(each.with_new_process())) for each in opponents
        ]
        for number, setup in enumerate(setups):
            lineups = against_a_pool(-(-games // len(setups)), setup.num_players, weights, 0)
            deals = seeds.derive("learning curve", 0, len(lineups), number)
            size = _ROUNDS_AT_ONCE * setup.num_players
            seated = [policy.with_setup(setup) for policy in policies]
            parts = (slice(at, at + size) for at in range(0, len(deals), size))
            outcomes += [play_chunk(setup, seated, Chunk(deals[p], lineups[p])) for p in parts]
    shares = np.concatenate([outcome.shares[:, 0] for outcome in outcomes])
    return float(shares.mean()), *share_interval(shares)


def main_count(counts: list[int]) -> int:
    """The player count at which the learning curve is measured."""
    return min(counts, key=lambda count: abs(count - DEFAULT_PLAYERS))


def plot_curves(curves: Mapping[str, Sequence[CurvePoint]], recipe: Mapping[str, Any]) -> bytes:
    from matplotlib.figure import Figure

    players, rival = main_count(recipe["num_players"]), recipe["rival"]
    figure = Figure((7, 4), layout="constrained")
    axes: Any = figure.subplots()
    for index, (label, curve) in enumerate(curves.items()):
        minutes = [point.seconds / 60 for point in curve]
        marker = "osD^v"[index % 5]
        axes.plot(minutes, [p.win_share for p in curve], marker=marker, markersize=3, label=label)
        axes.fill_between(minutes, [p.low for p in curve], [p.high for p in curve], alpha=0.15)
    axes.axhline(1 / players, color="black", linestyle="--", linewidth=1, label="par")
    against = shortened([rival], LONGEST_LABEL)[rival]
    axes.set(xlabel="minutes of training", ylabel=f"win share against {against}")
    axes.set(title=f"{GAMES[recipe['game']].title}, {players} players", xlim=0, ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    return as_png(figure)
