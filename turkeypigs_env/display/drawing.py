"""A canvas for the games' pictures. It draws at twice the size and shrinks, for smooth edges."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, MARGIN = 960, 640, 16  # Multiples of 16, as video encoders like.
INK, FAINT, PAPER, WHITE = "#2e2620", "#75695d", "#f7f0e1", "#fffdf8"
EDGE, GOLD, RED = "#c9bba1", "#f3c447", "#b8392b"
NEWS_TOP = 548
_OVERSAMPLING = 2
_NEWS_LINES, _NEWS_COLUMNS = 4, 2


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(max(size, 1))


class Canvas:
    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING), PAPER)
        self._pen = ImageDraw.Draw(self._image)
        self._x, self._y, self._scale = 0.0, 0.0, float(_OVERSAMPLING)

    @contextlib.contextmanager
    def at(self, x: float, y: float, scale: float = 1) -> Iterator[None]:
        """Draw around another origin, at another size."""
        before = self._x, self._y, self._scale
        self._x, self._y = self._pixels((x, y))
        self._scale *= scale
        yield
        self._x, self._y, self._scale = before

    def _pixels(self, points: Sequence[float]) -> list[float]:
        origin = itertools.cycle((self._x, self._y))
        return [start + value * self._scale for start, value in zip(origin, points, strict=False)]

    def _thick(self, width: float) -> int:
        return max(1, round(width * self._scale))

    def box(
        self,
        corners: Sequence[float],
        fill: str | None,
        edge: str | None = INK,
        radius: float = 0,
        width: float = 1,
    ) -> None:
        self._pen.rounded_rectangle(
            self._pixels(corners), radius * self._scale, fill, edge, self._thick(width)
        )

    def oval(
        self, x: float, y: float, across: float, down: float, fill: str, edge: str | None = INK
    ) -> None:
        corners = self._pixels((x - across, y - down, x + across, y + down))
        self._pen.ellipse(corners, fill, edge, self._thick(1))

    def dot(self, x: float, y: float, radius: float, fill: str, edge: str | None = None) -> None:
        self.oval(x, y, radius, radius, fill, edge)

    def wedge(self, radius: float, start: float, stop: float, fill: str) -> None:
        corners = self._pixels((-radius, -radius, radius, radius))
        self._pen.pieslice(corners, start, stop, fill, INK, self._thick(1))

    def shape(self, points: Sequence[float], fill: str, edge: str | None = INK) -> None:
        self._pen.polygon(self._pixels(points), fill)
        if edge:
            self.line([*points, *points[:2]], edge)

    def line(self, points: Sequence[float], colour: str = INK, width: float = 1) -> None:
        self._pen.line(self._pixels(points), colour, self._thick(width), joint="curve")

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
        """Text shrinks a little to fit its `room`, and is then cut short."""
        words, pixels, room = str(words), round(size * self._scale), room * self._scale
        for smaller in range(pixels, int(pixels * 0.65) - 1, -1):
            font = _font(smaller)
            if font.getlength(words) <= room:
                break
        while len(words) > 4 and font.getlength(words) > room:
            words = words[:-4] + "..."
        place: Any = tuple(self._pixels((x, y)))
        self._pen.text(place, words, colour, font, anchor, stroke_width=0.035 * pixels * bold)

    def panel(self, corners: Sequence[float], lit: bool = False) -> None:
        self.box(corners, WHITE, INK if lit else EDGE, 10, 2.5 if lit else 1)

    def label(
        self, x: float, y: float, words: str, width: float, fill: str, colour: str = INK
    ) -> None:
        self.box((x - width / 2, y - 10, x + width / 2, y + 10), fill, INK, 10)
        self.text(x, y, words, 12, colour, "mm", bold=True, room=width - 8)

    def frame(self, title: str, status: str, news: Sequence[str]) -> None:
        """The heading, and what has just happened."""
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

    def finish(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)
