"""An SB3 model as the student of `imitate`: its networks, its normalisation and its settings."""

from typing import Any

import numpy as np
import torch
from gymnasium import ActionWrapper, spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.utils import LinearSchedule, configure_logger
from torch import Tensor

from turkeypigs_env.jit import Array
from turkeypigs_env.policies.normalization import CARRIED_STATISTICS
from turkeypigs_env.policies.sb3 import as_inputs, logits_of
from turkeypigs_env.sb3.environments import check_unaltered, setup_of, starts_of
from turkeypigs_env.sb3.move_policy import MovePolicy
from turkeypigs_env.support import checks

# These turn DQN's Q-values into logits, so that the gaps between them suit the size of the returns.
_Q_GAIN, _Q_GAIN_FOR_POINTS = 20.0, 1.0
# A gradient from rewards is mostly noise, and larger minibatches average more of that out.
_SAFE_RATE_PER_SAMPLE, _SAFE_RATE = 5e-8, 1e-5


class Student:
    def __init__(self, model: Any) -> None:
        """Check the model and its environment. If that fails, the model is left as it was."""
        if not isinstance(model, MaskablePPO | PPO | A2C | DQN):
            raise ValueError(
                f"imitate teaches a MaskablePPO, PPO, A2C or DQN model, not {checks.shown(model)}"
            )
        if model.env is None:
            raise ValueError("the model has no environment; give it one in `load` or `set_env`")
        self.model: Any = model
        self.setup, self.starts = setup_of(model.env, "imitate"), starts_of(model.env)
        actions = spaces.Discrete(self.setup.game.num_actions)
        if model.action_space != actions or any(model.env.env_is_wrapped(ActionWrapper)):
            raise ValueError("imitate needs the game's own actions, but a wrapper changes them")
        own = self.setup.keywords, self.setup.reward
        setups, starts = model.env.get_attr("setup"), set(model.env.get_attr("starts"))
        all_start_alike = len({each and each.identity() for each in starts}) == 1
        if not all_start_alike or any((other.keywords, other.reward) != own for other in setups):
            raise ValueError(
                "imitate needs the same rules, player counts, start positions and reward in all of "
                "the model's games"
            )
        self.has_masks, self._is_dqn = isinstance(model, MaskablePPO), isinstance(model, DQN)
        self.network: Any = self.model.policy.q_net if self._is_dqn else self.model.policy
        self._normalizer = model.get_vec_normalize_env()
        self._returns: Any = 0.0
        is_scaled = self.setup.reward == "win" or getattr(self._normalizer, "norm_reward", False)
        self._q_gain = _Q_GAIN if is_scaled else _Q_GAIN_FOR_POINTS

    def start(self) -> None:
        """Reset the model's environment and set up its logger, as `learn` does."""
        model = self.model
        check_unaltered(model, model.env, seen := model.env.reset())
        # These are saved with the model, and tell the arena which observations it was trained on.
        model._last_obs, model._last_episode_starts = seen, np.ones(model.n_envs, bool)
        model._last_original_obs = self._normalizer and self._normalizer.get_original_obs()
        if not model._custom_logger:
            model._logger = configure_logger(model.verbose, model.tensorboard_log, "imitate")

    def outputs(self, observations: Array, masks: Array) -> tuple[Tensor, Tensor]:
        """Return the logits of all actions, legal or not, and the critic's values."""
        policy = self.model.policy
        inputs = as_inputs(policy, observations, masks, self._normalizer)
        if self._is_dqn:
            q_values = policy.q_net(inputs)
            legal = torch.as_tensor(masks, device=q_values.device) != 0
            return self._q_gain * q_values, q_values.where(legal, -torch.inf).amax(1)
        if type(policy) is MovePolicy and policy.share_features_extractor:  # One pass gives both.
            logits, values = policy.mlp_extractor(policy.extract_features(inputs))
            return logits, values[:, 0]
        return logits_of(policy.get_distribution(inputs)), policy.predict_values(inputs)[:, 0]

    def update_statistics(
        self, observations: Array, masks: Array, rewards: Array, dones: Array
    ) -> None:
        """Update any `VecNormalize` as if these games had passed through it."""
        normalizer: Any = self._normalizer
        if normalizer is None or not normalizer.training:
            return
        if normalizer.norm_obs and isinstance(normalizer.obs_rms, dict):
            for key, moments in normalizer.obs_rms.items():
                moments.update(masks if key == "action_mask" else observations)
        elif normalizer.norm_obs:
            normalizer.obs_rms.update(observations)
        self._returns = normalizer.gamma * self._returns + rewards
        normalizer.ret_rms.update(self._returns)
        self._returns[dones] = 0

    def as_rewards(self, returns: Array) -> Array:
        """Put returns on the scale of the rewards that `learn` will see."""
        return returns if self._normalizer is None else self._normalizer.normalize_reward(returns)

    def finish(self, lower_learning_rate: bool) -> None:
        """Prepare the model for `learn`, whose settings were meant for a blank network."""
        model = self.model
        model.policy.optimizer.state.clear()  # Its moments belong to the weights of before.
        vars(model).pop(CARRIED_STATISTICS, None)  # So do the statistics in a snapshot's file.
        model.policy.zero_grad()
        model.policy.set_training_mode(False)
        if self._is_dqn:
            model.q_net_target.load_state_dict(model.q_net.state_dict())
            rate = model.exploration_rate = model.exploration_final_eps
            model.exploration_initial_eps = rate
            model.exploration_schedule = LinearSchedule(rate, rate, 1.0)
        minibatch = model.n_steps * model.n_envs if isinstance(model, A2C) else model.batch_size
        safe_rate = min(_SAFE_RATE_PER_SAMPLE * minibatch, _SAFE_RATE)
        if lower_learning_rate and max(map(model.lr_schedule, (1.0, 0.5, 0.0))) > safe_rate:
            model.learning_rate = safe_rate
            model._setup_lr_schedule()
