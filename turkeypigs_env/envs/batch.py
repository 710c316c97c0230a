"""Every seat of many games, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.envs import migrations
from turkeypigs_env.envs.live_games import LiveGames, Rendered
from turkeypigs_env.games import seeds
from turkeypigs_env.games.encoder import FLAT
from turkeypigs_env.games.record import FINISHED, TRUNCATED
from turkeypigs_env.games.seeds import BatchSeed
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup, as_bytes
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.support.pickles import Versioned
from turkeypigs_env.support.threads import check_threads, spread


@dataclass(eq=False)
class BatchStep(Versioned):
    """What a `GameBatch` returns. A game that ended has already restarted.

    Attributes:
        observations: `float32`, games x size, for each game's seat to act.
        action_masks: `int8`, games x actions.
        seats: The seat to act in each game.
        rewards: `float32`, games x seats.
        terminated, truncated: For each game, whether this step ended it so.
        illegal_action: For each game, whether its action was replaced.
        finished: The indices of the games that ended, in order. `scores`, `won` and
            `final_observations` have a row for each of them.

    Examples:
        >>> step = GameBatch("happy_turkey_day", 8, num_players=3).reset()
        >>> step.observations.shape, step.rewards.shape, step.scores.shape
        ((8, 177), (8, 3), (0, 3))
    """

    observations: Array
    action_masks: Array
    seats: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal_action: Array
    finished: Array
    _setup: Setup = field(repr=False)
    _ended: Array = field(repr=False)

    _migrate_format_0 = staticmethod(migrations.batch_step)

    @cached_property
    def scores(self) -> Array:
        """Finished games x seats."""
        return np.array(self._ended["points"][:, : self._setup.num_players])

    @cached_property
    def won(self) -> Array:
        """Finished games x seats."""
        return np.array(self._ended["won"][:, : self._setup.num_players], bool)

    @cached_property
    def final_observations(self) -> Array:
        """Finished games x seats x size."""
        return self._setup.encoder.observe_all(self._ended, self._setup.num_players)


class GameBatch(Rendered):
    """Many games as arrays, with every seat played by the caller. This is the fastest interface.

    Args:
        game: The game's name.
        num_games: How many are played side by side.
        seed: For the first `reset`: one integer, or a list with one for each game.
        threads: How many share a step. They change no result.
        num_players, observation, reward, on_illegal, render_mode, options: As in `GameAECEnv`.

    Examples:
        >>> batch = GameBatch("three_little_pigs", num_games=256, seed=0)
        >>> step = batch.reset()
        >>> step = batch.step(step.action_masks.argmax(axis=1))
        >>> step.action_masks.shape
        (256, 71)
    """

    _migrate_format_0 = staticmethod(migrations.game_batch)

    def __init__(
        self,
        game: str,
        num_games: int = 1024,
        *,
        seed: BatchSeed = None,
        threads: int = 1,
        num_players: int = DEFAULT_PLAYERS,
        observation: str = "flat",
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.setup = Setup.for_call(GameBatch, game, num_players, options, reward, observation)
        self._live = live = LiveGames(self.setup, num_games, on_illegal, render_mode, "num_games")
        live.next_streams = seeds.batch_streams(seed, live.count)
        self.num_games, self.num_players = live.count, self.setup.num_players
        self.num_actions = live.game.num_actions
        self.threads = check_threads(threads)
        self.observation_space, self.state_space = live.observation_space(), live.state_space()
        self._finished = np.zeros(live.count, live.records.dtype)  # Each game as it last ended.

    def reset(
        self, seed: BatchSeed = None, positions: Sequence[Mapping[str, Any] | None] | None = None
    ) -> BatchStep:
        """Start every game anew. `positions` has a position, or None for a deal, for each."""
        live, count = self._live, self.num_games
        listed = None if positions is None else checks.items(positions, "positions", count)
        with live.lock:
            live.reset(seeds.asked_streams(seed, count), listed)
            seats = live.games["to_act"].copy()
            seen = self.setup.encoder.observe(live.games, live.all, seats)
        rewards = np.zeros((count, self.num_players), np.float32)
        return self._result(*seen, seats, rewards, np.zeros(count, np.int8), np.zeros(count, bool))

    def step(self, actions: ArrayLike) -> BatchStep:
        """Play an integer action, shape `(num_games,)`, for each game's seat to act."""
        live, count, encoder = self._live, self.num_games, self.setup.encoder
        is_fused = encoder.mode == FLAT  # Then the step itself observes each game.
        seen, seats = encoder.empty(count if is_fused else 0), np.empty(count, np.int64)
        outputs = (
            seats,
            np.empty((count, self.num_players), np.float32),
            np.empty(count, np.int8),
            np.empty(count, bool),
        )
        kernel = live.game.kernels.step
        with live.lock:
            checked = live.referee.many_actions(actions, live.games, live.all)
            arguments = (live.records, checked, self._finished, *seen, *outputs)
            spread(kernel, count, self.threads, *arguments)
            if not is_fused:
                seen = encoder.observe(live.records, live.all, seats)
            step = self._result(*seen, *outputs)
        if not live.referee.raises and step.illegal_action.any():
            live.referee.warn_once()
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
        """What every seat sees: games x seats x size."""
        with self._live.lock:
            return self.setup.encoder.observe_all(self._live.games, self.num_players)

    def state(self) -> Array:
        """For each game, seat 0's flat observation and then all that is hidden."""
        return self._live.global_state()

    def snapshot(self, index: int) -> dict[str, Any]:
        """One game's position as plain JSON data, hidden parts included."""
        return self._live.snapshot(index)

    def render(self, index: int = 0) -> Any:
        """One game as `render_mode` has it."""
        return self._live.render(index)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._live.renderer.close()
