"""The pieces of The Three Little Pigs. Each material has its own texture as well as its colour."""

import math
from collections.abc import Iterator

from turkeypigs_env.display.drawing import GOLD, INK, WHITE, Pen
from turkeypigs_env.games.pigs import houses
from turkeypigs_env.games.pigs.state import (
    BRICK,
    DOOR,
    MATERIALS,
    MAX_POTS,
    ROOF,
    SPIN_PROBS,
    STRAW,
    WINDOW,
    WOLF_FACE,
)
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Record

_FILLS, _GRAINS = ("#f5d76e", "#b07d48", "#c0503c"), ("#bf9a25", "#6e4a24", "#f0d5c4")
_TILE_WIDTH, TILE_HEIGHT = 44, 30


def _texture(c: Pen, material: int, part: int) -> None:
    """Draw stalks, planks or bricks on a tile whose bottom edge is centred on the origin."""

    def reach(y: float) -> float:
        return 25 * (1 + y / TILE_HEIGHT) - 1 if part == ROOF else _TILE_WIDTH / 2 - 1

    grain = _GRAINS[material]
    for row, y in enumerate(range(0, -TILE_HEIGHT, -6 if material == BRICK else -10)):
        top = y - (6 if material == BRICK else 10)
        if y and material != STRAW:
            c.line((-reach(y), y, reach(y), y), grain, 1 if material == BRICK else 1.4)
        for x in range(-20 + row % 2 * 6, 21, 12) if material == BRICK else ():
            if abs(x) < reach(top):
                c.line((x, y - 0.5, x, top + 0.5), grain)
        for x in range(-20 + row % 2 * 2, 20, 4) if material == STRAW else ():
            if abs(x) < reach(y - 7):
                c.line((x, y - 1, x + 1.5, y - 8), grain, 0.8)


def tile(c: Pen, material: int, part: int, pots: int = 0) -> None:
    half = _TILE_WIDTH / 2
    if part == ROOF:
        c.shape((-26, 0, 0, -TILE_HEIGHT, 26, 0), _FILLS[material])
    else:
        c.box((-half, -TILE_HEIGHT, half, 0), _FILLS[material])
    _texture(c, material, part)
    if part == WINDOW:
        _window(c, -15)
    elif part == DOOR:
        _door(c, 0)
    for x in (15, -15, 0)[:pots]:
        c.line((x, -6, x, -11), "#2f7d32", 1.5)
        c.shape((x - 4.5, -7, x + 4.5, -7, x + 3, 0, x - 3, 0), WHITE)
        c.dot(x, -13, 3.8, "#e0409a", INK)


def _window(c: Pen, y: float) -> None:
    c.box((-8, y - 8, 8, y + 8), "#d5edf9")
    c.line((0, y - 8, 0, y + 8))
    c.line((-8, y, 8, y))


def _door(c: Pen, y: float) -> None:
    c.oval(0, y - 17, 8, 8, "#3f6b4f")
    c.box((-8, y - 17, 8, y), "#3f6b4f", None)
    c.line((-8, y - 17, -8, y, 8, y, 8, y - 17))
    c.dot(4, y - 10, 1.4, GOLD)


def tiles_of(house: Record) -> Iterator[tuple[int, int, int]]:
    """Yield each tile's material, part and pots, from the ground up."""
    tiles = [] if house.door == NOTHING else [(int(house.door), DOOR)]
    tiles += [(m, WINDOW) for m in reversed(range(len(MATERIALS))) for _ in range(house.windows[m])]
    tiles += [(int(house.roof), ROOF)] if houses.is_roofed(house) else []
    pots = house.pots.tolist()
    for level, (material, part) in enumerate(tiles):
        sharing = sum(other == material for other, _ in tiles[level:])
        here = min(math.ceil(pots[material] / sharing), MAX_POTS)
        pots[material] -= here
        yield material, part, here


def wolf(c: Pen) -> None:
    c.shape((-14, -17, -5, -9, 5, -9, 14, -17, 15, 2, 5, 15, -5, 15, -15, 2), "#6d727a")
    c.shape((-6, 4, 0, 0, 6, 4, 4, 15, -4, 15), "#d9dce0", None)
    for side in (-1, 1):
        c.shape((side * 10, -4, side * 3, -1, side * 8, 1), GOLD, None)
    c.oval(0, 11, 3.4, 2.6, INK)


def pig(c: Pen) -> None:
    for side in (-1, 1):
        c.shape((side * 14, -16, side * 3, -11, side * 13, -3), "#ee9aa8")
    c.dot(0, 0, 14, "#f9c3cb", INK)
    c.oval(0, 4, 7, 5, "#ee9aa8")
    for side in (-1, 1):
        c.dot(side * 2.6, 4, 1.2, INK)
        c.dot(side * 6, -4, 1.6, INK)


def face(c: Pen, shown: int) -> None:
    if shown == WOLF_FACE:
        wolf(c)
    elif shown == ROOF:
        c.shape((-16, 9, 0, -12, 16, 9), "#5b7fa6")
    else:
        _window(c, 0) if shown == WINDOW else _door(c, 12)


def towards(material: int) -> tuple[float, float]:
    """Return the unit vector from the spinner's centre to the middle of that material's sector."""
    angle = math.radians(-90 + 360 * (SPIN_PROBS[:material].sum() + SPIN_PROBS[material] / 2))
    return math.cos(angle), math.sin(angle)


def spinner(c: Pen, spun: int | None) -> None:
    start = -90.0
    for fill, share in zip(_FILLS, SPIN_PROBS, strict=True):
        c.wedge(72, start, start + 360 * share, fill)
        start += 360 * share
    if spun is not None:
        x, y = towards(spun)
        tail = -9 * y - 8 * x, 9 * x - 8 * y, 9 * y - 8 * x, -9 * x - 8 * y
        c.shape((36 * x, 36 * y, *tail), INK, WHITE)
    c.dot(0, 0, 4, WHITE, INK)
