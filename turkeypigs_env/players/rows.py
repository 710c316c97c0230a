"""Arithmetic on rows of numbers that the players share, in place of NumPy's, which allocates."""

import numpy as np

from turkeypigs_env.jit import Array, Record, inline, jit


@inline
def add_values(target: Array, weight: float | np.float32, values: Array) -> None:
    for index in range(len(values)):
        target[index] += weight * values[index]


@inline
def copy_values(target: Array, values: Array) -> None:
    for index in range(len(values)):
        target[index] = values[index]


@inline
def rivals(g: Record, seat: int, amounts: Array) -> tuple[float, float, float]:
    """Return the largest, second largest and smallest of the other seats' `amounts`."""
    first, second, least = -np.inf, -np.inf, np.inf
    for other in range(g.num_players):
        if other != seat:
            second = max(second, min(first, amounts[other]))
            first, least = max(first, amounts[other]), min(least, amounts[other])
    return first, second, least


@jit
def softmax(payoffs: Array, temperature: float, uniform: float, strategy: Array) -> None:
    """Write the softmax of the payoffs, mixed with a share `uniform` of equal probabilities."""
    best, whole = -np.inf, 0.0
    for each in range(len(payoffs)):
        best = max(best, payoffs[each])
    for each in range(len(payoffs)):
        strategy[each] = np.exp((payoffs[each] - best) / temperature)
        whole += strategy[each]
    for each in range(len(payoffs)):
        strategy[each] = (1 - uniform) * strategy[each] / whole + uniform / len(payoffs)
