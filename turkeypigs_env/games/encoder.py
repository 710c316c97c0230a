"""From state records to the arrays that agents are given, in each observation mode."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import ALL_DETERMINIZED
from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.mode_kernels import ModeKernels, MoveWriter
from turkeypigs_env.games.protocols import MovesModule
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array, Record, inline

FLAT, MOVES, COMPACT = "flat", "moves", "compact"
_NO_TABLE = np.zeros(0)


class Encoder:
    """Every interface and policy gets its observations here, in arrays that are never reused."""

    def __init__(self, game: Game, mode: str, layout: Layout, write: Callable[..., None]) -> None:
        self._game, self.mode, self.layout = game, mode, layout
        self._size, self._dtype, self._num_actions = layout.size, layout.dtype, game.num_actions
        self.kernels = ModeKernels(game, mode, write)
        self.state_low = np.append(game.observation.low, game.observer.SECRETS.low)
        self.state_high = np.append(game.observation.high, game.observer.SECRETS.high)

    @cached_property
    def table(self) -> Array:
        """What the mode's kernels look facts up in."""
        return _NO_TABLE

    def empty(self, count: int) -> tuple[Array, Array]:
        """Room for so many observations and masks."""
        return (
            np.empty((count, self._size), self._dtype),
            np.empty((count, self._num_actions), np.int8),
        )

    def observe_one(self, games: Array, seat: int) -> dict[str, Array]:
        """A seat of the first game, in PettingZoo's form."""
        observation = np.empty(self._size, self._dtype)
        mask = np.empty(self._num_actions, np.int8)
        self.kernels.observe_one(games, seat, self.table, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def observe(self, games: Array, indices: Array, seats: Array) -> tuple[Array, Array]:
        """The observation and mask of one seat in each of these games."""
        observations, masks = self.empty(len(indices))
        self.kernels.observe(games, indices, seats, self.table, observations, masks)
        return observations, masks

    def observe_all(self, games: Array, num_players: int) -> Array:
        """Observations by game and seat."""
        shape = (len(games), num_players)
        observations, _ = self.observe(games, *np.indices(shape).reshape(2, -1))
        return observations.reshape(*shape, self.layout.size)

    def convert(self, blank_game: Array, flat: Array) -> Array:
        """This mode, from a checked batch of flat observations. `blank_game` holds the options."""
        return flat

    def global_state(self, games: Array) -> Array:
        """Seat 0's flat observation followed by what is hidden, for each game."""
        states = np.empty((len(games), len(self.state_low)), np.float32)
        self._game.kernels.global_state(games, states)
        return states


class MovesEncoder(Encoder):
    def __init__(self, game: Game, moves: MovesModule) -> None:
        self._writer, self._odds = MoveWriter(game, moves), moves.odds
        super().__init__(game, MOVES, moves.MOVES, self._writer.write)

    @cached_property
    def table(self) -> Array:
        return self._odds()

    def convert(self, blank_game: Array, flat: Array) -> Array:
        observations, _ = self.empty(len(flat))
        row = self._writer.convert(blank_game, flat, self.table, observations)
        if row != ALL_DETERMINIZED:
            raise ValueError(f"observation {row} shows no game of {self._game.name}")
        return observations


class CompactEncoder(Encoder):
    def convert(self, blank_game: Array, flat: Array) -> Array:
        seen = self._game.observation.split(flat)
        seen["num_players"] = seen["seated"].sum(axis=1)
        observations, _ = self.empty(len(flat))
        for part in self.layout.parts:
            numbers, at = seen[part.name], self.layout.slices[part.name]
            if numbers.shape[1:] != part.shape:  # It is one-hot.
                numbers = numbers @ np.arange(1, numbers.shape[-1] + 1)
            capped = np.minimum(np.rint(numbers), part.high)
            observations[:, at] = capped.reshape(len(flat), at.stop - at.start)
        return observations


def _needing_no_table(
    game: Game, mode: str, observe: Callable[[Record, int, Array], None]
) -> Callable[..., None]:
    @inline
    @replace(game.owner, name=f"{game.name}_{mode}")
    def write(g: Record, seat: int, _table: Array, row: Array) -> None:
        observe(g, seat, row)

    return write


@cache
def encoders_of(game: Game) -> dict[str, Encoder]:
    """One for each mode that the game has."""
    write = _needing_no_table(game, FLAT, game.observer.observe)
    encoders = {FLAT: Encoder(game, FLAT, game.observation, write)}
    if game.moves:
        encoders[MOVES] = MovesEncoder(game, game.moves)
    if game.compact:
        write = _needing_no_table(game, COMPACT, game.compact.observe)
        encoders[COMPACT] = CompactEncoder(game, COMPACT, game.compact.COMPACT, write)
    return encoders


def get_encoder(game: Game, mode: str, field: str = "observation") -> Encoder:
    encoders = encoders_of(game)
    return encoders[checks.one_of(mode, field, encoders)]
