"""From state records to the arrays that agents are given, in each observation mode."""

from functools import cache

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import ALL_DETERMINIZED
from turkeypigs_env.games.move_kernels import MoveKernels
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array

FLAT, MOVES = "flat", "moves"


class Encoder:
    """Every interface and policy gets its observations here, in arrays that are never reused."""

    mode = FLAT

    def __init__(self, game: Game) -> None:
        self._game, self._kernels, self.layout = game, game.kernels, game.observation
        self._size, self._num_actions = self.layout.size, game.num_actions
        self.state_low = np.append(self.layout.low, game.observer.SECRETS.low)
        self.state_high = np.append(self.layout.high, game.observer.SECRETS.high)

    def empty(self, count: int) -> tuple[Array, Array]:
        """Room for so many observations and masks."""
        return (
            np.empty((count, self._size), np.float32),
            np.empty((count, self._num_actions), np.int8),
        )

    def observe_one(self, games: Array, seat: int) -> dict[str, Array]:
        """A seat of the first game, in PettingZoo's form."""
        observation = np.empty(self._size, np.float32)
        mask = np.empty(self._num_actions, np.int8)
        self._kernels.observe_one(games, seat, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def observe(self, games: Array, indices: Array, seats: Array) -> tuple[Array, Array]:
        """The observation and mask of one seat in each of these games."""
        observations, masks = self.empty(len(indices))
        self._kernels.observe(games, indices, seats, observations, masks)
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
        self._kernels.global_state(games, states)
        return states


class MovesEncoder(Encoder):
    mode = MOVES

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        assert game.moves is not None
        self.layout, self._moves = game.moves.MOVES, MoveKernels(game, game.moves)
        self._size, self._odds = self.layout.size, game.moves.odds

    def observe_one(self, games: Array, seat: int) -> dict[str, Array]:
        observation = np.empty(self._size, np.float32)
        mask = np.empty(self._num_actions, np.int8)
        self._moves.observe_one(games, seat, self._odds(), observation, mask)
        return {"observation": observation, "action_mask": mask}

    def observe(self, games: Array, indices: Array, seats: Array) -> tuple[Array, Array]:
        observations, masks = self.empty(len(indices))
        self._moves.observe(games, indices, seats, self._odds(), observations, masks)
        return observations, masks

    def convert(self, blank_game: Array, flat: Array) -> Array:
        observations, _ = self.empty(len(flat))
        row = self._moves.convert(blank_game, flat, self._odds(), observations)
        if row != ALL_DETERMINIZED:
            raise ValueError(f"observation {row} shows no game of {self._game.name}")
        return observations


@cache
def encoders_of(game: Game) -> dict[str, Encoder]:
    """One for each mode that the game has."""
    kinds = (Encoder, MovesEncoder) if game.moves else (Encoder,)
    return {kind.mode: kind(game) for kind in kinds}


def get_encoder(game: Game, mode: str, field: str = "observation") -> Encoder:
    encoders = encoders_of(game)
    return encoders[checks.one_of(mode, field, encoders)]
