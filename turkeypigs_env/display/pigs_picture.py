"""The pieces of The Three Little Pigs, and their layout as a bitmap.

Each material has its own texture as well as its colour.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from turkeypigs_env.display import pigs_text as text
from turkeypigs_env.display.drawing import EDGE, FAINT, GOLD, INK, MARGIN, RED, WHITE, Pen
from turkeypigs_env.display.wording import plural
from turkeypigs_env.games.pigs import houses, rules, state
from turkeypigs_env.games.pigs.position import houses_of
from turkeypigs_env.games.pigs.state import BRICK, DOOR, MATERIALS, ROOF, STRAW, WINDOW
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Record

_FILLS, _GRAINS = ("#f5d76e", "#b07d48", "#c0503c"), ("#bf9a25", "#6e4a24", "#f0d5c4")
_TILE_WIDTH, _TILE_HEIGHT = 44, 30
_PLOT_WIDTH = 56


def _texture(c: Pen, material: int, part: int) -> None:
    """Draw stalks, planks or bricks on a tile whose bottom edge is centred on the origin."""

    def reach(y: float) -> float:
        return 25 * (1 + y / _TILE_HEIGHT) - 1 if part == ROOF else _TILE_WIDTH / 2 - 1

    grain = _GRAINS[material]
    for row, y in enumerate(range(0, -_TILE_HEIGHT, -6 if material == BRICK else -10)):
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
        c.shape((-26, 0, 0, -_TILE_HEIGHT, 26, 0), _FILLS[material])
    else:
        c.box((-half, -_TILE_HEIGHT, half, 0), _FILLS[material])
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


def _tiles_of(house: Record) -> Iterator[tuple[int, int, int]]:
    """Yield each tile's material, part and pots, from the ground up."""
    tiles = [] if house.door == NOTHING else [(int(house.door), DOOR)]
    tiles += [(m, WINDOW) for m in reversed(range(len(MATERIALS))) for _ in range(house.windows[m])]
    tiles += [(int(house.roof), ROOF)] if houses.is_roofed(house) else []
    pots = house.pots.tolist()
    for level, (material, part) in enumerate(tiles):
        sharing = sum(other == material for other, _ in tiles[level:])
        here = min(math.ceil(pots[material] / sharing), state.MAX_POTS)
        pots[material] -= here
        yield material, part, here


@functools.lru_cache(1000)
def _house(record: bytes) -> tuple[str, tuple[tuple[int, int, int], ...]]:
    house = np.frombuffer(record, state.HOUSE_RECORD)[0]
    return text.house_name(house), tuple(_tiles_of(house))[::-1]


def houses_for_page(g: Record, seat: int) -> list[tuple[str, tuple[tuple[int, int, int], ...]]]:
    """Return each house's words, and its tiles from the top. Most are as in the last scene."""
    return [_house(house.tobytes()) for house in houses_of(g, seat)]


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
    if shown == state.WOLF_FACE:
        wolf(c)
    elif shown == ROOF:
        c.shape((-16, 9, 0, -12, 16, 9), "#5b7fa6")
    else:
        _window(c, 0) if shown == WINDOW else _door(c, 12)


def _towards(material: int) -> tuple[float, float]:
    """Return the unit vector from the spinner's centre to the middle of that material's sector."""
    share = state.SPIN_PROBS[:material].sum() + state.SPIN_PROBS[material] / 2
    angle = math.radians(-90 + 360 * share)
    return math.cos(angle), math.sin(angle)


def spinner(c: Pen, spun: int | None) -> None:
    start = -90.0
    for fill, share in zip(_FILLS, state.SPIN_PROBS, strict=True):
        c.wedge(72, start, start + 360 * share, fill)
        start += 360 * share
    if spun is not None:
        x, y = _towards(spun)
        tail = -9 * y - 8 * x, 9 * x - 8 * y, 9 * y - 8 * x, -9 * x - 8 * y
        c.shape((36 * x, 36 * y, *tail), INK, WHITE)
    c.dot(0, 0, 4, WHITE, INK)


def _stacks(c: Pen, g: Record) -> None:
    c.panel((0, 0, 388, 190))
    for stack, size in enumerate(g.stack_sizes):
        material, part = houses.material_of(stack), houses.part_of(stack)
        x, y = 120 + part * 100, 50 + material * 54
        if part == ROOF:
            c.text(14, y - 25, MATERIALS[material], 15, bold=True)
            c.text(14, y - 8, f"{rules.price(stack)} dice", 12, FAINT)
        if not size:
            c.box((x - 26, y - 36, x + 26, y), None, EDGE, 4)
            c.text(x, y - 18, "empty", 12, FAINT, "mm")
            continue
        with c.at(x, y, 1.2):
            tile(c, material, part, g.top_pots[stack])
        c.text(x + 35, y - 16, f"x{size}", 15, bold=True)
    c.text(194, 176, text.ending_note(g), 12, FAINT, "mm")


