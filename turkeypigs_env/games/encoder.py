"""From state records to the arrays that agents are given."""

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.support.compiled import Array


class Encoder:
    """Every interface and policy gets its observations here, in arrays that are never reused."""

    def __init__(self, game: Game) -> None:
        self._kernels, self.layout = game.kernels, game.observation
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
        return observations.reshape(*shape, self._size)

    def global_state(self, games: Array) -> Array:
        """Seat 0's observation followed by what is hidden, for each game."""
        states = np.empty((len(games), len(self.state_low)), np.float32)
        self._kernels.global_state(games, states)
        return states
