"""What every seat is told: the public events of a game, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import TRUNCATED, events_since
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support.compiled import Array, Record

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
    """From the rows that the rules noted."""
    if game.events is None:
        return []
    describe = game.events.describe
    return [describe(row, num_players) for row in rows]


def all_events(setup: Setup, first_record: Array, actions: Sequence[int]) -> list[Event]:
    """A record keeps only the latest, so this plays a copy of the game again."""
    games, rewards = setup.copy(first_record), np.empty(setup.num_players)
    rows = events_since(g := games[0], 0)
    for action in actions:
        told = g.event_count
        setup.game.kernels.move_one(games, action, rewards)
        rows += events_since(g, told)
    return as_events(setup.game, rows, setup.num_players)
