"""Intervals and ratings."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from turkeypigs_env.games import seeds
from turkeypigs_env.jit import Array

CONFIDENCE = 0.95
ELO = 400 / np.log(10)
_RESAMPLES = 500
_PRIOR_WINS = 0.5  # Over each other policy, so that one that never wins has a finite rating.
_SMALLEST_SPREAD = 0.6


def share_interval(shares: Array) -> tuple[float, float]:
    """For the mean of the shares of independent games.

    It is Jeffreys' interval for as many games of one winner as would be equally precise (Korn and
    Graubard's method), which stays honest near 0 and 1, where a t interval is too narrow.
    """
    played, mean = len(shares), float(shares.mean().clip(0, 1))  # Less luck, it may lie outside.
    if played == 1:
        return 0.0, 1.0
    # Sums of squares: as they would be if each share were 0 or 1, and as measured. One more game,
    # half a win off the mean, and a floor keep equal shares from passing for certainty.
    all_or_none = played * mean * (1 - mean)
    measured = max(played * float(shares.var()) + 0.5**2, _SMALLEST_SPREAD)
    # With no win or no loss, the games count as they are. That fades as those come, rather than
    # ending with the first, so that each further win raises both ends of the interval.
    scant = math.exp(-all_or_none)
    games = (played - 1 + scant) * (all_or_none + 2 * scant) / ((1 - scant) * measured + 2 * scant)
    tail = (1 + CONFIDENCE) / 2
    games *= (special.ndtri(tail) / special.stdtrit(played - 1, tail)) ** 2
    wins, losses = mean * games + 0.5, (1 - mean) * games + 0.5
    low, high = special.betaincinv(wins, losses, [(1 - CONFIDENCE) / 2, tail])
    return min(float(low), mean), max(float(high), mean)


class ConfidenceSequence:
    """Intervals for the mean of values from -1 to 1, which with 95 % all hold at once.

    It is the predictable plug-in empirical Bernstein sequence of Waudby-Smith and Ramdas,
    "Estimating means of bounded random variables by betting" (2024), theorem 2.
    """

    _RISK = math.log(2 / (1 - CONFIDENCE))

    def __init__(self, has_little_noise: bool = False) -> None:
        self._largest_bet = 0.9 if has_little_noise else 0.5  # Any below 1 is valid.
        self._count, self._mean, self._squares = 0, 0.5, 0.25  # With one made-up value.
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
    unsettled: list[tuple[int, int]]  # Pairs whose difference may be 0.


def rate(lineups: Array, shares: Array, policies: int, seed: int) -> Ratings:
    """Bradley-Terry ratings, from each winner beating the rest of its table.

    `lineups` has a row for each round, and `shares` is by round, game and place.
    """
    import choix  # These take a second to import, which every worker would spend too.
    from scipy import stats

    beats = np.maximum(shares[..., :, None] - shares[..., None, :], 0).sum(axis=1)
    pairs = lineups[:, :, None] * policies + lineups[:, None, :]

    def fit(rounds: Array, prior_wins: Array | float = _PRIOR_WINS) -> Array:
        counts = np.bincount(pairs[rounds].ravel(), beats[rounds].ravel(), policies**2)
        wins = counts.reshape(policies, policies) + prior_wins
        np.fill_diagonal(wins, 0)
        return np.asarray(ELO * choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-6))

    # Resampled rounds hold no win that was never seen. So in each resample, every policy has also
    # won a random share of a game, as in the Bayesian bootstrap.
    doubt = seeds.random_for("unseen wins", seed)
    one_game = max((lineups.shape[1] - 1) / (policies - 1), _PRIOR_WINS)
    every_round = np.arange(len(lineups))
    resampled = stats.bootstrap(
        (every_round,),
        lambda rounds: fit(rounds, doubt.exponential(one_game, (policies, 1))),
        n_resamples=_RESAMPLES,
        batch=1,
        vectorized=False,
        method="percentile",
        rng=seeds.random_for("bootstrap", seed),
    ).bootstrap_distribution
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    low, high = np.quantile(resampled[:, None] - resampled[None], tails, axis=2)
    unsettled = np.argwhere(np.triu((low <= 0) & (high >= 0), 1)).tolist()
    values, (lowest, highest) = fit(every_round), np.quantile(resampled, tails, axis=1)
    return Ratings(
        values,
        np.column_stack([np.minimum(lowest, values), np.maximum(highest, values)]),
        [(first, second) for first, second in unsettled],
    )
