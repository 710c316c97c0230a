"""Learning curves, for `train` and `ArenaCallback`."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turkeypigs_env.arena.matches import Chunk, against_a_pool, play_chunk
from turkeypigs_env.arena.statistics import share_interval
from turkeypigs_env.games import seeds
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy
from turkeypigs_env.policies.hosted import Hosted

_ROUNDS_AT_ONCE = 2048


@dataclass(frozen=True)
class CurvePoint:
    steps: int
    seconds: float
    win_share: float
    low: float
    high: float


def measure(
    setup: Setup, learner: Policy, pool: Sequence[tuple[Policy, float]], games: int
) -> tuple[float, float, float]:
    """The win share and its interval, always on the same deals, which no report uses."""
    opponents, weights = zip(*pool, strict=True)
    lineups = against_a_pool(games, setup.num_players, weights, 0)
    deals, policies = seeds.derive("learning curve", 0, len(lineups)), [learner]
    with contextlib.ExitStack() as stack:
        for each in opponents:  # A bot's new process cannot remember these deals.
            policies.append(each.twin() if isinstance(each, Hosted) else each)
            if isinstance(twin := policies[-1], Hosted):
                stack.callback(twin.player.close)
        size = _ROUNDS_AT_ONCE * setup.num_players
        parts = (slice(at, at + size) for at in range(0, len(deals), size))
        outcomes = [play_chunk(setup, policies, Chunk(deals[p], lineups[p])) for p in parts]
    shares = np.concatenate([outcome.shares[:, 0] for outcome in outcomes])
    return float(shares.mean()), *share_interval(shares)
