"""The bitmap of The Three Little Pigs."""

import math
from collections.abc import Sequence

from turkeypigs_env.display import pigs_art as art
from turkeypigs_env.display import pigs_text as text
from turkeypigs_env.display.drawing import EDGE, FAINT, GOLD, INK, MARGIN, RED, WHITE, WIDTH, Canvas
from turkeypigs_env.display.wording import plural
from turkeypigs_env.games.pigs import houses, rules
from turkeypigs_env.games.pigs.position import houses_of
from turkeypigs_env.games.pigs.state import (
    FACES,
    MATERIALS,
    MAX_ROLLS,
    NUM_STACKS,
    OVER,
    PLACE,
    ROOF,
    WOLF,
)
from turkeypigs_env.jit import Record

_PLOT_WIDTH = 56
_PLAYERS_TOP, _PLAYERS_HEIGHT, _GAP = 254, 286, 8


def _stacks(c: Canvas, g: Record) -> None:
    c.panel((0, 0, 388, 190))
    for tile in range(NUM_STACKS):
        material, part, size = houses.material_of(tile), houses.part_of(tile), g.stack_sizes[tile]
        x, y = 120 + part * 100, 50 + material * 54
        if part == ROOF:
            c.text(14, y - 25, MATERIALS[material], 15, bold=True)
            c.text(14, y - 8, f"{rules.price(tile)} dice", 12, FAINT)
        if not size:
            c.box((x - 26, y - 36, x + 26, y), None, EDGE, 4)
            c.text(x, y - 18, "empty", 12, FAINT, "mm")
            continue
        with c.at(x, y, 1.2):
            art.tile(c, material, part, g.top_pots[tile])
        c.text(x + 35, y - 16, f"x{size}", 15, bold=True)
    c.text(194, 176, text.ending_note(g), 12, FAINT, "mm")


def _dice(c: Canvas, g: Record) -> None:
    c.panel((0, 0, 348, 190))
    c.text(14, 18, f"Roll {g.rolls} of {MAX_ROLLS}", 14, bold=True)
    for die, (face, note) in enumerate(zip(g.dice, text.notes_on_dice(g), strict=True)):
        with c.at(42 + die * 66, 70):
            c.box((-28, -28, 28, 28), EDGE if note == "spent" else WHITE, INK, 9, 2)
            with c.at(0, 0, 1.3):
                art.face(c, face)
            c.text(0, 40, FACES[face], 13, anchor="mm")
            c.text(0, 56, note, 12, FAINT, "mm")
    if g.phase == PLACE:
        c.text(150, 162, "to place:", 14, anchor="rm")
        with c.at(190, 180, 1.2):
            art.tile(c, houses.material_of(g.holding), houses.part_of(g.holding), g.holding_pots)


def _spinner(c: Canvas, spin: list[int] | None) -> None:
    c.panel((0, 0, 176, 190), lit=spin is not None)
    c.text(
        88, 18, f"Spinner: {MATERIALS[spin[3]]}" if spin else "Spinner", 14, anchor="mm", bold=True
    )
    with c.at(88, 108):
        art.spinner(c, spin[3] if spin else None)
        for material, name in enumerate(MATERIALS):
            x, y = art.towards(material)
            c.text(52 * x, 52 * y, name, 12, WHITE if material else INK, "mm", bold=True)


def _village(c: Canvas, owned: list[Record], width: float, height: float) -> None:
    """Draw a seat's houses, in the number of rows that lets them be largest."""
    tallest = max(map(houses.height, owned)) * art.TILE_HEIGHT + 24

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
            for level, tile in enumerate(art.tiles_of(house)):
                with c.at(0, -level * art.TILE_HEIGHT):
                    art.tile(c, *tile)


def _player(
    c: Canvas, g: Record, seat: int, name: str, width: float, spin: list[int] | None
) -> None:
    acting = g.phase != OVER and seat == g.to_act
    c.panel((0, 0, width, _PLAYERS_HEIGHT), lit=bool(acting or g.won[seat]))
    with c.at(26, 28):
        art.wolf(c) if acting and g.phase == WOLF else art.pig(c)
    c.text(50, 18, name, 16, bold=True, room=width - 58)
    c.text(50, 38, plural(g.points[seat], "point"), 14)
    if g.won[seat]:
        c.label(width - 36, 38, "winner", 58, GOLD)
    elif spin and spin[2] == seat:
        c.label(width - 36, 38, f"lost {spin[4]}", 58, RED, WHITE)
    cards = text.cards_of(g, seat)
    for row in range(0, len(cards), 2):
        c.text(12, 58 + row * 7, ", ".join(cards[row : row + 2]), 12, FAINT, room=width - 24)
    top = 54 + 14 * math.ceil(len(cards) / 2)
    if owned := houses_of(g, seat):
        with c.at(6, top):
            _village(c, owned, width - 12, _PLAYERS_HEIGHT - top - 8)


def draw(c: Canvas, g: Record, names: Sequence[str]) -> None:
    spin = text.recent_spin(g)
    with c.at(MARGIN, 56):
        _stacks(c, g)
    with c.at(MARGIN + 396, 56):
        _dice(c, g)
    with c.at(MARGIN + 752, 56):
        _spinner(c, spin)
    step = (WIDTH - 2 * MARGIN + _GAP) / g.num_players
    for seat, name in enumerate(names):
        with c.at(MARGIN + seat * step, _PLAYERS_TOP):
            _player(c, g, seat, name, step - _GAP, spin)
