"""What OpenSpiel needs of each game, beyond its rules."""

from collections.abc import Sequence
from typing import Any, Protocol

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.events import Event
from turkeypigs_env.games.game import Game
from turkeypigs_env.openspiel import pigs as pigs_dialect
from turkeypigs_env.openspiel import turkey as turkey_dialect
from turkeypigs_env.support.compiled import Record


class Dialect(Protocol):
    def max_chance_nodes(self, g: Record) -> int: ...

    def outcome_name(self, g: Record, outcome: int) -> str: ...

    def sort_hidden(self, position: dict[str, Any]) -> dict[str, Any]:
        """The position without the order of its face-down pieces, which chance nodes replace."""

    def split_secrets(self, position: dict[str, Any]) -> tuple[dict[str, Any], list[int]]:
        """The position before any secret choices, and those in their order."""

    def next_step(self, g: Record, events: Sequence[Event], now: Record) -> int:
        """The action or outcome that came next in `g`, given the events from there until `now`.

        `now` is a seat's first decision after its decision in or before `g`.
        """


DIALECTS: dict[Game, Dialect] = {turkey.GAME: turkey_dialect, pigs.GAME: pigs_dialect}
