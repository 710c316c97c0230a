"""The expert's networks: weight layout and inference. training/train_expert.py has them in torch.

A network scores the items of a set, such as the seats at a table, in a context. All items pass
through the same layers, so their number and order do not matter.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.record import MAX_SEATS, PLAYING, win_share
from turkeypigs_env.jit import Array, KernelNamespace, Record, as_index, fill, jit, workspace
from turkeypigs_env.players.rows import add_values

WIDTH = 64  # The width of every layer. It is small enough to fit in the AVX2 registers.
MOST_ITEMS, _MOST_INPUTS = 6, 256
_CACHE_LINE = 64
# The row count of each weight matrix, except those that read the inputs. "biases" has a row per
# ReLU layer. "heads" has one row for an item's score, and one for the whole set's score.
_SQUARE = ("context_to_item", "context_to_pool", "total", "peak", "pool_to_item", "middle", "last")
_ROWS = {"biases": 5, "heads": 2, **dict.fromkeys(_SQUARE, WIDTH)}
_BIASES, _HEADS, _CONTEXT_TO_ITEM, _CONTEXT_TO_POOL, _TOTAL, _PEAK, *_REST = (
    int(first) for first in np.cumsum([0, *_ROWS.values()])
)
_POOL_TO_ITEM, _MIDDLE, _LAST, _CONTEXT = _REST
# The sums have a workspace of their own, so that the compiler can keep them in registers.
_new_sums = workspace(("sums", np.float32, WIDTH))
_new_active = workspace(("active", np.uint8, _MOST_INPUTS))
_new_layers = workspace(
    ("items", np.float32, (MOST_ITEMS, WIDTH)),
    *((name, np.float32, WIDTH) for name in ("context", "shared", "total", "peak", "pool")),
    *((name, np.float32, WIDTH) for name in ("middle", "last")),
)


@jit
def dense(outputs: Array, start: Array, weights: Array, inputs: Array, rectify: bool) -> None:
    """Write `start + inputs @ weights`, which is one layer. Inputs of 0 are skipped.

    Each sum is made in a fixed order and without fused operations. So, unlike with BLAS, no result
    depends on the CPU or on what else is in a batch.
    """
    sums, active, count = _new_sums().sums, _new_active().active, 0
    for index in range(len(inputs)):
        active[as_index(count)] = index
        count += int(inputs[index] != 0)
    for unit in range(WIDTH):
        sums[unit] = start[unit]
    for index in active[:count]:
        factor, row = inputs[index], weights[index]
        for unit in range(WIDTH):
            sums[unit] += factor * row[unit]
    for unit in range(WIDTH):
        outputs[unit] = max(sums[unit], np.float32(0)) if rectify else sums[unit]


@jit
def _dot(first: Array, second: Array) -> float:
    even = odd = np.float32(0)  # Two accumulators halve the chain of dependent additions.
    for unit in range(0, WIDTH, 2):
        even += first[unit] * second[unit]
        odd += first[unit + 1] * second[unit + 1]
    return float(even + odd)


@jit
def _score(
    net: Array, context: Array, items: Array, count: int, scores: Array, layers: Array
) -> float:
    """Score `count` items, whose inputs lie one after another. Return the set's own score.

    Unless `layers` is empty, it gets a row with each item's last layer, and then the set's.
    """
    work, size = _new_layers(), len(items) // count
    seen, shared, pool, middle = work.context[:], work.shared[:], work.pool[:], work.middle[:]
    dense(seen, net[_BIASES], net[_CONTEXT:], context, True)
    dense(shared, net[_BIASES + 1], net[_CONTEXT_TO_ITEM:], seen, False)
    for item in range(count):
        inputs = items[item * size : (item + 1) * size]
        dense(work.items[item], shared, net[_CONTEXT + len(context) :], inputs, True)
        for unit in range(WIDTH):
            work.total[unit] += work.items[item, unit]
            work.peak[unit] = max(work.peak[unit], work.items[item, unit])
    dense(pool, net[_BIASES + 2], net[_CONTEXT_TO_POOL:], seen, False)
    dense(pool, pool, net[_TOTAL:], work.total[:], False)
    dense(pool, pool, net[_PEAK:], work.peak[:], True)
    dense(shared, net[_BIASES + 3], net[_POOL_TO_ITEM:], pool, False)
    for item in range(count):
        dense(middle, shared, net[_MIDDLE:], work.items[item], True)
        dense(work.last[:], net[_BIASES + 4], net[_LAST:], middle, True)
        add_values(work.last[:], np.float32(1), middle)
        scores[item] = _dot(work.last[:], net[_HEADS])
        for unit in range(WIDTH if len(layers) else 0):
            layers[item, unit], layers[count, unit] = work.last[unit], pool[unit]
    return _dot(pool, net[_HEADS + 1])


class SetNetwork:
    def __init__(
        self,
        name: str,
        context_size: int,
        item_size: int,
        items: int,
        after: "SetNetwork | None",
        **more_rows: int,
    ) -> None:
        """The weights are packed behind those of the network `after`. The inputs form one row."""
        self.name, self.items, self.size = name, items, context_size + items * item_size
        self.rows = _ROWS | {"context": context_size, "item": item_size} | more_rows
        first = after.end if after else 0
        self.end: int = first + sum(self.rows.values())

        def score(net: Array, inputs: Array, count: int, scores: Array, layers: Array) -> float:
            items = inputs[context_size : context_size + count * item_size]
            return _score(net[first:], inputs[:context_size], items, count, scores, layers)

        score.__qualname__ = f"score_{first}_{context_size}_{item_size}"  # Keeps symbols distinct.
        self.score = jit(score)


def weight_shapes(networks: Sequence[SetNetwork]) -> dict[str, tuple[int, int]]:
    return {f"{n.name}.{name}": (rows, WIDTH) for n in networks for name, rows in n.rows.items()}


def pack(networks: Sequence[SetNetwork], weights: Mapping[str, Array]) -> Array:
    """Concatenate all weights into one matrix, aligned to a cache line for faster reading."""
    rows = networks[-1].end
    room = np.empty(rows * WIDTH * 4 + _CACHE_LINE, np.uint8)
    packed: Array = np.ndarray((rows, WIDTH), np.float32, room, -room.ctypes.data % _CACHE_LINE)
    return np.concatenate([weights[name] for name in weight_shapes(networks)], out=packed)


# The value network gives each seat's expected win share, then the probability that nobody wins.
NO_WINNER = MAX_SEATS
NUM_VALUES = MAX_SEATS + 1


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
        self,
        namespace: KernelNamespace,
        board: Layout,
        seat: Layout,
        describe: Callable[[Record, Array], None],
    ) -> None:
        """`describe` fills a zeroed row with the board inputs, and then each seat's inputs."""
        super().__init__("value", board.size, seat.size, MAX_SEATS, after=None)
        score, new_work = self.score, workspace(("inputs", np.float32, self.size))

        @jit
        @namespace
        def value(g: Record, net: Array, values: Array) -> None:
            if g.ending != PLAYING:
                _result(g, values)
                return
            inputs = new_work().inputs[:]
            describe(g, inputs)
            values[NO_WINNER] = score(net, inputs, g.num_players, values, net[:0])
            _softmax(g.num_players, values)

        self.describe, self.value = describe, value
