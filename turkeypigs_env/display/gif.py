"""Scenes of a game as an animated picture."""

import io
from collections.abc import Iterable

from PIL.Image import Dither, Quantize

from turkeypigs_env.display.pixels import draw_picture
from turkeypigs_env.display.wording import Names
from turkeypigs_env.games.game import Game
from turkeypigs_env.support import files, writing
from turkeypigs_env.support.compiled import Record

_LAST_FRAME_SECONDS = 4.0
_COMMENT = b"turkeypigs_env replay"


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
