"""Intervals and ratings. The rotations of a deal are not independent, so the unit is the deal."""

from dataclasses import dataclass

import choix
import numpy as np
from scipy import stats

from turkeypigs_env.support.compiled import Array

CONFIDENCE = 0.95
ELO = 400 / np.log(10)
_RESAMPLES = 500
_PRIOR_WINS = 0.5  # Over each other policy, so that one that never wins has a finite rating.


def share_interval(shares: Array) -> tuple[float, float]:
    """For the mean of `shares`, by deal and rotation.

    It is Jeffreys' interval for as many independent games as would be equally precise (Korn and
    Graubard's method), which stays honest near 0 and 1, where a t interval is too narrow.
    """
    deals = len(shares)
    by_deal = shares.mean(axis=1)
    mean = float(by_deal.mean())
    if deals == 1:
        return 0.0, 1.0
    # One more deal, half a win off the mean, keeps a few equal deals from passing for certainty.
    variance = (deals * by_deal.var() + 0.5**2) / (deals - 1) / deals
    games = mean * (1 - mean) / variance if 0 < mean < 1 else deals
    tail = (1 + CONFIDENCE) / 2
    games *= (stats.norm.ppf(tail) / stats.t.ppf(tail, deals - 1)) ** 2
    low, high = stats.beta.interval(CONFIDENCE, mean * games + 0.5, (1 - mean) * games + 0.5)
    return min(float(low), mean), max(float(high), mean)


@dataclass(frozen=True)
class Ratings:
    values: Array  # Elo points about a mean of 0.
    intervals: Array
    unsettled: list[tuple[int, int]]  # Pairs whose difference may be 0.


def rate(lineups: Array, shares: Array, policies: int, seed: int) -> Ratings:
    """Bradley-Terry ratings, from each winner beating the rest of its table."""
    beats = np.maximum(shares[..., :, None] - shares[..., None, :], 0).sum(axis=1)
    pairs = lineups[:, :, None] * policies + lineups[:, None, :]

    def fit(deals: Array) -> Array:
        counts = np.bincount(pairs[deals].ravel(), beats[deals].ravel(), policies**2)
        wins = counts.reshape(policies, policies) + _PRIOR_WINS
        np.fill_diagonal(wins, 0)
        return np.asarray(ELO * choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-6))

    every_deal = np.arange(len(lineups))
    resampled = stats.bootstrap(
        (every_deal,),
        fit,
        n_resamples=_RESAMPLES,
        batch=1,
        vectorized=False,
        method="percentile",
        rng=np.random.default_rng(seed),
    ).bootstrap_distribution
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    low, high = np.quantile(resampled[:, None] - resampled[None], tails, axis=2)
    unsettled = np.argwhere(np.triu((low <= 0) & (high >= 0), 1)).tolist()
    return Ratings(
        fit(every_deal),
        np.quantile(resampled, tails, axis=1).T,
        [(first, second) for first, second in unsettled],
    )
