"""The expert's value network: from a position to each seat's expected win share.

Values have a place for each seat, and a last one for a game that nobody wins.
"""

from collections.abc import Callable

import numpy as np

from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.record import MAX_SEATS, PLAYING, win_share
from turkeypigs_env.players.set_network import SetNetwork
from turkeypigs_env.support.compiled import Array, Owner, Record, fill, inline, jit, workspace

NO_WINNER = MAX_SEATS
NUM_VALUES = MAX_SEATS + 1


@inline
def add_values(target: Array, weight: float, values: Array) -> None:
    for index in range(NUM_VALUES):
        target[index] += weight * values[index]


@inline
def copy_values(target: Array, values: Array) -> None:
    for index in range(NUM_VALUES):
        target[index] = values[index]


@inline
def softsign(value: float) -> float:
    return value / (1 + abs(value))


@inline
def rivals(g: Record, seat: int, amounts: Array) -> tuple[float, float, float]:
    """The most that a rival has, the next most, and the least."""
    first, second, least = -np.inf, -np.inf, np.inf
    for other in range(g.num_players):
        if other != seat:
            second = max(second, min(first, amounts[other]))
            first, least = max(first, amounts[other]), min(least, amounts[other])
    return first, second, least


@jit
def _result(g: Record, values: Array) -> None:
    fill(values, 0)
    values[NO_WINNER] = 1
    for seat in range(g.num_players):
        values[seat] = win_share(g, seat)
        values[NO_WINNER] *= values[seat] == 0


@jit
def _softmax(players: int, values: Array) -> None:
    highest, whole = values[NO_WINNER], 0.0
    for seat in range(players):
        highest = max(highest, values[seat])
    for place in range(NUM_VALUES):
        is_used = place < players or place == NO_WINNER
        values[place] = np.exp(np.float64(values[place] - highest)) if is_used else 0.0
        whole += values[place]
    for place in range(NUM_VALUES):
        values[place] /= whole


class ValueNetwork(SetNetwork):
    def __init__(
        self, own: Owner, table: Layout, seat: Layout, describe: Callable[[Record, Array], None]
    ) -> None:
        """`describe` fills a blank row: the table's inputs, then those of each seat."""
        super().__init__("value", table.size, seat.size, MAX_SEATS, after=None)
        score, new_work = self.score, workspace(("inputs", np.float32, self.size))

        @jit
        @own
        def value(g: Record, net: Array, values: Array) -> None:
            if g.ending != PLAYING:
                _result(g, values)
                return
            inputs = new_work().inputs[:]
            describe(g, inputs)
            values[NO_WINNER] = score(net, inputs, g.num_players, values)
            _softmax(g.num_players, values)

        self.describe, self.value = describe, value
