"""Find a game's text and picture modules, and define what a text module must provide."""

from collections.abc import Hashable, Sequence
from typing import Protocol

from turkeypigs_env.display import pigs_picture, pigs_text, plain, turkey_picture, turkey_text
from turkeypigs_env.display.drawing import MARGIN, Canvas
from turkeypigs_env.display.wording import Names, seat_names
from turkeypigs_env.games import get_game, pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.observations import ObservationLike, determinize
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Record
from turkeypigs_env.support import checks

_PICTURES = {turkey.GAME: turkey_picture.draw, pigs.GAME: pigs_picture.draw}


class TextModule(Protocol):
    def action_name(self, action: int, g: Record = None, names: Names = None) -> str: ...

    def commands(self, g: Record, action: int) -> list[str]:
        """What a person may type for a legal action; the first is the one shown."""

    def menu(self, g: Record, legal: Sequence[int], names: Names = None) -> list[tuple[str, str]]:
        """Return the rows of the menu: a command to type, and what that command does."""

    def narrate(self, g: Record, events: Sequence[list[int]], names: Names = None) -> list[str]: ...

    def recent(self, g: Record, names: Names = None) -> list[str]: ...

    def status(self, g: Record, names: Names = None) -> str: ...

    def table(self, g: Record, names: Names = None, with_news: bool = True) -> str: ...


class TeachingModule(TextModule, Protocol):
    def rules_in_brief(self, g: Record) -> list[str]:
        """Return paragraphs that summarise the rules under this game's options."""

    def notes_beside_the_table(self, g: Record, names: Names = None) -> list[str]:
        """Return lines for what an observation shows, but `table` leaves out."""

    def kind_of_mistake(self, g: Record, action: int, best: int) -> str: ...

    def equivalence_key(self, g: Record, action: int) -> Hashable:
        """Return a key that is equal for actions with the same effect."""


TEACHING: dict[Game, TeachingModule] = {turkey.GAME: turkey_text, pigs.GAME: pigs_text}


def get_text(game: Game) -> TextModule:
    return TEACHING.get(game, plain)


def action_name(game: str, action: int, observation: ObservationLike | None = None) -> str:
    """Put an action in words.

    Args:
        game: The game's name.
        action: The action's number.
        observation: The deciding seat's, of shape `(size,)`. With it, the words name the dice or
            the house concerned.

    Examples:
        >>> action_name("three_little_pigs", 0b11001)
        'reroll dice 2 and 3'
    """
    found = get_game(game)
    action = checks.integer(action, "action", 0, found.wait)
    if action == found.wait:
        return "wait"
    g = None if observation is None else determinize(Setup(found, {}), observation, None, 0)[0]
    return get_text(found).action_name(action, g if g is not None and g.to_act == 0 else None)


def draw_table(canvas: Canvas, game: Game, g: Record, names: Names = None) -> None:
    text, names = get_text(game), seat_names(g, names)
    canvas.frame(game.title, text.status(g, names), text.recent(g, names))
    if game in _PICTURES:
        _PICTURES[game](canvas, g, names)
    else:
        for row, line in enumerate(text.table(g, names, with_news=False).splitlines()):
            canvas.text(MARGIN, 80 + 30 * row, line, 20)
