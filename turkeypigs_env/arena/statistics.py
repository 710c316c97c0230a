"""Confidence intervals for win shares and their differences, and Bradley-Terry ratings."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from turkeypigs_env.games import seeds
from turkeypigs_env.jit import Array

CONFIDENCE = 0.95
ELO = 400 / np.log(10)
_RESAMPLES = 500
_PRIOR_WINS = 0.5  # Pseudo-wins over each other policy, so a winless one has a finite rating.
_SMALLEST_SPREAD = 0.6


def share_interval(shares: Array) -> tuple[float, float]:
    """Return the 95 % confidence interval for the mean win share of independent games.

    It is Jeffreys' interval with an effective sample size (Korn and Graubard's method), which keeps
    its coverage near 0 and 1, where a t interval is too narrow.
    """
    if (played := len(shares)) <= 1:
        return 0.0, 1.0
    mean = float(shares.mean().clip(0, 1))  # Adjusted shares can leave [0, 1].
    # The sum of squares if every share were 0 or 1, and the measured one. An extra game half a win
    # from the mean, and a floor, keep identical shares from giving an interval of zero width.
    all_or_none = played * mean * (1 - mean)
    measured = max(played * float(shares.var()) + 0.5**2, _SMALLEST_SPREAD)
    # With no wins or no losses, the effective sample size is the real one. This rule fades out
    # smoothly, so that each further win raises both ends of the interval.
    scant = math.exp(-all_or_none)
    games = (played - 1 + scant) * (all_or_none + 2 * scant) / ((1 - scant) * measured + 2 * scant)
    tail = (1 + CONFIDENCE) / 2
    games *= (special.ndtri(tail) / special.stdtrit(played - 1, tail)) ** 2
    wins, losses = mean * games + 0.5, (1 - mean) * games + 0.5
    low, high = special.betaincinv(wins, losses, [(1 - CONFIDENCE) / 2, tail])
    return min(float(low), mean), max(float(high), mean)


class ConfidenceSequence:
    """Intervals for the mean of values in [-1, 1], which all hold at once with probability 95 %.

    It is the predictable plug-in empirical Bernstein sequence of Waudby-Smith and Ramdas,
    "Estimating means of bounded random variables by betting" (2024), theorem 2.
    """

    _RISK = math.log(2 / (1 - CONFIDENCE))

    def __init__(self, has_little_noise: bool = False) -> None:
        self._largest_bet = 0.9 if has_little_noise else 0.5  # Any cap below 1 is valid.
        self._count, self._mean, self._squares = 0, 0.5, 0.25  # Includes one pseudo-observation.
        self._bets = self._weighted = self._penalty = 0.0

    def extend(self, values: Array) -> None:
        for value in ((values + 1) / 2).tolist():
            self._count += 1
            variance, time = self._squares / self._count, self._count * math.log1p(self._count)
            bet = min(math.sqrt(2 * self._RISK / (variance * time)), self._largest_bet)
            self._bets += bet
            self._weighted += bet * value
            self._penalty += (value - self._mean) ** 2 * (-math.log1p(-bet) - bet)
            self._mean += (value - self._mean) / (self._count + 1)
            self._squares += (value - self._mean) ** 2

    @property
    def interval(self) -> tuple[float, float]:
        centre, reach = self._weighted / self._bets, (self._RISK + self._penalty) / self._bets
        return max(2 * (centre - reach) - 1, -1.0), min(2 * (centre + reach) - 1, 1.0)


@dataclass(frozen=True)
class Ratings:
    values: Array  # Elo points about a mean of 0.
    intervals: Array
    unsettled: list[tuple[int, int]]  # Pairs whose difference has an interval that includes 0.


def rate(lineups: Array, shares: Array, policies: int, seed: int) -> Ratings:
    """Fit Bradley-Terry ratings, counting each winner as beating the rest of its table.

    `lineups` has a row for each round, and `shares` is by round, game and place.
    """
    import choix  # Imported late, as it is slow to load and workers do not need it.

    beats = np.maximum(shares[..., :, None] - shares[..., None, :], 0).sum(axis=1)
    pairs = lineups[:, :, None] * policies + lineups[:, None, :]

    def fit(rounds: Array, prior_wins: Array | float = _PRIOR_WINS) -> Array:
        counts = np.bincount(pairs[rounds].ravel(), beats[rounds].ravel(), policies**2)
        wins = counts.reshape(policies, policies) + prior_wins
        np.fill_diagonal(wins, 0)
        return np.asarray(ELO * choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-6))

    # Resampling cannot produce a win that was never observed. So each resample also credits every
    # policy with a random share of a won game, as in the Bayesian bootstrap.
    doubt = seeds.random_for("unseen wins", seed)
    one_game = max((lineups.shape[1] - 1) / (policies - 1), _PRIOR_WINS)
    random, count = seeds.random_for("bootstrap", seed), len(lineups)
    resamples = (random.integers(count, size=count) for _ in range(_RESAMPLES))
    fits = [fit(rounds, doubt.exponential(one_game, (policies, 1))) for rounds in resamples]
    resampled = np.column_stack(fits)
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    low, high = np.quantile(resampled[:, None] - resampled[None], tails, axis=2)
    unsettled = np.argwhere(np.triu((low <= 0) & (high >= 0), 1)).tolist()
    values, (lowest, highest) = fit(np.arange(count)), np.quantile(resampled, tails, axis=1)
    return Ratings(
        values,
        np.column_stack([np.minimum(lowest, values), np.maximum(highest, values)]),
        [(first, second) for first, second in unsettled],
    )
