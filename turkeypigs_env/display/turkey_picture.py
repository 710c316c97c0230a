"""The pieces of Happy Turkey Day, and their layout as a bitmap.

Each kind of feed has its own shape as well as its colour.
"""

import math

from turkeypigs_env.display import turkey_text as text
from turkeypigs_env.display.drawing import EDGE, FAINT, GOLD, INK, MARGIN, RED, WHITE, WIDTH, Pen
from turkeypigs_env.display.wording import plural
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.games.turkey.state import DIET_CARD, KINDS, NUM_COOPS, PICK
from turkeypigs_env.jit import Record

_COOP_WIDTH = 152
_TOKENS_DRAWN = 16
_MARK_COLOURS = {"farmer": ("#3f6b4f", WHITE), "eliminated": (RED, WHITE), "winner": (GOLD, INK)}
_TINTS = ("#dcecf7", "#fde9b5", "#e6cfbd", "#e1f0c4", "#fbdbe3")


def _sugar(c: Pen) -> None:
    c.shape((0, -11, 11, -6, 0, -1, -11, -6), "#ffffff")
    c.shape((-11, -6, 0, -1, 0, 12, -11, 6), "#eef3f7")
    c.shape((11, -6, 0, -1, 0, 12, 11, 6), "#c9d6e0")


def _beer(c: Pen) -> None:
    c.box((2, -3, 12, 8), None, INK, 3, 1.8)
    c.box((-10, -7, 6, 12), "#e8a317", INK, 2)
    for x, y in ((-8, -7), (4, -7), (-2, -9)):
        c.dot(x, y, 4, WHITE, INK)


def _chocolate(c: Pen) -> None:
    c.box((-8, -13, 8, 12), "#6b3e22")
    for line in ((0, -13, 0, 2), (-8, -8, 8, -8), (-8, -3, 8, -3)):
        c.line(line, "#c69a78")
    c.shape((-9, 4, 9, 0, 9, 13, -9, 13), RED)


def _corn(c: Pen) -> None:
    c.oval(0, -2, 6, 12, "#ffd83d")
    for y in (-8, -4, 0):
        c.line((-4, y, 4, y), "#b98a00")
    for side in (-1, 1):
        c.shape((0, 13, side * 7, 9, side * 11, -4, side * 2, 5), "#5a9a3a")


def _cake(c: Pen) -> None:
    c.box((-11, -2, 11, 11), "#f6d9a0")
    c.box((-11, 3, 11, 6), "#d9527a", None)
    c.shape((-11, -2, 5, -9, 11, -2), "#f79ab6")
    c.dot(3, -9, 3, RED, INK)


_ICONS = (_sugar, _beer, _chocolate, _corn, _cake)


def card(c: Pen, kind: int) -> None:
    c.box((-16, -21, 16, 21), _TINTS[kind], INK, 4)
    _ICONS[kind](c)


def turkey(c: Pen, size: int) -> None:
    for feather in range(7):
        angle = math.radians(195 + 25 * feather)
        colour = ("#c4542b", "#e9a23b")[feather % 2]
        c.dot(25 * math.cos(angle), 4 + 25 * math.sin(angle), 10, colour, INK)
    for side in (-6, 6):
        c.line((side, 20, side, 33, side * 1.8, 33), "#c77d12", 2.5)
    c.oval(0, 7, 14 + min(size, 24) * 0.6, 20, "#8a5632")
    c.oval(0, -12, 8, 11, "#b07a4f")
    for eye in (-3.5, 3.5):
        c.dot(eye, -15, 1.6, INK)
    c.oval(3, -4, 2.2, 5, RED, None)
    c.shape((-4, -11, 4, -11, 0, -5), GOLD)


def roast(c: Pen) -> None:
    c.oval(0, 22, 36, 9, "#e4e8ea")
    c.oval(-3, 8, 25, 16, "#b5651d")
    c.line((14, 0, 29, -12), INK, 5)
    c.line((14, 0, 29, -12), WHITE, 3)
    c.dot(30, -13, 4, WHITE, INK)
    c.oval(9, 5, 12, 9, "#cd7f32")
    for x in (-16, -6):
        c.line((x, -12, x + 3, -18, x, -24, x + 3, -30), FAINT)


