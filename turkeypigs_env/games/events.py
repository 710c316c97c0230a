"""What every seat is told: the public events of a game, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import TRUNCATED, events_since
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array, Record

Event: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class GameResult:
    """How a game ended, as a bot's `finish` is told. Each list has an entry for each seat.

    Attributes:
        scores, won, eliminated: The final scores, who won, and who was eliminated.
        win_shares: 1 for a lone winner. Shared wins are split.
        truncated: Whether the game reached `max_turns`.
    """

    scores: list[int]
    won: list[bool]
    eliminated: list[bool]
    win_shares: list[float]
    truncated: bool

    @classmethod
    def of(cls, g: Record) -> "GameResult":
        seats = slice(g["num_players"])
        won, eliminated = ((g[field][seats] != 0).tolist() for field in ("won", "eliminated"))
        shares = [each / max(sum(won), 1) for each in won]
        is_truncated = bool(g["ending"] == TRUNCATED)
        return cls(g["points"][seats].tolist(), won, eliminated, shares, is_truncated)


def as_events(game: Game, rows: Sequence[list[int]], num_players: int) -> list[Event]:
    """Convert event rows, as the rules record them, into dictionaries."""
    if game.events is None:
        return []
    describe = game.events.describe_event
    return [describe(row, num_players) for row in rows]


class EventLog:
    """One game's full event history. A record keeps only recent events, so this replays a copy."""

    def __init__(self, setup: Setup, first_record: Array) -> None:
        self.first_record, self._setup = first_record, setup
        self._games, self._played = setup.copy(first_record), 0
        self._rows = events_since(self._games[0], 0)

    def events(self, actions: Sequence[int]) -> list[Event]:
        """Return all events, given all actions so far. Only the new actions are replayed."""
        setup, g = self._setup, self._games[0]
        rewards = np.empty(g.num_players)
        for action in actions[self._played :]:
            told = g.event_count
            setup.game.kernels.move_one(self._games, action, rewards)
            self._rows += events_since(g, told)
        self._played = len(actions)
        return as_events(setup.game, self._rows, int(g.num_players))
