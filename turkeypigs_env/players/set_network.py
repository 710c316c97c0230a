"""The shape of the expert's networks. training/train_expert.py has the same in torch.

A network scores the items of a set, such as the seats at a table, in a context. All items pass
through the same layers, so their number and order do not matter.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from turkeypigs_env.support.compiled import Array, jit, record_dtype, workspace
from turkeypigs_env.support.intrinsics import WIDTH, dense

MOST_ITEMS = 6
_CACHE_LINE = 64
# The rows of each matrix, but for those that read the inputs. "biases" has one for each rectified
# layer. "heads" has one for an item's score, and one for the whole set's.
_SQUARE = ("context_to_item", "context_to_pool", "total", "peak", "pool_to_item", "middle", "last")
_ROWS = {"biases": 5, "heads": 2, **dict.fromkeys(_SQUARE, WIDTH)}
_BIASES, _HEADS, _CONTEXT_TO_ITEM, _CONTEXT_TO_POOL, _TOTAL, _PEAK, *_REST = (
    int(first) for first in np.cumsum([0, *_ROWS.values()])
)
_POOL_TO_ITEM, _MIDDLE, _LAST, _CONTEXT = _REST
_new_layers = workspace(
    ("items", np.float32, (MOST_ITEMS, WIDTH)),
    *((name, np.float32, WIDTH) for name in ("context", "shared", "total", "peak", "pool")),
    *((name, np.float32, WIDTH) for name in ("middle", "last")),
)


@jit
def _dot(first: Array, second: Array) -> float:
    even = odd = np.float32(0)  # Two sums, so that each waits half as long for the last.
    for unit in range(0, WIDTH, 2):
        even += first[unit] * second[unit]
        odd += first[unit + 1] * second[unit + 1]
    return float(even + odd)


@jit
def _score(net: Array, context: Array, items: Array, count: int, scores: Array) -> float:
    """Score `count` items, whose inputs lie one after another. Return the set's own score."""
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
        for unit in range(WIDTH):
            work.last[unit] += work.middle[unit]
        scores[item] = _dot(work.last[:], net[_HEADS])
    return _dot(pool, net[_HEADS + 1])


class SetNetwork:
    def __init__(
        self, name: str, context_size: int, item_size: int, items: int, after: "SetNetwork | None"
    ) -> None:
        """Its weights are packed `after` those of another. Its inputs are one row."""
        self.name, self.items, self.size = name, items, context_size + items * item_size
        self.rows = _ROWS | {"context": context_size, "item": item_size}
        first = after.end if after else 0
        self.end: int = first + sum(self.rows.values())
        self.lesson = record_dtype(
            [
                ("inputs", np.float32, self.size),
                ("outputs", np.float32, MOST_ITEMS),
                ("targets", np.float32, MOST_ITEMS),
                ("count", np.int32),  # Of the items.
                ("is_leaf", np.int8),  # Whether searches end at such a position.
                ("is_last", np.int8),  # Of its game.
            ]
        )

        def score(net: Array, inputs: Array, count: int, scores: Array) -> float:
            items = inputs[context_size : context_size + count * item_size]
            return _score(net[first:], inputs[:context_size], items, count, scores)

        score.__qualname__ = f"score_{first}_{context_size}_{item_size}"  # Symbols go by name.
        self.score = jit(score)


def weight_shapes(networks: Sequence[SetNetwork]) -> dict[str, tuple[int, int]]:
    return {f"{n.name}.{name}": (rows, WIDTH) for n in networks for name, rows in n.rows.items()}


def pack(networks: Sequence[SetNetwork], weights: Mapping[str, Array]) -> Array:
    """All the rows in one matrix. It begins at a cache line, which makes it faster to read."""
    rows = networks[-1].end
    room = np.empty(rows * WIDTH * 4 + _CACHE_LINE, np.uint8)
    packed: Array = np.ndarray((rows, WIDTH), np.float32, room, -room.ctypes.data % _CACHE_LINE)
    return np.concatenate([weights[name] for name in weight_shapes(networks)], out=packed)
