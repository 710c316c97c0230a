"""MaskablePPO's update, applied to the network of `players.network`."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from turkeypigs_env.games.game import Game
from turkeypigs_env.players import get_players
from turkeypigs_env.players.network import UNWEIGHED, forward, layer_sizes
from turkeypigs_env.selfplay.recipe import Hyperparameters
from turkeypigs_env.selfplay.rollouts import Rollout
from turkeypigs_env.support.compiled import Array

_OUTPUT_LAYERS = ("choice", "goals", "trust", "value")
_FINAL_RATE = 0.05
_ILLEGAL = -1e4
_ROWS_PADDED_TO = 64  # torch builds a new bfloat16 kernel for each shape that it meets.
# It keeps 1,024 of those, of about 1 MB each, and minibatches come in ever new sizes.
_KERNELS_KEPT = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "128"}


def hidden_type() -> torch.dtype:
    """bfloat16 multiplies four times as fast on a CPU that has it, and far slower elsewhere."""
    abilities: Any = getattr(torch.cpu, "get_capabilities", dict)()  # Older versions do not tell.
    return torch.bfloat16 if abilities.get("avx512_bf16") else torch.float32


class TorchNetwork(torch.nn.ModuleDict):
    """Has just the parts of an SB3 policy that MaskablePPO.train calls."""

    def __init__(self, game: Game, width: int) -> None:
        super().__init__({n: torch.nn.Linear(*io) for n, io in layer_sizes(game, width).items()})
        self.game, self.features = game, get_players(game).features
        self.hidden_type = hidden_type()
        self.odds = torch.from_numpy(self.features.odds())
        for name, layer in self.named_children():
            torch.nn.init.orthogonal_(
                layer.get_parameter("weight"), 0.01 if name in _OUTPUT_LAYERS else 0.8
            )
            torch.nn.init.zeros_(layer.get_parameter("bias"))
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-6, fused=True)

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)

    def _layer(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        kind = torch.float32 if name in _OUTPUT_LAYERS else self.hidden_type
        weight, bias = (parameter.to(kind) for parameter in self[name].parameters())
        return torch.nn.functional.linear(inputs.to(kind).contiguous(), weight, bias)

    def logits_and_values(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        summary, moves, actions, advice, odds_row = self.features.unpack(rows)
        slots, goals, trust, values = forward(self._layer, torch.relu, summary, moves)
        logits = torch.full((len(rows), self.game.num_actions), UNWEIGHED)
        if self.odds.numel():
            odds = self.odds.index_select(0, odds_row.long())
            logits[:, : odds.shape[1]] = (goals[:, None] @ odds.mT)[:, 0]
        logits = logits.scatter(1, actions.long() % self.game.num_actions, slots)
        return logits + trust * advice, values

    def run(self, rows: Array) -> tuple[Array, Array]:
        """Like `players.network.run_network`, rounding just as the update will."""
        padded = np.zeros((len(rows) + -len(rows) % _ROWS_PADDED_TO, rows.shape[1]), np.float32)
        padded[: len(rows)] = rows
        with torch.inference_mode():
            logits, values = self.logits_and_values(torch.from_numpy(padded))
        return logits.numpy()[: len(rows)], values.numpy()[: len(rows)]

    def evaluate_actions(
        self, rows: torch.Tensor, actions: torch.Tensor, action_masks: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        logits, values = self.logits_and_values(rows)
        log_chances = (logits + action_masks).log_softmax(1)
        entropy = -(log_chances.softmax(1) * log_chances).sum(1)
        return values, log_chances.gather(1, actions[:, None])[:, 0], entropy


class _Minibatches:
    """A rollout, in the role of SB3's buffer."""

    def __init__(self, rollout: Rollout, random: np.random.Generator) -> None:
        self._rollout, self._random = rollout, random
        self.values, self.returns = rollout.values, rollout.values + rollout.advantages

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        rollout = self._rollout
        order = self._random.permutation(rollout.usable)
        for rows in np.array_split(order, max(round(len(order) / batch_size), 1)):
            yield MaskableRolloutBufferSamples(
                observations=torch.from_numpy(rollout.features[rows]),
                actions=torch.from_numpy(rollout.actions[rows]),
                old_values=torch.from_numpy(self.values[rows]),
                old_log_prob=torch.from_numpy(rollout.log_chances[rows]),
                advantages=torch.from_numpy(rollout.advantages[rows]),
                returns=torch.from_numpy(self.returns[rows]),
                action_masks=torch.from_numpy((1 - rollout.masks[rows]) * np.float32(_ILLEGAL)),
            )


class Learner:
    def __init__(self, game: Game, settings: Hyperparameters, seed: int) -> None:
        self._settings = settings
        for variable, kept in _KERNELS_KEPT.items():  # Read when torch builds the first.
            os.environ.setdefault(variable, kept)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = TorchNetwork(game, settings.width)
        # SB3's own collection would put all seats in one trajectory, so only its update is used.
        ppo = MaskablePPO(
            "MlpPolicy",
            env=None,  # type: ignore[arg-type]
            batch_size=settings.batch_size,
            n_epochs=settings.n_epochs,
            vf_coef=settings.vf_coef,
            device="cpu",
            _init_setup_model=False,
        )
        self._ppo = cast(Any, ppo)
        self._ppo.policy, self._ppo.action_space = self.network, None
        self._ppo.clip_range = FloatSchedule(settings.clip_range)

    @property
    def weights(self) -> dict[str, Array]:
        """Views, which follow the training."""
        return {name: value.detach().numpy() for name, value in self.network.named_parameters()}

    def frozen_weights(self) -> dict[str, Array]:
        return {name: array.copy() for name, array in self.weights.items()}

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def optimizer_arrays(self) -> dict[str, Array]:
        state = self.network.optimizer.state_dict()["state"]
        return {f"{i}.{key}": value.numpy() for i in state for key, value in state[i].items()}

    def load_optimizer(self, arrays: Mapping[str, Array]) -> None:
        saved = self.network.optimizer.state_dict()
        for name, array in arrays.items():
            index, key = name.split(".")
            saved["state"].setdefault(int(index), {})[key] = torch.tensor(array)
        self.network.optimizer.load_state_dict(saved)

    def update(
        self, rollout: Rollout, progress: float, random: np.random.Generator
    ) -> dict[str, float]:
        """Learn from a rollout, `progress` of the way through the run. Return SB3's statistics."""
        settings, ppo = self._settings, self._ppo
        ppo.lr_schedule = FloatSchedule(settings.learning_rate * max(1 - progress, _FINAL_RATE))
        ppo.ent_coef = settings.ent_coef + progress * (settings.final_ent_coef - settings.ent_coef)
        ppo.rollout_buffer = _Minibatches(rollout, random)
        ppo.set_logger(Logger(None, []))
        ppo.train()
        return {key: float(value) for key, value in ppo.logger.name_to_value.items()}
