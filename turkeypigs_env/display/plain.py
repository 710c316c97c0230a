"""Fallback text for a game that has no text module: numbered actions, and each seat's points."""

from collections.abc import Sequence

from turkeypigs_env.display.wording import Names, plural, result_sentence, seat_names
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.jit import Record


def action_name(action: int, g: Record = None, names: Names = None) -> str:
    return f"play action {action}"


def commands(g: Record, action: int) -> list[str]:
    return [str(action)]


def menu(g: Record, legal: Sequence[int], names: Names = None) -> list[tuple[str, str]]:
    return [(str(action), action_name(action)) for action in legal]


def narrate(g: Record, events: Sequence[list[int]], names: Names = None) -> list[str]:
    return []


def recent(g: Record, names: Names = None) -> list[str]:
    return []


def status(g: Record, names: Names = None) -> str:
    names = seat_names(g, names)
    return f"{names[g.to_act]} is to act." if g.ending == PLAYING else result_sentence(g, names)


def table(g: Record, names: Names = None, with_news: bool = True) -> str:
    seats = enumerate(seat_names(g, names))
    scores = [f"{name}: {plural(g.points[seat], 'point')}" for seat, name in seats]
    return "\n".join([*scores, "", status(g, names)])
