"""Stable-Baselines3's vector interface, with all games in one array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from turkeypigs_env.envs.infos import as_dicts
from turkeypigs_env.envs.learner_games import LearnerEnv, LearnerGames, Transition
from turkeypigs_env.envs.live_games import position_in
from turkeypigs_env.envs.rendering import METADATA, draw
from turkeypigs_env.games import seeds
from turkeypigs_env.games.seeds import BatchSeed
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks

MAX_PICTURES = 16  # `render` tiles the first games only.
_TRUNCATED = "TimeLimit.truncated"


def _final_infos(step: Transition, returns: Array) -> list[dict[str, Any]]:
    own = {_TRUNCATED: step.truncated[step.ended], "terminal_observation": step.final_observations}
    infos = as_dicts(step.final_infos | own)
    totals = zip(infos, returns.tolist(), step.final_lengths.tolist(), strict=True)
    for info, earned, length in totals:
        info["episode"] = {"r": earned, "l": length}  # What SB3's logger looks for.
    return infos


class GameVecEnv(LearnerEnv, VecEnv):
    """The `VecEnv` that `make_sb3_vec_env` returns."""

    def __init__(self, live: LearnerGames, seed: BatchSeed) -> None:
        self.setup, self._live = live.setup, live
        super().__init__(live.count, live.observation_space(), live.action_space())
        self.metadata = METADATA.copy()
        live.next_streams = seeds.seeded_streams(seed, self.num_envs)
        self._next_positions: list[Any] | None = None
        self._returns = np.zeros(self.num_envs)

    def seed(self, seed: Any = None) -> Sequence[int | None]:
        """Seed the next reset. Unlike with SB3's seed + index, adjacent seeds share no games."""
        if seed is None or checks.is_integer(seed):
            seed = seeds.expand(seeds.check_seed(seed), self.num_envs).tolist()
        self._live.next_streams = seeds.seeded_streams(seed, self.num_envs)
        return list(seed)

    def set_options(self, options: Any = None) -> None:
        """Set the next reset's options: one mapping for all games, or a list with one for each."""
        each = options if isinstance(options, list) else [options] * self.num_envs
        self._next_positions = [
            position_in(one) for one in checks.items(each, "options", self.num_envs)
        ]

    def reset(self) -> Array:
        positions, self._next_positions = self._next_positions, None
        with self._live.lock:
            self._live.reset(None, positions)
            observations, infos = self._live.observe()
        self._returns[:] = 0
        self.reset_infos = as_dicts(infos)
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        with self._live.lock:
            step = self._live.step(self._actions, restart_after=True)
        infos = as_dicts(step.infos | {_TRUNCATED: step.truncated})
        self._returns += step.rewards
        finals = _final_infos(step, self._returns[step.ended])
        self._returns[step.ended] = 0
        for index, final in zip(step.ended.tolist(), finals, strict=True):
            self.reset_infos[index], infos[index] = infos[index], final
            del self.reset_infos[index][_TRUNCATED]
        dones = step.terminated | step.truncated
        return step.observations, step.rewards.astype(np.float32), dones, infos

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        chosen = slice(None) if indices is None else list(self._get_indices(indices))
        if method_name in ("action_masks", "state"):
            return getattr(self, method_name)()[chosen]  # An array serves as the list of its rows.
        if method_name == "snapshot":
            return [self._live.snapshot(index) for index in self._live.all[chosen]]
        if method_name == "set_opponents" and indices is None:
            self.set_opponents(*args, **kwargs)
            return [None] * self.num_envs
        raise AttributeError(
            f"cannot call {method_name!r} here; env_method takes action_masks, state, snapshot "
            "and, for all games at once, set_opponents"
        )

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name != "render_mode" or indices is not None:
            raise AttributeError(
                f"cannot set {attr_name}; set_attr takes render_mode, for all games"
            )
        self.render_mode = value

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        with self._live.lock:
            return [draw(self.setup.game, g) for g in self._live.games[:MAX_PICTURES]]

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode != "rgb_array":
            return self._live.render()
        return super().render(mode)
