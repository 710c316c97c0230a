"""Tuned keywords for MaskablePPO."""

from typing import Any

import gymnasium
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from turkeypigs_env.games.encoder import MOVES
from turkeypigs_env.sb3.environments import setup_of

_ROLLOUT, _MINIBATCHES, _LEAST_STEPS = 16_384, 16, 16
_LAST_RATE = 0.02  # The final learning rate, as a share of the initial one.
# In the Pigs, the policy's gradient is mostly noise, so the critic must shape the shared layers.
_FOR_MOVES = {
    "happy_turkey_day": {"gae_lambda": 0.6, "ent_coef": 0.005, "vf_coef": 2.0},
    "three_little_pigs": {"gae_lambda": 0.5, "ent_coef": 0.0, "vf_coef": 100.0},
}
_FOR_FLAT = {"gae_lambda": 0.6, "ent_coef": 0.005, "vf_coef": 2.0}
_LAYERS_FOR_MOVES = {"happy_turkey_day": (128, nn.SiLU), "three_little_pigs": (64, nn.ELU)}


def ppo_settings(env: VecEnv | gymnasium.Env[Any, Any]) -> dict[str, Any]:
    """Give tuned keywords for `MaskablePPO`, with `MovePolicy` or `"MlpPolicy"`.

    The learning rate falls to a fiftieth over the steps that the model counts. A second `learn`
    starts again from the top or, with `reset_num_timesteps=False`, from part of the way down. So
    ask for all steps in one call. `imitate` replaces this schedule with a low, constant rate.

    Args:
        env: From `make_sb3_vec_env`, or our Gymnasium environment, under any wrappers.

    Returns:
        A new dict, for the environment's game, mode and number of games. It has no `seed`.

    Examples:
        >>> env = make_sb3_vec_env("happy_turkey_day", num_envs=1024, observation="moves")
        >>> settings = ppo_settings(env) | {"ent_coef": 0.1}
        >>> settings["n_steps"], settings["gamma"]
        (16, 1.0)
    """
    setup, games = setup_of(env, "ppo_settings"), getattr(env, "num_envs", 1)
    # Round to a multiple of the number of minibatches, so that they all have the same size.
    n_steps = max(round(_ROLLOUT / games / _MINIBATCHES) * _MINIBATCHES, _LEAST_STEPS)
    has_moves = setup.encoder.mode == MOVES
    rate = 3e-3 if has_moves else 2e-3
    width, activation = _LAYERS_FOR_MOVES[setup.game.name] if has_moves else (128, nn.ReLU)
    return {
        "n_steps": n_steps,
        "batch_size": n_steps * games // _MINIBATCHES,
        "n_epochs": 1,  # New games are cheap.
        "gamma": 1.0,  # A win is worth the same however late it comes.
        "learning_rate": LinearSchedule(rate, rate * _LAST_RATE, 1.0),
        **(_FOR_MOVES[setup.game.name] if has_moves else _FOR_FLAT),
        "policy_kwargs": {
            "net_arch": [width, width],
            "activation_fn": activation,
            "optimizer_kwargs": {"eps": 1e-6, "fused": True},
        },
    }
