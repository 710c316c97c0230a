"""A `Pen` draws the games' pieces, as pixels or as SVG. A `Canvas` adds text, for bitmaps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeAlias

WIDTH, HEIGHT, MARGIN = 960, 640, 16  # Video encoders prefer sizes that are multiples of 16.
INK, FAINT, PAPER, WHITE = "#2e2620", "#75695d", "#f7f0e1", "#fffdf8"
EDGE, GOLD, RED = "#c9bba1", "#f3c447", "#b8392b"
NEWS_TOP = 548
_NEWS_LINES, _NEWS_COLUMNS = 4, 2

Colour: TypeAlias = str | None


class Lettering(NamedTuple):
    size: float
    colour: str
    anchor: str  # "lm", "mm" or "rm": the left end, the middle or the right end.
    bold: bool
    room: float  # The maximum width. Wider text is made to fit it.


class Pen(ABC):
    @abstractmethod
    def at(self, x: float, y: float, scale: float = 1) -> AbstractContextManager[None]:
        """Move the origin to (x, y) and scale everything that is drawn inside the `with` block."""

    @abstractmethod
    def wedge(self, radius: float, start: float, stop: float, fill: str) -> None:
        """Draw a sector of a circle between two angles, in degrees clockwise from the right."""

    @abstractmethod
    def _box(
        self, corners: Sequence[float], fill: Colour, edge: Colour, radius: float, width: float
    ) -> None: ...

    @abstractmethod
    def _oval(
        self, x: float, y: float, across: float, down: float, fill: str, edge: Colour
    ) -> None: ...

    @abstractmethod
    def _polygon(self, points: Sequence[float], fill: str) -> None: ...

    @abstractmethod
    def _line(self, points: Sequence[float], colour: str, width: float) -> None: ...

    def box(
        self,
        corners: Sequence[float],
        fill: Colour,
        edge: Colour = INK,
        radius: float = 0,
        width: float = 1,
    ) -> None:
        self._box(corners, fill, edge, radius, width)

    def oval(
        self, x: float, y: float, across: float, down: float, fill: str, edge: Colour = INK
    ) -> None:
        self._oval(x, y, across, down, fill, edge)

    def dot(self, x: float, y: float, radius: float, fill: str, edge: Colour = None) -> None:
        self.oval(x, y, radius, radius, fill, edge)

    def shape(self, points: Sequence[float], fill: str, edge: Colour = INK) -> None:
        self._polygon(points, fill)
        if edge:
            self.line([*points, *points[:2]], edge)

    def line(self, points: Sequence[float], colour: str = INK, width: float = 1) -> None:
        self._line(points, colour, width)


class Canvas(Pen):
    @abstractmethod
    def _text(self, x: float, y: float, words: str, style: Lettering) -> None: ...

    def text(
        self,
        x: float,
        y: float,
        words: object,
        size: float = 14,
        colour: str = INK,
        anchor: str = "lm",
        bold: bool = False,
        room: float = WIDTH,
    ) -> None:
        self._text(x, y, str(words), Lettering(size, colour, anchor, bold, room))

    def panel(self, corners: Sequence[float], lit: bool = False) -> None:
        self.box(corners, WHITE, INK if lit else EDGE, 10, 2.5 if lit else 1)

    def label(
        self, x: float, y: float, words: str, width: float, fill: str, colour: str = INK
    ) -> None:
        self.box((x - width / 2, y - 10, x + width / 2, y + 10), fill, INK, 10)
        self.text(x, y, words, 12, colour, "mm", bold=True, room=width - 8)

    def frame(self, title: str, status: str, news: Sequence[str]) -> None:
        """Draw the title bar, and the panel that lists the latest events."""
        self.box((0, 0, WIDTH, 44), INK, None)
        self.text(MARGIN, 22, title, 21, PAPER, bold=True)
        self.text(WIDTH - MARGIN, 22, status, 17, GOLD, "rm", room=680)
        self.panel((MARGIN, NEWS_TOP, WIDTH - MARGIN, HEIGHT - 10))
        room = _NEWS_LINES * _NEWS_COLUMNS
        if len(news) > room:
            news = [news[0], f"({len(news) - room + 2} more events)", *news[2 - room :]]
        column_width = (WIDTH - 2 * MARGIN - 12) / (_NEWS_COLUMNS if len(news) > _NEWS_LINES else 1)
        for index, sentence in enumerate(news):
            column, row = divmod(index, _NEWS_LINES)
            x, y = MARGIN + 12 + column * column_width, NEWS_TOP + 14 + row * 18
            self.text(x, y, sentence, 13.5, room=column_width - 12)
