"""The picture of each game."""

from turkeypigs_env.display.drawing import MARGIN, Canvas
from turkeypigs_env.display.pigs import picture as pigs_picture
from turkeypigs_env.display.texts import get_text
from turkeypigs_env.display.turkey import picture as turkey_picture
from turkeypigs_env.display.wording import Names, seat_names
from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.support.compiled import Record

_PICTURES = {turkey.GAME: turkey_picture.draw, pigs.GAME: pigs_picture.draw}


def draw_table(canvas: Canvas, game: Game, g: Record, names: Names = None) -> None:
    text, names = get_text(game), seat_names(g, names)
    canvas.frame(game.title, text.status(g, names), text.recent(g, names))
    if game in _PICTURES:
        _PICTURES[game](canvas, g, names)
    else:
        for row, line in enumerate(text.table(g, names, with_news=False).splitlines()):
            canvas.text(MARGIN, 80 + 30 * row, line, 20)
