"""Scenes that the rules pass through within one action, and that a person needs time to see."""

from collections.abc import Callable

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.pigs.state import BUILD, ROLLED
from turkeypigs_env.games.record import NOBODY, events_since
from turkeypigs_env.games.turkey.state import PICK, REVEALED
from turkeypigs_env.jit import Array, Record


def _reveal(before: Array, after: Array) -> Record | None:
    """Everyone's choice, beside the coops as they were before anyone ate."""
    events = events_since(after[0], before[0].event_count)
    if not events or events[0][0] != REVEALED:
        return None
    g = before.copy()[0]
    g.events, g.revealed, g.phase, g.to_act = after[0].events, after[0].revealed, PICK, NOBODY
    g.event_count += 1
    return g


def _end_of_turn(before: Array, after: Array) -> Record | None:
    """What was built or blown down, beside the dice that did it, before the next seat rolls."""
    events = events_since(after[0], before[0].event_count)
    if len(events) < 2 or events[-1][0] != ROLLED:
        return None
    g, last = after.copy()[0], before[0]
    g.dice, g.rolls, g.spent = last.dice, last.rolls, last.spent
    g.to_act, g.phase = last.to_act, BUILD
    g.event_count -= 1
    return g


# Given one game before and after an action, each returns a record only to draw, or None.
INTERLUDES: dict[Game, Callable[[Array, Array], Record | None]] = {
    turkey.GAME: _reveal,
    pigs.GAME: _end_of_turn,
}
