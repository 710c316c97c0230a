"""Learning curves, for `train` and `ArenaCallback`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turkeypigs_env.arena.matches import Chunk, draw_opponents, one_against_a_table, play_chunk
from turkeypigs_env.arena.statistics import share_interval
from turkeypigs_env.games import seeds
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy

_SEED = [1, 1]  # No integer seed gives these deals, so reports never reuse them.
_DEALS_AT_ONCE = 2048


@dataclass(frozen=True)
class CurvePoint:
    steps: int
    seconds: float
    win_share: float
    low: float
    high: float


def measure(
    setup: Setup, learner: Policy, pool: Sequence[tuple[Policy, float]], deals: int
) -> tuple[float, float, float]:
    """The win share and its interval, always on the same deals."""
    opponents, weights = zip(*pool, strict=True)
    lineups = draw_opponents(one_against_a_table(deals, setup.num_players), weights, _SEED)
    deal_seeds = seeds.expand(_SEED, deals)
    parts = (slice(at, at + _DEALS_AT_ONCE) for at in range(0, deals, _DEALS_AT_ONCE))
    chunks = (Chunk(deal_seeds[part], lineups[part]) for part in parts)
    outcomes = [play_chunk(setup, [learner, *opponents], chunk) for chunk in chunks]
    shares = np.concatenate([outcome.shares[:, :, 0] for outcome in outcomes])
    return float(shares.mean()), *share_interval(shares)
