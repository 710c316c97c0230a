"""Stable-Baselines3's vector interface, with all games in one array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from turkeypigs_env.envs import common
from turkeypigs_env.envs.learner_games import LearnerGames, ManyLearners
from turkeypigs_env.envs.rendering import RENDER_FPS, RENDER_MODES, draw
from turkeypigs_env.games import checks, seeds
from turkeypigs_env.games.compiled import Array

MAX_PICTURES = 16  # `render` tiles the first games only.


def _as_at_reset(info: dict[str, Any]) -> dict[str, Any]:
    del info["TimeLimit.truncated"]
    return info


class GameVecEnv(ManyLearners, VecEnv):
    def __init__(self, game: str, num_envs: int = 1024, seed: Any = None, **keywords: Any) -> None:
        self._engine = engine = LearnerGames(game, num_envs, ("num_envs", "seed"), **keywords)
        self.setup, self.render_mode = engine.setup, engine.renderer.mode
        actions = spaces.Discrete(engine.game.num_actions)
        super().__init__(engine.count, common.observation_box(engine.game), actions)
        self.metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}
        self._next_streams = None if seed is None else seeds.batch_streams(seed, self.num_envs)
        self._next_positions: list[Any] | None = None

    def seed(self, seed: Any = None) -> Sequence[int | None]:
        """Takes effect at the next reset. Unlike SB3's seed + index, neighbours share no games."""
        if seed is None or checks.is_integer(seed):
            seed = seeds.expand(seeds.check_seed(seed), self.num_envs).tolist()
        self._next_streams = seeds.batch_streams(seed, self.num_envs)
        return list(seed)

    def set_options(self, options: Any = None) -> None:
        """One mapping for all games, or a list of them, for the next reset."""
        each = options if isinstance(options, list) else [options] * self.num_envs
        self._next_positions = [
            common.position_in(one) for one in checks.items(each, "options", self.num_envs)
        ]

    def reset(self) -> Array:
        positions, self._next_positions = self._next_positions, None
        self._engine.reset(self._next_streams, positions)
        self._next_streams = None
        observations, infos = self._look()
        self.reset_infos = list(map(_as_at_reset, infos))
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        moved = self._engine.step(self._actions, restart_after=True)
        observations, infos = self._look()
        for row, index in enumerate(moved.ended.tolist()):
            self.reset_infos[index] = _as_at_reset(infos[index])
            infos[index] = {
                "action_mask": moved.masks[row],
                "seat": int(moved.seats[row]),
                "opponents": moved.opponents[row],
                "illegal_action": False,
                "TimeLimit.truncated": bool(moved.truncated[index]),
                "score": int(moved.scores[row]),
                "won": bool(moved.won[row]),
                "terminal_observation": moved.observations[row],
            }
        for index in moved.illegal.nonzero()[0]:
            infos[index]["illegal_action"] = True
        dones = moved.terminated | moved.truncated
        return observations, moved.rewards.astype(np.float32), dones, infos

    def _look(self) -> tuple[Array, list[dict[str, Any]]]:
        engine = self._engine
        observations, masks = engine.look()
        each = zip(masks, engine.seats.tolist(), engine.opponents.tolist(), strict=True)
        return observations, [
            {
                "action_mask": mask,
                "seat": seat,
                "opponents": opponents,
                "illegal_action": False,
                "TimeLimit.truncated": False,
            }
            for mask, seat, opponents in each
        ]

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        chosen = slice(None) if indices is None else list(self._get_indices(indices))
        if method_name in ("action_masks", "state"):
            return getattr(self, method_name)()[chosen]  # An array serves as the list of its rows.
        if method_name == "snapshot":
            return [self.setup.snapshot(g) for g in self._engine.games[chosen]]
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
        raise AttributeError(f"the games have no attributes of their own to set, so no {attr_name}")

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return [draw(self.setup.game, g) for g in self._engine.games[:MAX_PICTURES]]

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode in ("ansi", "human"):
            return self._engine.renderer.render(self._engine.games[0])
        return super().render(mode)

    def close(self) -> None:
        self._engine.renderer.close()
