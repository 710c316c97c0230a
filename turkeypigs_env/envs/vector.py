"""Gymnasium's vector interface, with all games in one array."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from turkeypigs_env.envs import common
from turkeypigs_env.envs.learner_games import LearnerGames, ManyLearners, Moved
from turkeypigs_env.envs.rendering import RENDER_FPS, RENDER_MODES
from turkeypigs_env.games import checks, seeds
from turkeypigs_env.games.compiled import Array

_MODES: dict[str, AutoresetMode] = {
    name: mode for mode in AutoresetMode for name in (mode.value, mode.name.lower())
}


def _with_flags(values: Mapping[str, Any], present: Array) -> dict[str, Any]:
    """Gymnasium pairs each key with one that says which games have it."""
    return {**values, **{f"_{key}": present.copy() for key in values}}


class GameVectorEnv(ManyLearners, VectorEnv[Array, Array, Array]):
    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = _MODES[checks.one_of(autoreset_mode, "autoreset_mode", _MODES)]
        self.autoreset_mode = autoreset_mode
        self.metadata = {**self.metadata, "autoreset_mode": autoreset_mode}
        self._engine = engine = LearnerGames(game, num_envs, ("autoreset_mode",), **keywords)
        self.setup, self.num_envs = engine.setup, engine.count
        self.render_mode = engine.renderer.mode
        self.single_observation_space = common.observation_box(engine.game)
        self.single_action_space = spaces.Discrete(engine.game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(0, np.int64)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        position, present = common.position_in(options), np.ones(self.num_envs, bool)
        if options and "reset_mask" in options:
            present = np.asarray(options["reset_mask"])
            if present.shape != (self.num_envs,) or present.dtype != bool:
                raise ValueError(f"reset_mask must be {self.num_envs} booleans")
            self._engine.check_started()
        streams = None if seed is None else seeds.batch_streams(seed, self.num_envs)
        self._engine.reset(streams, [position] * present.sum(), present.nonzero()[0])
        super().reset(seed=int(seed) if checks.is_integer(seed) else None)
        self._ended = self._ended[~present[self._ended]]
        return self._look(np.zeros(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if len(self._ended) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise RuntimeError(
                f"game {self._ended[0]} is over; reset it with the option reset_mask"
            )
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        moved = self._engine.step(actions, self._ended, restart_after=same_step)
        observations, infos = self._look(moved.illegal)
        self._ended = moved.ended[:0] if same_step else moved.ended
        if len(moved.ended):
            infos |= self._endings(moved, same_step)
        return observations, moved.rewards, moved.terminated, moved.truncated, infos

    def _look(self, illegal: Array) -> tuple[Array, dict[str, Any]]:
        engine = self._engine
        observations, masks = engine.look()
        values = {
            "action_mask": masks,
            "seat": engine.seats.copy(),
            "opponents": engine.opponents.copy(),
            "illegal_action": illegal,
        }
        return observations, _with_flags(values, np.ones(self.num_envs, bool))

    def _endings(self, moved: Moved, same_step: bool) -> dict[str, Any]:
        def by_game(values: Array) -> Array:
            blank = None if values.dtype == object else 0
            spread = np.full((self.num_envs, *values.shape[1:]), blank, values.dtype)
            spread[moved.ended] = values
            return spread

        done = moved.terminated | moved.truncated
        final = {"score": by_game(moved.scores.astype(np.int64)), "won": by_game(moved.won)}
        if not same_step:
            return _with_flags(final, done)
        final |= {
            "action_mask": by_game(moved.masks),
            "seat": by_game(moved.seats),
            "opponents": by_game(moved.opponents),
            "illegal_action": moved.illegal & done,
        }
        last = {
            "final_obs": by_game(np.fromiter(moved.observations, object, len(moved.ended))),
            "final_info": _with_flags(final, done),
        }
        return _with_flags(last, done) | {"illegal_action": moved.illegal & ~done}

    def render(self) -> Any:
        engine = self._engine
        if self.render_mode in (None, "human"):
            return engine.renderer.render(engine.games[0])
        return tuple(engine.renderer.render(g) for g in engine.games)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_engine"):
            self._engine.renderer.close()
