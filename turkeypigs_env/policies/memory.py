"""The base of built-in policies that keep notes for each of their seats during a game."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import GameSeat, Policy


class PolicyWithNotes(Policy):
    """Notes are zero at a game's start. They are written from the seat's own observations alone."""

    notes_dtype: Any = None  # The type of one seat's notes, or None if it keeps none.

    def __init__(self, setup: Setup, name: str) -> None:
        super().__init__(setup, name)
        self.forget_games()

    @property
    def has_memory(self) -> bool:  # type: ignore[override]
        return self.notes_dtype is not None

    def forget_games(self) -> None:
        self._notes: dict[GameSeat, bytes] = {}

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        rows, seats = held.nonzero()
        for place in zip(indices[rows].tolist(), seats.tolist(), strict=True):
            self._notes.pop(place, None)

    @contextlib.contextmanager
    def notes_at(self, places: list[GameSeat]) -> Iterator[Array]:
        """Give a row of notes for each of these seats, and keep what is written into them."""
        blank = bytes(self.notes_dtype.itemsize)
        joined = bytearray().join(self._notes.get(place, blank) for place in places)
        notes = np.frombuffer(joined, self.notes_dtype)
        yield notes
        self._notes.update((place, row.tobytes()) for place, row in zip(places, notes, strict=True))
