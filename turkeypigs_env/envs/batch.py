"""Every seat of many games, as arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from turkeypigs_env.envs import common
from turkeypigs_env.envs.rendering import Renderer
from turkeypigs_env.games import checks, seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.compiled import Array
from turkeypigs_env.games.record import FINISHED, TRUNCATED
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.games.threads import check_threads, spread


@dataclass(eq=False)
class BatchStep:
    """What a GameBatch returns. A finished game has already restarted."""

    observations: Array  # Games x observation, for the seat to act.
    action_masks: Array
    seats: Array
    rewards: Array  # Games x seats.
    terminated: Array
    truncated: Array
    illegal_action: Array
    finished: Array  # The indices of the games that ended, rising: the rows of the rest.
    _setup: Setup = field(repr=False)
    _ended: Array = field(repr=False)

    @cached_property
    def scores(self) -> Array:
        return np.array(self._ended["points"][:, : self._setup.num_players])

    @cached_property
    def won(self) -> Array:
        return np.array(self._ended["won"][:, : self._setup.num_players], bool)

    @cached_property
    def final_observations(self) -> Array:
        """Finished games x seats x observation."""
        return self._setup.look_all(self._ended)[0]


class GameBatch:
    def __init__(
        self,
        game: str,
        num_games: int = 1024,
        *,
        seed: Any = None,
        threads: int = 1,
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        keywords = ("num_games", "seed", "threads", *common.ENV_KEYWORDS)
        self.setup = Setup(game, options, reward, keywords)
        self.num_games = common.check_batch_size(num_games, "num_games", self.setup.game)
        self.num_players, self.num_actions = self.setup.num_players, self.setup.game.num_actions
        self.threads = check_threads(threads)
        self.observation_space = common.observation_box(self.setup.game)
        self.state_space = common.state_box(self.setup.game)
        self._referee = common.Referee(self.setup, on_illegal)
        self._renderer, self.render_mode = Renderer(self.setup.game, render_mode), render_mode
        self._first_streams = seeds.batch_streams(seed, self.num_games)
        self._all = np.arange(self.num_games)
        self._games: Array | None = None

    def reset(self, seed: Any = None, positions: Any = None) -> BatchStep:
        """`positions` has a position, or None for a new deal, for each game."""
        count = self.num_games
        if seed is not None:
            streams = seeds.batch_streams(seed, count)
        elif self._games is None:
            streams = self._first_streams
        else:
            streams = self._games["streams"][:, EPISODES]
        positions = None if positions is None else checks.items(positions, "positions", count)
        games = self._games = self.setup.deal(streams, positions)
        self._finished = np.zeros(count, games.dtype)
        seats = games["to_act"].copy()
        shown = self.setup.look(games, self._all, seats)
        rewards = np.zeros((count, self.num_players), np.float32)
        return self._result(*shown, seats, rewards, np.zeros(count, np.int8), np.zeros(count, bool))

    def step(self, actions: Any) -> BatchStep:
        games, count, game = self._started(), self.num_games, self.setup.game
        actions = self._referee.many_actions(actions, games, self._all)
        outputs = (
            np.empty((count, game.observation.size), np.float32),
            np.empty((count, game.num_actions), np.int8),
            np.empty(count, np.int64),
            np.empty((count, self.num_players), np.float32),
            np.empty(count, np.int8),
            np.empty(count, bool),
        )
        spread(game.kernels.step, count, self.threads, games, actions, self._finished, *outputs)
        step = self._result(*outputs)
        if not self._referee.raises and step.illegal_action.any():
            self._referee.warn_once()
        return step

    def _result(
        self,
        seen: Array,
        masks: Array,
        seats: Array,
        rewards: Array,
        endings: Array,
        illegal: Array,
    ) -> BatchStep:
        finished = endings.nonzero()[0]
        ended = self.setup.from_bytes(as_bytes(self._finished).take(finished, axis=0))
        flags = (endings == FINISHED, endings == TRUNCATED, illegal)
        if self.render_mode == "human":
            self.render()
        return BatchStep(seen, masks, seats, rewards, *flags, finished, self.setup, ended)

    def observe_all(self) -> Array:
        """Games x seats x observation."""
        return self.setup.look_all(self._started())[0]

    def state(self) -> Array:
        return self.setup.look_behind(self._started())

    def snapshot(self, index: int) -> dict[str, Any]:
        return self.setup.snapshot(self._one(index))

    def render(self, index: int = 0) -> Any:
        return self._renderer.render(self._one(index))

    def close(self) -> None:
        self._renderer.close()

    def _one(self, index: int) -> Any:
        return self._started()[checks.integer(index, "index", 0, self.num_games - 1)]

    def _started(self) -> Array:
        if self._games is None:
            raise RuntimeError("call reset() before using the batch")
        return self._games
