"""Bitmaps and GIFs, drawn at twice the size for smooth edges. This needs the extra `render`."""

import io
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont
from PIL.Image import Dither, Quantize

from turkeypigs_env.display.by_game import PICTURES, get_text
from turkeypigs_env.display.drawing import GOLD, HEIGHT, INK, MARGIN, PAPER, WIDTH, Pen
from turkeypigs_env.display.wording import Names, seat_names
from turkeypigs_env.games.game import Game
from turkeypigs_env.jit import Record
from turkeypigs_env.support import files, writing

_OVERSAMPLING = 2
_SEATS_TOP, _SEATS_HEIGHT, _GAP = 254, 286, 8
_NEWS_TOP, _NEWS_LINES, _NEWS_COLUMNS = 548, 4, 2
_LAST_FRAME_SECONDS = 4.0
_COMMENT = b"turkeypigs_env replay"


def _frame(c: Pen, title: str, status: str, news: Sequence[str]) -> None:
    """Draw the title bar, and the panel that lists the latest events."""
    c.box((0, 0, WIDTH, 44), INK, None)
    c.text(MARGIN, 22, title, 21, PAPER, bold=True)
    c.text(WIDTH - MARGIN, 22, status, 17, GOLD, "rm", room=680)
    c.panel((MARGIN, _NEWS_TOP, WIDTH - MARGIN, HEIGHT - 10))
    room = _NEWS_LINES * _NEWS_COLUMNS
    if len(news) > room:
        news = [news[0], f"({len(news) - room + 2} more events)", *news[2 - room :]]
    column_width = (WIDTH - 2 * MARGIN - 12) / (_NEWS_COLUMNS if len(news) > _NEWS_LINES else 1)
    for index, sentence in enumerate(news):
        column, row = divmod(index, _NEWS_LINES)
        x, y = MARGIN + 12 + column * column_width, _NEWS_TOP + 14 + row * 18
        c.text(x, y, sentence, 13.5, room=column_width - 12)


def _table(c: Pen, game: Game, g: Record, names: Sequence[str]) -> None:
    text = get_text(game)
    _frame(c, game.title, text.status(g, names), text.recent(g, names))
    if game not in PICTURES:
        for row, line in enumerate(text.table(g, names, with_news=False).splitlines()):
            c.text(MARGIN, 80 + 30 * row, line, 20)
        return
    PICTURES[game].draw_supply(c, g)
    step = (WIDTH - 2 * MARGIN + _GAP) / g.num_players
    for seat, name in enumerate(names):
        with c.at(MARGIN + seat * step, _SEATS_TOP):
            PICTURES[game].draw_seat(c, g, seat, name, step - _GAP, _SEATS_HEIGHT)


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(max(size, 1))


def _write(
    canvas: Any, place: Any, words: str, size: float, room: float, bold: bool, **style: str
) -> None:
    pixels = round(size)
    for smaller in range(pixels, int(pixels * 0.65) - 1, -1):
        font = _font(smaller)
        if font.getlength(words) <= room:
            break
    while len(words) > 4 and font.getlength(words) > room:
        words = words[:-4] + "..."
    canvas.text(place, words, font=font, stroke_width=0.035 * pixels * bold, **style)


def draw_picture(game: Game, g: Record, names: Names = None) -> Image.Image:
    pen = Pen()
    with pen.at(0, 0, _OVERSAMPLING):
        _table(pen, game, g, seat_names(g, names))
    image = Image.new("RGB", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING), PAPER)
    canvas = ImageDraw.Draw(image)
    for kind, points, width, style in pen.shapes:
        if kind == "text":
            _write(canvas, tuple(points), **style)
        else:
            getattr(canvas, kind)(points, width=max(1, round(width)), **style)
    return image.reduce(_OVERSAMPLING)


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
