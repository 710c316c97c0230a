"""Gymnasium's vector interface, with all games in one array."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from turkeypigs_env.envs.infos import as_vector_infos
from turkeypigs_env.envs.learner_games import LearnerEnv, LearnerGames, Transition
from turkeypigs_env.envs.live_games import check_limit, position_in
from turkeypigs_env.envs.rendering import METADATA
from turkeypigs_env.games import seeds
from turkeypigs_env.games.observation_function import ModeOrFunction
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.seeds import BatchSeed
from turkeypigs_env.games.setup import DEFAULT_PLAYERS
from turkeypigs_env.games.starts import StartPositions, setup_and_starts
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import Pool
from turkeypigs_env.support import checks

_MODES: dict[str, AutoresetMode] = {
    name: mode for mode in AutoresetMode for name in (mode.value, mode.name.lower())
}


class GameVectorEnv(LearnerEnv, VectorEnv[Array, Array, Array]):
    """Many games in Gymnasium's vector interface, which `gymnasium.make_vec(id, ...)` gives.

    Observations are games x size, and infos hold an array for each key of `GameEnv`. `reset`
    takes one seed or a list, and the options `"position"` and `"reset_mask"`.

    Args:
        num_envs: How many games are played side by side.
        autoreset_mode: `"next_step"`, `"same_step"` or `"disabled"`, or Gymnasium's enum.
        max_episode_steps: Truncate an episode after this many of the learner's decisions.
        game, num_players, start_positions, opponents, table, seat, threads: As in `GameEnv`.
        observation, reward, on_illegal, render_mode, options: As in `GameAECEnv`.

    Examples:
        >>> envs = gymnasium.make_vec("turkeypigs/ThreeLittlePigs-v0", num_envs=64)
        >>> observations, infos = envs.reset(seed=0)
        >>> observations.shape, infos["action_mask"].shape
        ((64, 342), (64, 71))
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    close = VectorEnv.close  # It sets `closed`, and calls `close_extras`.

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        num_players: int | Sequence[int] = DEFAULT_PLAYERS,
        start_positions: StartPositions = None,
        opponents: Pool | None = None,
        table: Sequence[Pool] | None = None,
        seat: int | None = None,
        threads: int = 1,
        observation: ModeOrFunction = "flat",
        reward: str = "win",
        on_illegal: str = "random",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = _MODES[checks.one_of(autoreset_mode, "autoreset_mode", _MODES)]
        self.autoreset_mode = autoreset_mode
        self.metadata = {**self.metadata, "autoreset_mode": autoreset_mode}
        self.setup, starts = setup_and_starts(
            GameVectorEnv, game, num_players, start_positions, options, reward, observation
        )
        self._live = live = LearnerGames(
            self.setup, starts, num_envs, opponents, table, seat, threads, on_illegal, render_mode
        )
        live.max_episode_steps = check_limit(max_episode_steps, "max_episode_steps")
        self.num_envs = live.count
        self.single_observation_space = live.observation_space()
        self.single_action_space = live.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(0, np.int64)

    def reset(
        self, *, seed: BatchSeed = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        position, present = position_in(options), np.ones(self.num_envs, bool)
        if options and "reset_mask" in options:
            present = np.asarray(options["reset_mask"])
            if present.shape != (self.num_envs,) or present.dtype != bool:
                raise ValueError(f"reset_mask must be {self.num_envs} booleans")
            self._live.check_started()
        with self._live.lock:
            streams = seeds.seeded_streams(seed, self.num_envs)
            self._live.reset(streams, [position] * present.sum(), present.nonzero()[0])
            super().reset(seed=seeds.check_seed(seed) if checks.is_integer(seed) else None)
            self._ended = self._ended[~present[self._ended]]
            observations, infos = self._live.observe()
        return observations, as_vector_infos(infos, present)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        with self._live.lock:
            if len(self._ended) and self.autoreset_mode is AutoresetMode.DISABLED:
                raise RuntimeError(
                    f"game {self._ended[0]} is over; reset it with the option reset_mask"
                )
            step = self._live.step(actions, self._ended, restart_after=same_step)
            self._ended = step.ended[:0] if same_step else step.ended
        infos = as_vector_infos(step.infos, np.ones(self.num_envs, bool))
        if len(step.ended):
            infos |= _final_infos(step, same_step)
        return step.observations, step.rewards, step.terminated, step.truncated, infos

    def render(self) -> Any:
        if self.render_mode in (None, "human"):
            return self._live.render()
        return tuple(map(self._live.render, range(self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_live"):
            self._live.renderer.close()


def _final_infos(step: Transition, same_step: bool) -> dict[str, Any]:
    done, is_over = step.terminated | step.truncated, step.endings != PLAYING
    over = is_over[step.ended]
    keys = [key for key in step.final_infos if key not in step.infos and over.any()]
    results = as_vector_infos({key: step.final_infos[key][over] for key in keys}, is_over)
    if not same_step:  # Nothing has restarted yet, so `step.infos` describes the ended games.
        return results
    infos = as_vector_infos({key: step.final_infos[key] for key in step.infos}, done) | results
    observations = np.fromiter(step.final_observations, object, len(step.ended))
    return as_vector_infos({"final_obs": observations, "final_info": infos}, done)
