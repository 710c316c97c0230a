"""What the callbacks share: finding the game behind a model, and acting now and then."""

from abc import abstractmethod
from typing import Any

import gymnasium
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support import checks


def setup_of(env: Any, asker: str) -> Setup:
    """Through any wrappers."""
    setup = None
    if isinstance(env, VecEnv) and env.has_attr("setup"):
        setup = env.get_attr("setup", 0)[0]
    elif isinstance(env, gymnasium.Env) and env.has_wrapper_attr("setup"):
        setup = env.get_wrapper_attr("setup")
    if not isinstance(setup, Setup):
        raise ValueError(
            f"{asker} needs an environment from make_sb3_vec_env, or our Gymnasium environment, "
            f"not {checks.shown(env)}"
        )
    return setup


class PeriodicCallback(BaseCallback):
    """Acts between rollouts, when the model has learnt from all its steps, and at the end."""

    _LONGEST_WAIT: int  # By default...
    _LEAST_TIMES: int  # ...but a short run gets this many turns.

    def __init__(self, every: int | None, verbose: int) -> None:
        super().__init__(verbose)
        self.every = None if every is None else checks.integer(every, "every", 1)

    def _on_training_start(self) -> None:
        self._setup = setup_of(self.training_env, type(self).__name__)
        to_go = self.locals["total_timesteps"] - self.model.num_timesteps
        self._wait = self.every or max(min(self._LONGEST_WAIT, to_go // self._LEAST_TIMES), 1)
        self._acted_at: int | None = None

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if self._acted_at is None or steps // self._wait > self._acted_at // self._wait:
            self._acted_at = steps
            self._act()

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        if self._acted_at != self.model.num_timesteps:
            self._act()

    @abstractmethod
    def _act(self) -> None: ...
