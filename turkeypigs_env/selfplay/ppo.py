"""The network of `players.policy_net` in torch, and the PPO update that trains it."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from turkeypigs_env.games.game import Game
from turkeypigs_env.jit import Array
from turkeypigs_env.players import get_players
from turkeypigs_env.players.policy_net.network import NO_SLOT_LOGIT, forward, layer_sizes
from turkeypigs_env.selfplay.recipe import Hyperparameters
from turkeypigs_env.selfplay.rollouts import Rollout

_OUTPUT_LAYERS = ("choice", "goals", "trust", "value")
_FINAL_RATE = 0.05
_ILLEGAL, _MAX_GRADIENT_NORM = -1e4, 0.5
_ROWS_PADDED_TO = 64  # torch builds a new bfloat16 kernel for each shape that it meets.
# By default torch caches 1,024 such kernels of about 1 MB each, and minibatch sizes keep changing.
_KERNELS_KEPT = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "128"}


def hidden_type() -> torch.dtype:
    """Pick bfloat16 only if the CPU has it: it is four times as fast there, but slow elsewhere."""
    abilities: Any = getattr(torch.cpu, "get_capabilities", dict)()  # Older torch lacks this.
    return torch.bfloat16 if abilities.get("avx512_bf16") else torch.float32


class TorchNetwork(torch.nn.ModuleDict):
    """The network in torch, with its optimiser."""

    def __init__(self, game: Game, width: int) -> None:
        self.features = get_players(game).features
        sizes = layer_sizes(self.features, width)
        super().__init__({name: torch.nn.Linear(*size) for name, size in sizes.items()})
        self.hidden_type = hidden_type()
        self.probs = torch.from_numpy(self.features.probs())
        for name, layer in self.named_children():
            torch.nn.init.orthogonal_(
                layer.get_parameter("weight"), 0.01 if name in _OUTPUT_LAYERS else 0.8
            )
            torch.nn.init.zeros_(layer.get_parameter("bias"))
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-6, fused=True)

    def _layer(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        kind = torch.float32 if name in _OUTPUT_LAYERS else self.hidden_type
        weight, bias = (parameter.to(kind) for parameter in self[name].parameters())
        return torch.nn.functional.linear(inputs.to(kind).contiguous(), weight, bias)

    def logits_and_values(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        summary, moves, actions, advice, probs_row = self.features.unpack(rows)
        slots, goals, trust, values = forward(self._layer, torch.relu, summary, moves)
        logits = torch.full((len(rows), self.features.num_actions), NO_SLOT_LOGIT)
        if self.probs.numel():
            probs = self.probs.index_select(0, probs_row.long())
            logits[:, : probs.shape[1]] = (goals[:, None] @ probs.mT)[:, 0]
        logits = logits.scatter(1, actions.long() % self.features.num_actions, slots)
        return logits + trust * advice, values

    def run(self, rows: Array) -> tuple[Array, Array]:
        """Like `policy_net.network.run_network`, but with the same rounding as the PPO update."""
        padded = np.zeros((len(rows) + -len(rows) % _ROWS_PADDED_TO, rows.shape[1]), np.float32)
        padded[: len(rows)] = rows
        with torch.inference_mode():
            logits, values = self.logits_and_values(torch.from_numpy(padded))
        return logits.numpy()[: len(rows)], values.numpy()[: len(rows)]


class Learner:
    def __init__(self, game: Game, settings: Hyperparameters, seed: int) -> None:
        self._settings = settings
        for variable, kept in _KERNELS_KEPT.items():  # torch reads these at its first kernel.
            os.environ.setdefault(variable, kept)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = TorchNetwork(game, settings.width)

    @property
    def weights(self) -> dict[str, Array]:
        """Views of the parameters, which change as training goes on."""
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
        """Learn from a rollout, `progress` of the way through the run. Return mean statistics."""
        settings, optimizer, logs = self._settings, self.network.optimizer, []
        rate = settings.learning_rate * max(1 - progress, _FINAL_RATE)
        ent_coef = settings.ent_coef + progress * (settings.final_ent_coef - settings.ent_coef)
        optimizer.param_groups[0]["lr"] = rate
        for _ in range(settings.n_epochs):
            order = random.permutation(rollout.usable)
            for rows in np.array_split(order, max(round(len(order) / settings.batch_size), 1)):
                loss, statistics = self._loss(rollout, rows, ent_coef)
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
                optimizer.step()
                logs.append(statistics)
        means = {f"train/{key}": float(np.mean([log[key] for log in logs])) for key in logs[0]}
        explained = 1 - rollout.advantages.var() / (rollout.values + rollout.advantages).var()
        return means | {"train/learning_rate": rate, "train/explained_variance": float(explained)}

    def _loss(
        self, rollout: Rollout, rows: Array, ent_coef: float
    ) -> tuple[torch.Tensor, dict[str, float]]:
        """PPO's clipped loss on these rows, and its statistics under the names that SB3 logs."""
        arrays = rollout.features, rollout.actions, rollout.advantages, rollout.log_probs
        features, actions, advantages, old_log_probs = (torch.from_numpy(a[rows]) for a in arrays)
        returns = torch.from_numpy(rollout.values[rows]) + advantages
        logits, values = self.network.logits_and_values(features)
        masking = torch.from_numpy((1 - rollout.masks[rows]) * np.float32(_ILLEGAL))
        log_probs, clip = (logits + masking).log_softmax(1), self._settings.clip_range

        log_ratio = log_probs.gather(1, actions[:, None])[:, 0] - old_log_probs
        ratio = log_ratio.exp()
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        clipped = advantages * ratio.clamp(1 - clip, 1 + clip)
        policy_loss = -torch.min(advantages * ratio, clipped).mean()
        value_loss = torch.nn.functional.mse_loss(returns, values)
        entropy_loss = (log_probs.softmax(1) * log_probs).sum(1).mean()
        loss = policy_loss + ent_coef * entropy_loss + self._settings.vf_coef * value_loss
        statistics = {
            "loss": loss,
            "policy_gradient_loss": policy_loss,
            "value_loss": value_loss,
            "entropy_loss": entropy_loss,
            "approx_kl": (ratio - 1 - log_ratio).mean(),
            "clip_fraction": ((ratio - 1).abs() > clip).float().mean(),
        }
        return loss, {key: value.item() for key, value in statistics.items()}
