"""Luck: the values after what happened, less their mean over all that could have happened.

Its mean is 0 whatever the values, as the odds are the true ones. The network values strong
play, so where a seat is known to be a `heuristic`, it is asked after that one's next moves.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NO_CHANCE
from turkeypigs_env.support.compiled import Array, Record, kernel


class Table(NamedTuple):
    net: Array
    styles: tuple[Any, ...]  # For each of MAX_SEATS: its heuristic's, or else the default.
    is_heuristic: tuple[bool, ...]


class LuckModule(Protocol):
    """Compiled. `notes` last from one call to the next, and `luck` has a place for each value."""

    new_notes: Callable[[], Record]

    def add_move_luck(
        self, g: Record, table: Table, notes: Record, odds: Array, action: int, luck: Array
    ) -> None:
        """Of an action that was drawn at these odds, and is not yet played."""

    def add_chance_luck(
        self, g: Record, table: Table, notes: Record, outcome: int, luck: Array
    ) -> None:
        """Of an outcome of the waiting event."""


def compile_luck(game: Game, module: LuckModule) -> Callable[..., None]:
    add_move_luck, add_chance_luck = module.add_move_luck, module.add_chance_luck
    apply_action, apply_outcome = game.rules.apply_action, game.rules.apply_outcome
    new_notes, draw_outcome = module.new_notes, game.dealer.draw_outcome

    @kernel
    @game.owner
    def add_luck(states: Array, actions: Array, odds: Array, table: Table, luck: Array) -> None:
        """Over one game's decisions, in order. Each state is played on, and so used up."""
        notes = new_notes()
        for index in range(len(states)):
            g = states[index]
            add_move_luck(g, table, notes, odds[index], actions[index], luck)
            apply_action(g, actions[index])
            while g.chance_event != NO_CHANCE:
                outcome = draw_outcome(g)
                add_chance_luck(g, table, notes, outcome, luck)
                apply_outcome(g, outcome)

    return add_luck
