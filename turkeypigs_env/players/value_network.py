"""The expert's value network: from a position to each seat's expected win share.

All seats pass through the same layers, so one network serves every player count. Values have a
place for each seat, and a last one for a game that nobody wins. training/expert.py has the same
network in torch.
"""

from collections.abc import Callable, Mapping

import numpy as np

from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.record import MAX_SEATS, PLAYING, win_share
from turkeypigs_env.support.compiled import Array, Owner, Record, fill, inline, jit, workspace
from turkeypigs_env.support.dense import WIDTH, dense

NO_WINNER = MAX_SEATS
NUM_VALUES = MAX_SEATS + 1
_CACHE_LINE = 64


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
def _dot(first: Array, second: Array) -> float:
    sums = _new_sums().lanes
    for block in range(0, WIDTH, len(sums)):  # In lanes, so that no sum waits for the last.
        for lane in range(len(sums)):
            sums[lane] += first[block + lane] * second[block + lane]
    return float(sums[0] + sums[1] + sums[2] + sums[3])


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


_new_sums = workspace(("lanes", np.float32, 4))


class ValueNetwork:
    """One game's. Its compiled `value` takes the weights as `pack` gives them."""

    def __init__(
        self, own: Owner, table: Layout, seat: Layout, describe: Callable[[Record, Array], None]
    ) -> None:
        """`describe` fills a blank row: the table's inputs, then those of each seat."""
        self.table, self.seat, self.describe = table, seat, describe
        self.size = table.size + MAX_SEATS * seat.size
        # The rows of each matrix. "biases" has one for each of `_BIASED`; "heads" has one for a
        # seat's logit and one for that of no winner.
        self.rows = {"table": table.size, "seat": seat.size, "biases": 5, "heads": 2}
        self.rows |= dict.fromkeys(
            ["table_to_seat", "table_to_pool", "total", "peak", "pool_to_seat", "middle", "last"], WIDTH
        )
        self._dtype = np.dtype([(name, np.float32, (n, WIDTH)) for name, n in self.rows.items()])
        table_size, seat_size = table.size, seat.size
        new_work = workspace(
            ("seats", np.float32, (MAX_SEATS, WIDTH)),
            *((name, np.float32, WIDTH) for name in ("table", "shared", "total", "peak", "pool")),
            *((name, np.float32, WIDTH) for name in ("middle", "last")),
            ("inputs", np.float32, self.size),
        )

        @jit
        @own
        def value(g: Record, net: Record, values: Array) -> None:
            if g.ending != PLAYING:
                _result(g, values)
                return
            work = new_work()
            describe(g, work.inputs[:])
            table, shared, pool, total, peak = work.table, work.shared, work.pool, work.total, work.peak
            dense(table[:], net.biases[0], net.table[:], work.inputs[:table_size], True)
            dense(shared[:], net.biases[1], net.table_to_seat[:], table[:], False)
            for seat in range(g.num_players):
                first, hidden = table_size + seat * seat_size, work.seats[seat]
                dense(hidden, shared[:], net.seat[:], work.inputs[first : first + seat_size], True)
                for unit in range(WIDTH):
                    total[unit] += hidden[unit]
                    peak[unit] = max(peak[unit], hidden[unit])
            dense(pool[:], net.biases[2], net.table_to_pool[:], table[:], False)
            dense(pool[:], pool[:], net.total[:], total[:], False)
            dense(pool[:], pool[:], net.peak[:], peak[:], True)
            dense(shared[:], net.biases[3], net.pool_to_seat[:], pool[:], False)
            for seat in range(g.num_players):
                dense(work.middle[:], shared[:], net.middle[:], work.seats[seat], True)
                dense(work.last[:], net.biases[4], net.last[:], work.middle[:], True)
                for unit in range(WIDTH):
                    work.last[unit] += work.middle[unit]
                values[seat] = _dot(work.last[:], net.heads[0])
            values[NO_WINNER] = _dot(pool[:], net.heads[1])
            _softmax(g.num_players, values)

        self.value = value

    def pack(self, weights: Mapping[str, Array]) -> Array:
        """An array of one record. Rows that begin at a cache line are read faster."""
        room = np.empty(self._dtype.itemsize + _CACHE_LINE, np.uint8)
        packed = np.ndarray(1, (np.record, self._dtype), room, -room.ctypes.data % _CACHE_LINE)
        for name in self.rows:
            packed[name] = weights[name]
        return packed