def _coop(c: Pen, g: Record, coop: int) -> None:
    half = _COOP_WIDTH / 2 - 6
    c.box((-half + 6, 40, half - 6, 160), "#ecd3a5")
    for plank in range(60, 160, 20):
        c.line((-half + 7, plank, half - 7, plank), "#d6b87f")
    c.shape((-half, 42, 0, 4, half, 42), RED)
    c.text(0, 28, text.COOP_LETTERS[coop], 20, WHITE, "mm", bold=True)
    kinds = [kind for kind, count in enumerate(g.coops[coop]) if count]
    for column, kind in enumerate(kinds):
        x, count = (column - (len(kinds) - 1) / 2) * 60, g.coops[coop, kind]
        for place in range(count):
            with c.at(x, 78 + (place + 0.5) * min(12, 36 / count) - (0 if count > 1 else -8), 1.3):
                card(c, kind)
        c.text(x, 150, f"{count} {KINDS[kind]}", 12, INK, "mm", bold=True, room=60)
    visitors = [seat for seat in range(g.num_players) if g.revealed[seat] == coop]
    for index, seat in enumerate(visitors if text.shows_reveal(g) else []):
        x = (index - (len(visitors) - 1) / 2) * 27
        c.dot(x, 178, 12, "#8a5632", INK)
        c.text(x, 178, seat, 14, WHITE, "mm", bold=True)


def _deck_and_diet(c: Pen, g: Record) -> None:
    c.panel((0, 0, 160, 190))
    c.text(42, 18, "Deck", 14, anchor="mm", bold=True)
    for shift in (4, 2, 0):
        c.box((18 + shift, 34 + shift, 62 + shift, 92 + shift), "#3f6b4f", INK, 5)
    c.text(40, 63, g.cards_left, 20, WHITE, "mm", bold=True)
    c.text(118, 18, "Diet", 14, anchor="mm", bold=True)
    if g.diet == NOTHING:
        c.box((96, 34, 140, 92), None, EDGE, 5)
    else:
        with c.at(118, 63, 1.38):
            card(c, g.diet)
        c.text(118, 104, KINDS[g.diet], 12, anchor="mm")
    c.text(80, 128, "still in the deck", 11, FAINT, "mm")
    for kind, count in enumerate(g.unseen):
        with c.at(22 + 29 * kind, 150, 0.8):
            _ICONS[kind](c)
        c.text(22 + 29 * kind, 174, count, 13, anchor="mm")


def draw_seat(c: Pen, g: Record, seat: int, name: str, width: float, height: float) -> None:
    picking = g.phase == PICK and g.to_act == seat
    c.panel((0, 0, width, height), lit=bool(picking or g.won[seat]))
    c.text(12, 18, name, 16, bold=True, room=width - 100)
    c.text(width - 12, 18, plural(g.points[seat], "point"), 15, anchor="rm", room=76)
    with c.at(48, 70):
        roast(c) if g.eliminated[seat] else turkey(c, g.sizes[seat])
    middle = (width + 84) / 2
    for mark in text.marks(g, seat):
        c.label(middle, 48, mark, 80, *_MARK_COLOURS[mark])
    if g.revealed[seat] != NOTHING and text.shows_reveal(g):
        fill = "#dcecf7" if g.revealed[seat] == DIET_CARD else "#ecd3a5"
        c.label(middle, 74, text.card_name(g.revealed[seat]), 80, fill)
    c.text(middle, 99, f"size {g.sizes[seat]}", 14, anchor="mm")
    c.text(12, 124, f"fat {g.fat[seat]}", 14, RED, bold=True, room=42)
    tokens = min(g.fat[seat], _TOKENS_DRAWN)
    spacing = min(17, (width - 84) / max(tokens - 1, 1))
    for token in range(tokens):
        c.dot(66 + token * spacing, 124, 7.5, "#f0806c", INK)
    step = (width - 12) / len(KINDS)
    for kind, count in enumerate(g.hands[seat]):
        x, scale = 6 + step * (kind + 0.5), min(1.15, step / 35)
        if not count:
            across, down = 16 * scale, 21 * scale
            c.box((x - across, 168 - down, x + across, 168 + down), None, EDGE, 4)
        for place in range(count):
            with c.at(x, 168 + place * min(13, 68 / max(count - 1, 1)), scale):
                card(c, kind)
        c.text(x, 273, count, 14, INK if count else FAINT, "mm", bold=bool(count))


def draw_supply(c: Pen, g: Record) -> None:
    with c.at(MARGIN, 56):
        _deck_and_diet(c, g)
    for coop in range(NUM_COOPS):
        with c.at(WIDTH - MARGIN - (NUM_COOPS - coop - 0.5) * _COOP_WIDTH, 54):
            _coop(c, g, coop)
