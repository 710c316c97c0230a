"""Numbers on their way out of an observation, and into a network."""

import numpy as np

from turkeypigs_env.games.compiled import Array, Record, clip, inline
from turkeypigs_env.games.record import NOTHING


@inline
def counted(value: float, unit: int) -> int:
    return int(value * unit + 0.5)


@inline
def marked(one_hot: Array) -> int:
    for index in range(len(one_hot)):
        if one_hot[index] > 0.5:
            return index
    return NOTHING


@inline
def scaled(value: float, unit: float) -> float:
    """A network's input: in units, and kept from growing large."""
    return clip(value / unit, 4.0)


@inline
def softened(difference: float) -> float:
    """Sharp near zero, where one card or point changes a ranking."""
    return difference / (1.0 + abs(difference))


@inline
def advise(g: Record, ratings: Array, unit: float, advice: Array) -> None:
    """How far each legal action is rated below the best one."""
    best = -np.inf
    for action in range(len(advice)):
        best = max(best, ratings[action]) if g.legal[action] else best
    for action in range(len(advice)):
        advice[action] = 2 * softened((ratings[action] - best) / unit) if g.legal[action] else 0.0
