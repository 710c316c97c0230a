"""Tuned keywords for MaskablePPO."""

from typing import Any

import gymnasium
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from turkeypigs_env.games.encoder import MOVES
from turkeypigs_env.sb3.periodic import setup_of

_ROLLOUT, _MINIBATCHES, _LEAST_STEPS = 32_768, 16, 16
_BY_GAME = {
    "happy_turkey_day": {"gae_lambda": 0.6, "ent_coef": 0.005},
    "three_little_pigs": {"gae_lambda": 0.5, "ent_coef": 0.001},
}


def ppo_settings(env: VecEnv | gymnasium.Env[Any, Any]) -> dict[str, Any]:
    """Give tuned keywords for `MaskablePPO`, with `MovePolicy` or `"MlpPolicy"`.

    The learning rate falls over each call of `learn`, so ask for all steps in one call.

    Args:
        env: From `make_sb3_vec_env`, or our Gymnasium environment, under any wrappers.

    Returns:
        A new dict, for the environment's game, mode and number of games. It has no `seed`.

    Examples:
        >>> env = make_sb3_vec_env("happy_turkey_day", num_envs=1024, observation="moves")
        >>> settings = ppo_settings(env) | {"ent_coef": 0.1}
        >>> settings["n_steps"], settings["gamma"]
        (32, 1.0)
    """
    setup, games = setup_of(env, "ppo_settings"), getattr(env, "num_envs", 1)
    # A multiple of the number of minibatches, so that they come out even.
    n_steps = max(round(_ROLLOUT / games / _MINIBATCHES) * _MINIBATCHES, _LEAST_STEPS)
    width = 64 if setup.encoder.mode == MOVES else 128
    return {
        "n_steps": n_steps,
        "batch_size": n_steps * games // _MINIBATCHES,
        "n_epochs": 1,  # New games are cheap.
        "gamma": 1.0,  # A win is worth the same however late it comes.
        "learning_rate": LinearSchedule(2e-3, 4e-5, 1.0),
        "vf_coef": 2.0,
        **_BY_GAME[setup.game.name],
        "policy_kwargs": {"net_arch": [width, width], "activation_fn": nn.ReLU},
    }
