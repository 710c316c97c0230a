"""The base of built-in policies that keep notes for each of their seats during a game."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import Policy


class PolicyWithNotes(Policy):
    """Notes are zero at a game's start. They are written from the seat's own observations alone."""

    notes_dtype: Any = None  # The type of one seat's notes, or None if it keeps none.
    _notes: Array | None = None  # By game and seat.

    @property
    def has_memory(self) -> bool:  # type: ignore[override]
        return self.notes_dtype is not None

    def forget_games(self) -> None:
        self._notes = None

    def _notes_for(self, games: Array) -> Array:
        if self._notes is None or len(self._notes) != len(games):  # As after a practice game.
            self._notes = np.zeros((len(games), MAX_SEATS), self.notes_dtype)
        return self._notes

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        if self.has_memory:
            rows, seats = held.nonzero()
            self._notes_for(games)[indices[rows], seats] = np.zeros(1, self.notes_dtype)

    @contextlib.contextmanager
    def notes_at(self, games: Array, chosen: Array) -> Iterator[Array]:
        """Give the notes of the seats that are to act, and keep what is written into them."""
        kept, places = self._notes_for(games), (chosen, games["to_act"][chosen])
        notes = kept[places]
        yield notes
        kept[places] = notes
