"""Reading a model's environment through its wrappers."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.sb3 import altered_observations
from turkeypigs_env.support import checks


def setup_of(env: Any, asker: str) -> Setup:
    """Return the environment's `Setup`, through any wrappers. The error message names `asker`."""
    setup = None
    if isinstance(env, VecEnv) and env.has_attr("setup") and env.has_attr("set_opponents"):
        setup = env.get_attr("setup", 0)[0]
    elif isinstance(env, gymnasium.Env) and env.has_wrapper_attr("setup"):
        setup = env.get_wrapper_attr("setup")
    if not isinstance(setup, Setup):
        raise ValueError(
            f"{asker} needs an environment from make_sb3_vec_env, or our Gymnasium environment, "
            f"not {checks.shown(env)}"
        )
    return setup


def check_unaltered(model: BaseAlgorithm, env: VecEnv, seen: Any) -> None:
    """Raise if a wrapper, other than `VecNormalize`, has changed these latest observations."""
    if (normalizer := model.get_vec_normalize_env()) is not None:
        seen = normalizer.get_original_obs()
    if isinstance(seen, Mapping) and seen.keys() == {"observation", "action_mask"}:
        seen = seen["observation"]
    shown = env.get_attr("last_observations", 0)[0]
    if np.shape(seen)[1:] != shown.shape[1:] or not np.allclose(seen[: len(shown)], shown):
        raise altered_observations("the model")
