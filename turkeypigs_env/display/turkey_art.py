"""The pieces of Happy Turkey Day. Each kind of feed has its own shape as well as its colour."""

import math

from turkeypigs_env.display.drawing import FAINT, GOLD, INK, RED, WHITE, Pen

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


ICONS = (_sugar, _beer, _chocolate, _corn, _cake)


def card(c: Pen, kind: int) -> None:
    c.box((-16, -21, 16, 21), _TINTS[kind], INK, 4)
    ICONS[kind](c)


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