def _dice(c: Pen, g: Record) -> None:
    c.panel((0, 0, 348, 190))
    c.text(14, 18, f"Roll {g.rolls} of {state.MAX_ROLLS}", 14, bold=True)
    for die, (shown, note) in enumerate(zip(g.dice, text.notes_on_dice(g), strict=True)):
        with c.at(42 + die * 66, 70):
            c.box((-28, -28, 28, 28), EDGE if note == "spent" else WHITE, INK, 9, 2)
            with c.at(0, 0, 1.3):
                face(c, shown)
            c.text(0, 40, state.FACES[shown], 13, anchor="mm")
            c.text(0, 56, note, 12, FAINT, "mm")
    if g.phase == state.PLACE:
        c.text(150, 162, "to place:", 14, anchor="rm")
        with c.at(190, 180, 1.2):
            tile(c, houses.material_of(g.holding), houses.part_of(g.holding), g.holding_pots)


def _last_spin(c: Pen, spin: list[int] | None) -> None:
    c.panel((0, 0, 176, 190), lit=spin is not None)
    heading = f"Spinner: {MATERIALS[spin[3]]}" if spin else "Spinner"
    c.text(88, 18, heading, 14, anchor="mm", bold=True)
    with c.at(88, 108):
        spinner(c, spin[3] if spin else None)
        for material, name in enumerate(MATERIALS):
            x, y = _towards(material)
            c.text(52 * x, 52 * y, name, 12, WHITE if material else INK, "mm", bold=True)


def _village(c: Pen, owned: list[Record], width: float, height: float) -> None:
    """Draw a seat's houses, in the number of rows that lets them be largest."""
    tallest = max(map(houses.height, owned)) * _TILE_HEIGHT + 24

    def scale_for(streets: int) -> float:
        across = math.ceil(len(owned) / streets)
        return float(min(1.25, width / (across * _PLOT_WIDTH), height / (streets * tallest)))

    streets = max(range(1, len(owned) + 1), key=scale_for)
    across, scale = math.ceil(len(owned) / streets), scale_for(streets)
    for index, house in enumerate(owned):
        street, plot = divmod(index, across)
        x = width / 2 + (plot - (across - 1) / 2) * _PLOT_WIDTH * scale
        with c.at(x, height - ((streets - 1 - street) * tallest + 18) * scale, scale):
            c.box((-_PLOT_WIDTH / 2, 0, _PLOT_WIDTH / 2, 16), "#b9d99a", None)
            c.text(0, 8, index + 1, 12, anchor="mm")
            for level, each in enumerate(_tiles_of(house)):
                with c.at(0, -level * _TILE_HEIGHT):
                    tile(c, *each)


def draw_seat(c: Pen, g: Record, seat: int, name: str, width: float, height: float) -> None:
    acting = g.phase != state.OVER and seat == g.to_act
    c.panel((0, 0, width, height), lit=bool(acting or g.won[seat]))
    with c.at(26, 28):
        wolf(c) if acting and g.phase == state.WOLF else pig(c)
    c.text(50, 18, name, 16, bold=True, room=width - 58)
    c.text(50, 38, plural(g.points[seat], "point"), 14)
    if g.won[seat]:
        c.label(width - 36, 38, "winner", 58, GOLD)
    elif (spin := text.recent_spin(g)) and spin[2] == seat:
        c.label(width - 36, 38, f"lost {spin[4]}", 58, RED, WHITE)
    cards = text.cards_of(g, seat)
    for row in range(0, len(cards), 2):
        c.text(12, 58 + row * 7, ", ".join(cards[row : row + 2]), 12, FAINT, room=width - 24)
    top = 54 + 14 * math.ceil(len(cards) / 2)
    if owned := houses_of(g, seat):
        with c.at(6, top):
            _village(c, owned, width - 12, height - top - 8)


def draw_supply(c: Pen, g: Record) -> None:
    with c.at(MARGIN, 56):
        _stacks(c, g)
    with c.at(MARGIN + 396, 56):
        _dice(c, g)
    with c.at(MARGIN + 752, 56):
        _last_spin(c, text.recent_spin(g))
