"""Gymnasium's interface: the learner holds one seat, and sees only its own decisions."""

from typing import Any

import gymnasium
import numpy as np

from turkeypigs_env.envs import common
from turkeypigs_env.envs.learner_games import LearnerGames
from turkeypigs_env.envs.rendering import RENDER_FPS, RENDER_MODES
from turkeypigs_env.games import seeds
from turkeypigs_env.games.compiled import Array
from turkeypigs_env.games.replay import Replay


class GameEnv(gymnasium.Env[Array, Any]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, game: str, **keywords: Any) -> None:
        self._engine = engine = LearnerGames(game, 1, (), **keywords)
        self.setup, self.render_mode = engine.setup, engine.renderer.mode
        self.observation_space = common.observation_box(engine.game)
        self.action_space = gymnasium.spaces.Discrete(engine.game.num_actions)
        self.state_space = common.state_box(engine.game)
        engine.tables.keep_log(1, self.setup.max_decisions)
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        seed = seeds.check_seed(seed)
        stream = None if seed is None else seeds.one_stream(seed)
        self._engine.reset(stream, [common.position_in(options)])
        super().reset(seed=seed)
        self._over = False
        return self._look(illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        engine = self._engine
        if self._over:
            raise RuntimeError("the game is over; call reset()")
        moved = engine.step(np.array([engine.referee.one_action(action)]))
        observation, info = self._look(bool(moved.illegal[0]))
        if len(moved.ended):
            self._over = True
            info |= common.final_info(engine.games[0], engine.seats[0])
        terminated, truncated = bool(moved.terminated[0]), bool(moved.truncated[0])
        return observation, float(moved.rewards[0]), terminated, truncated, info

    def _look(self, illegal: bool) -> tuple[Array, dict[str, Any]]:
        engine = self._engine
        observations, masks = engine.look()
        return observations[0], {
            "action_mask": masks[0],
            "seat": int(engine.seats[0]),
            "opponents": engine.opponents[0],
            "illegal_action": illegal,
        }

    def action_masks(self) -> Array:
        return np.asarray(self._engine.action_masks()[0])

    def set_opponents(self, opponents: Any = None, *, table: Any = None) -> None:
        """Change the opponents from the next episode."""
        self._engine.set_opponents(opponents, table)

    def state(self) -> Array:
        return np.asarray(self.setup.look_behind(self._engine.games)[0])

    def snapshot(self) -> dict[str, Any]:
        return self.setup.snapshot(self._engine.games[0])

    def replay(self) -> Replay:
        """The episode so far, with every seat's moves."""
        engine = self._engine
        first = engine.games if engine.first_states is None else engine.first_states
        replay = Replay.starting_at(self.setup, first[0])
        replay.actions = engine.tables.logged_actions(0)
        replay.players = np.roll(["learner", *engine.opponents[0]], engine.seats[0]).tolist()
        return replay

    def render(self) -> Any:
        return self._engine.renderer.render(self._engine.games[0])

    def close(self) -> None:
        self._engine.renderer.close()
