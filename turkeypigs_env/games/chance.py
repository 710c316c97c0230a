"""Random numbers. Each game record carries its own SplitMix64 streams; nothing is global."""

import numpy as np

from turkeypigs_env.jit import Array, Record, inline, jit
from turkeypigs_env.jit.intrinsics import count_flags, find_flag

# EPISODES seeds the other streams anew for each game, so no play can change a later deal.
EPISODES, CHANCE, OPPONENTS, SEATING, REPLACEMENTS = range(5)
NUM_STREAMS = 5

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@inline
def scramble(bits: np.uint64) -> np.uint64:
    # The ufuncs wrap silently; the operators would warn when run uncompiled.
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_MIX)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_MIX)
    mixed: np.uint64 = bits ^ (bits >> np.uint64(31))
    return mixed


@inline
def draw(g: Record, stream: int) -> np.uint64:
    """The next 64 random bits of a stream."""
    g.streams[stream] = np.add(g.streams[stream], _STEP)
    return scramble(g.streams[stream])


@inline
def draw_at(stream: np.uint64, place: int) -> np.uint64:
    """Return the bits that a stream would give on draw number `place`, without advancing it."""
    return scramble(np.add(stream, np.multiply(np.uint64(place), _STEP)))


@inline
def below(bits: np.uint64, limit: int) -> int:
    """Turn random bits into one of 0 to limit - 1, for a limit up to 8,192."""
    return int(np.int64(((bits >> np.uint64(13)) * np.uint64(limit)) >> np.uint64(51)))


@inline
def fraction(bits: np.uint64) -> float:
    """Turn random bits into a number in [0, 1)."""
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@jit
def open_streams(g: Record) -> None:
    for stream in range(CHANCE, NUM_STREAMS):
        g.streams[stream] = draw(g, EPISODES)


@inline
def shuffle(g: Record, items: Array, count: int) -> None:
    """Shuffle the first `count` items, drawing from the game's CHANCE stream."""
    for last in range(count - 1, 0, -1):
        other = below(draw(g, CHANCE), last + 1)
        items[last], items[other] = items[other], items[last]


@inline
def bring_to_top(items: Array, count: int, item: int) -> None:
    """Swap `item` into `items[count - 1]`. It must be among the first `count` items."""
    place = count - 1
    while items[place] != item:
        place -= 1
    items[place], items[count - 1] = items[count - 1], item


@inline
def pick_legal(mask: Array, bits: np.uint64) -> int:
    """Pick uniformly among the actions that a record's mask allows. There must be at least one."""
    return find_flag(mask, below(bits, count_flags(mask)))


@inline
def pick_weighted(weights: Array, bits: np.uint64) -> int:
    """An index drawn in proportion to its weight; never one of weight 0."""
    whole = 0.0
    for index in range(len(weights)):
        whole += float(weights[index])
    left = fraction(bits) * whole
    chosen = -1
    for index in range(len(weights)):
        if weights[index] > 0:
            chosen = index
            left -= float(weights[index])
            if left < 0:
                break
    return chosen
