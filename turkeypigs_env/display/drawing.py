"""A `Pen` lists a picture's shapes. `pixels.py` paints those, and `pages.py` writes them as SVG."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

WIDTH, HEIGHT, MARGIN = 960, 640, 16  # Video encoders prefer sizes that are multiples of 16.
INK, FAINT, PAPER, WHITE = "#2e2620", "#75695d", "#f7f0e1", "#fffdf8"
EDGE, GOLD, RED = "#c9bba1", "#f3c447", "#b8392b"

Colour: TypeAlias = str | None
Points: TypeAlias = Sequence[float]  # x, y, x, y and so on. A box has two opposite corners.


class Shape(NamedTuple):
    kind: str  # The method of Pillow's `ImageDraw` that paints it.
    points: Points
    width: float  # Of its lines.
    style: dict[str, Any]  # That method's other keywords or, for text, those of `Pen.text`.


class Pen:
    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self._x, self._y, self._scale = 0.0, 0.0, 1.0

    @contextlib.contextmanager
    def at(self, x: float, y: float, scale: float = 1) -> Iterator[None]:
        """Move the origin to (x, y) and scale everything that is drawn inside the `with` block."""
        before = self._x, self._y, self._scale
        self._x, self._y = self._placed((x, y))
        self._scale *= scale
        yield
        self._x, self._y, self._scale = before

    def _placed(self, points: Points) -> Points:
        origin = itertools.cycle((self._x, self._y))
        return [start + value * self._scale for start, value in zip(origin, points, strict=False)]

    def _add(self, kind: str, points: Points, width: float = 1, **style: Any) -> None:
        self.shapes.append(Shape(kind, self._placed(points), width * self._scale, style))

    def box(
        self, corners: Points, fill: Colour, edge: Colour = INK, radius: float = 0, width: float = 1
    ) -> None:
        radius *= self._scale
        self._add("rounded_rectangle", corners, width, fill=fill, outline=edge, radius=radius)

    def oval(
        self, x: float, y: float, across: float, down: float, fill: str, edge: Colour = INK
    ) -> None:
        self._add("ellipse", (x - across, y - down, x + across, y + down), fill=fill, outline=edge)

    def dot(self, x: float, y: float, radius: float, fill: str, edge: Colour = None) -> None:
        self.oval(x, y, radius, radius, fill, edge)

    def wedge(self, radius: float, start: float, stop: float, fill: str) -> None:
        """Draw a sector of a circle between two angles, in degrees clockwise from the right."""
        corners = (-radius, -radius, radius, radius)
        self._add("pieslice", corners, fill=fill, outline=INK, start=start, end=stop)

    def shape(self, points: Points, fill: str, edge: Colour = INK) -> None:
        self._add("polygon", points, fill=fill)
        if edge:
            self.line([*points, *points[:2]], edge)

    def line(self, points: Points, colour: str = INK, width: float = 1) -> None:
        self._add("line", points, width, fill=colour, joint="curve")

    def text(
        self,
        x: float,
        y: float,
        words: object,
        size: float = 14,
        colour: str = INK,
        anchor: str = "lm",  # "lm", "mm" or "rm": the left end, the middle or the right end.
        bold: bool = False,
        room: float = WIDTH,  # The maximum width. Wider text is made to fit it.
    ) -> None:
        """Write on a bitmap. The pieces have no text, as web pages put real text beside them."""
        sizes = {"size": size * self._scale, "room": room * self._scale}
        self._add("text", (x, y), words=str(words), fill=colour, anchor=anchor, bold=bold, **sizes)

    def panel(self, corners: Points, lit: bool = False) -> None:
        self.box(corners, WHITE, INK if lit else EDGE, 10, 2.5 if lit else 1)

    def label(
        self, x: float, y: float, words: str, width: float, fill: str, colour: str = INK
    ) -> None:
        self.box((x - width / 2, y - 10, x + width / 2, y + 10), fill, INK, 10)
        self.text(x, y, words, 12, colour, "mm", bold=True, room=width - 8)
