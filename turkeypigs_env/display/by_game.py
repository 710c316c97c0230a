"""Find a game's text, picture and template, and define what a text module must provide."""

from collections.abc import Hashable, Sequence
from types import ModuleType
from typing import Protocol

from turkeypigs_env.display import pigs_picture, pigs_text, turkey_picture, turkey_text
from turkeypigs_env.display.wording import Names, plural, result_sentence, seat_names
from turkeypigs_env.games import get_game, pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.observations import ObservationLike, determinize
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Record
from turkeypigs_env.support import checks


class TextModule(Protocol):
    """A game's words. The bodies are the fallback: numbered actions, and each seat's points."""

    def action_name(self, action: int, g: Record = None, names: Names = None) -> str:
        return f"play action {action}"

    def commands(self, g: Record, action: int) -> list[str]:
        """What a person may type for a legal action; the first is the one shown."""
        return [str(action)]

    def menu(self, g: Record, legal: Sequence[int], names: Names = None) -> list[tuple[str, str]]:
        """Return the rows of the menu: a command to type, and what that command does."""
        return [(str(action), self.action_name(action)) for action in legal]

    def narrate(self, g: Record, events: Sequence[list[int]], names: Names = None) -> list[str]:
        return []

    def recent(self, g: Record, names: Names = None) -> list[str]:
        return []

    def status(self, g: Record, names: Names = None) -> str:
        names = seat_names(g, names)
        return f"{names[g.to_act]} is to act." if g.ending == PLAYING else result_sentence(g, names)

    def table(self, g: Record, names: Names = None, with_news: bool = True) -> str:
        seats = enumerate(seat_names(g, names))
        scores = [f"{name}: {plural(g.points[seat], 'point')}" for seat, name in seats]
        return "\n".join([*scores, "", self.status(g, names)])


class _PlainText(TextModule):
    """For a game that has no text module."""


class TeachingModule(TextModule, Protocol):
    def rules_in_brief(self, g: Record) -> list[str]:
        """Return paragraphs that summarise the rules under this game's options."""

    def notes_beside_the_table(self, g: Record, names: Names = None) -> list[str]:
        """Return lines for what an observation shows, but `table` leaves out."""

    def kind_of_mistake(self, g: Record, action: int, best: int) -> str: ...

    def equivalence_key(self, g: Record, action: int) -> Hashable:
        """Return a key that is equal for actions with the same effect."""


TEACHING: dict[Game, TeachingModule] = {turkey.GAME: turkey_text, pigs.GAME: pigs_text}
PICTURES: dict[Game, ModuleType] = {turkey.GAME: turkey_picture, pigs.GAME: pigs_picture}
TEMPLATES = {turkey.GAME: "display/turkey_table.html", pigs.GAME: "display/pigs_table.html"}


def get_text(game: Game) -> TextModule:
    return TEACHING.get(game, _PlainText())


def action_name(game: str, action: int, observation: ObservationLike | None = None) -> str:
    """Put an action in words.

    Args:
        game: The game's name.
        action: The action's number.
        observation: The deciding seat's, of shape `(size,)`. With it, the words name the faces
            of the kept dice, and the pots on a tile.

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
