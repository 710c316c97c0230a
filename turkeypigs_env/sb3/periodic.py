"""What the callbacks share: finding the game behind a model, and acting now and then."""

from abc import abstractmethod
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.sb3 import altered_observations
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
    """Acts between rollouts, when the model has learnt from all its steps, and at the end.

    As the child of another callback, it acts whenever that one calls it.
    """

    _LONGEST_WAIT: int  # By default...
    _LEAST_TIMES: int  # ...but a short run gets this many turns.

    def __init__(self, every: int | None, verbose: int) -> None:
        super().__init__(verbose)
        self.every = None if every is None else checks.integer(every, "every", 1)

    def _init_callback(self) -> None:
        """SB3 calls this in each `learn`, and unlike `_on_training_start` for every child too."""
        self._setup = setup_of(self.training_env, type(self).__name__)
        to_go = self.model._total_timesteps - self.model.num_timesteps
        self._wait = self.every or max(min(self._LONGEST_WAIT, to_go // self._LEAST_TIMES), 1)
        self._acted_at: int | None = None
        self._is_checked = self._acted_before = False

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if self._acted_at is None or steps // self._wait > self._acted_at // self._wait:
            self._acted_at, self._is_checked = steps, False
            self._take_turn()

    def _on_step(self) -> bool:
        if not self._is_checked and "new_obs" in self.locals:
            self._check_observations(self.locals["new_obs"])
        if self.parent is not None:
            self._take_turn()
        return True

    def _check_observations(self, seen: Any) -> None:
        """The model must learn from what the games show, as that is what its snapshots get."""
        if (normalizer := self.model.get_vec_normalize_env()) is not None:
            seen = normalizer.get_original_obs()
        seen = seen["observation"] if isinstance(seen, dict) else seen
        shown = self.training_env.get_attr("last_observations", 0)[0]
        if seen.shape[1:] != shown.shape[1:] or not np.allclose(seen[: len(shown)], shown):
            raise altered_observations("the model")
        self._is_checked = True

    def _on_training_end(self) -> None:
        if self._acted_at != self.model.num_timesteps:
            self._take_turn()

    def _take_turn(self) -> None:
        self._act()
        self._acted_before = True  # In this call of `learn`.

    @abstractmethod
    def _act(self) -> None: ...
