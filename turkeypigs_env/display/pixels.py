"""Bitmaps and GIFs, drawn at twice the size for smooth edges. This needs the extra `render`."""

import contextlib
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont
from PIL.Image import Dither, Quantize

from turkeypigs_env.display.by_game import draw_table
from turkeypigs_env.display.drawing import HEIGHT, INK, PAPER, WIDTH, Canvas, Colour, Lettering
from turkeypigs_env.display.wording import Names
from turkeypigs_env.games.game import Game
from turkeypigs_env.jit import Record
from turkeypigs_env.support import files, writing

_OVERSAMPLING = 2
_LAST_FRAME_SECONDS = 4.0
_COMMENT = b"turkeypigs_env replay"


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(max(size, 1))


class PixelCanvas(Canvas):
    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING), PAPER)
        self._pen = ImageDraw.Draw(self._image)
        self._x, self._y, self._scale = 0.0, 0.0, float(_OVERSAMPLING)

    @contextlib.contextmanager
    def at(self, x: float, y: float, scale: float = 1) -> Iterator[None]:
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

    def _box(
        self, corners: Sequence[float], fill: Colour, edge: Colour, radius: float, width: float
    ) -> None:
        self._pen.rounded_rectangle(
            self._pixels(corners), radius * self._scale, fill, edge, self._thick(width)
        )

    def _oval(
        self, x: float, y: float, across: float, down: float, fill: str, edge: Colour
    ) -> None:
        corners = self._pixels((x - across, y - down, x + across, y + down))
        self._pen.ellipse(corners, fill, edge, self._thick(1))

    def wedge(self, radius: float, start: float, stop: float, fill: str) -> None:
        corners = self._pixels((-radius, -radius, radius, radius))
        self._pen.pieslice(corners, start, stop, fill, INK, self._thick(1))

    def _polygon(self, points: Sequence[float], fill: str) -> None:
        self._pen.polygon(self._pixels(points), fill)

    def _line(self, points: Sequence[float], colour: str, width: float) -> None:
        self._pen.line(self._pixels(points), colour, self._thick(width), joint="curve")

    def _text(self, x: float, y: float, words: str, style: Lettering) -> None:
        pixels, room = round(style.size * self._scale), style.room * self._scale
        for smaller in range(pixels, int(pixels * 0.65) - 1, -1):
            font = _font(smaller)
            if font.getlength(words) <= room:
                break
        while len(words) > 4 and font.getlength(words) > room:
            words = words[:-4] + "..."
        place: Any = tuple(self._pixels((x, y)))
        stroke = 0.035 * pixels * style.bold
        self._pen.text(place, words, style.colour, font, style.anchor, stroke_width=stroke)

    def finish(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)


def draw_picture(game: Game, g: Record, names: Names = None) -> Image.Image:
    canvas = PixelCanvas()
    draw_table(canvas, game, g, names)
    return canvas.finish()


def write_gif(
    game: Game, scenes: Iterable[Record], names: Names, path: files.PathLike, seconds: float
) -> None:
    writing.check_replaceable(path, "GIF", _COMMENT)
    pictures = (draw_picture(game, g, names) for g in scenes)
    first, *rest = (p.quantize(method=Quantize.FASTOCTREE, dither=Dither.NONE) for p in pictures)
    durations = [1000 * seconds] * len(rest) + [1000 * max(seconds, _LAST_FRAME_SECONDS)]
    gif = io.BytesIO()
    frames = {"save_all": True, "append_images": rest, "duration": durations, "loop": 0}
    first.save(gif, "GIF", comment=_COMMENT, **frames)
    writing.write_atomically(path, gif.getvalue())
