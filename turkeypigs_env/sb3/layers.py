"""The layers that both games' networks share, and their action distribution.

Tensors have their features first and the batch last. All seats, or all moves, then pass through a
layer in one matrix multiplication.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import torch
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
)
from torch import Tensor, nn
from torch.distributions import Categorical

from turkeypigs_env.games.layout import Layout, Part

ROW_WIDTH = 24  # The usual number of hidden units for each seat and each move.
NEVER = -1e8  # The logit of an illegal action, the same as in SB3.


class Dense(nn.Linear):
    def reset_parameters(self) -> None:
        widening = max(self.out_features / self.in_features, 1)
        nn.init.orthogonal_(self.weight, (2 * widening) ** 0.5)  # Keeps the activations' scale.
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        outputs = torch.addmm(self.bias[:, None], self.weight, input.flatten(1))
        return outputs.view(self.out_features, *input.shape[1:])

    def in_context(self, input: Tensor, context: Tensor) -> Tensor:
        """Return `self(input) + context`. The bias goes to the context, which is far smaller."""
        outputs = (self.weight @ input.flatten(1)).view(self.out_features, *input.shape[1:])
        return outputs + (context + self.bias.view(-1, *[1] * (input.ndim - 1)))


def output_layer(inputs: int, outputs: int) -> Dense:
    """Make a layer with small initial weights, so that a new policy tries every move."""
    layer = Dense(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    return layer


def contiguous(tensor: Tensor) -> Tensor:
    """Always copy. With `Tensor.contiguous`, an ONNX export from one row takes only one row."""
    return tensor.clone(memory_format=torch.contiguous_format)


def unflatten(tensor: Tensor, axis: int, sizes: Sequence[int]) -> Tensor:
    """Split an axis. With `torch.unflatten`, an ONNX export takes only its example's batch size."""
    tensor = contiguous(tensor) if torch.onnx.is_in_onnx_export() else tensor
    return tensor.reshape(*tensor.shape[:axis], *sizes, *tensor.shape[axis + 1 :])


def facts(columns: Tensor, layout: Layout, parts: Sequence[Part]) -> Tensor:
    """Return adjacent observation parts of equal shape as one tensor: parts x shape x batch."""
    return unflatten(columns[layout.span(parts)], 0, (len(parts), *parts[0].shape))


class TableReader(nn.Module):
    """Summarises the table. All rivals share weights, so their order and number do not matter."""

    def __init__(
        self,
        board_facts: int,
        seat_facts: int,
        widths: Sequence[int],
        activation: type[nn.Module],
        row: int = ROW_WIDTH,
    ) -> None:
        super().__init__()
        self.seat = nn.Sequential(Dense(seat_facts, row), activation())
        self.trunk, self.width = nn.Sequential(), board_facts + seat_facts + 2 * row
        for width in widths:
            self.trunk.extend([Dense(self.width, width), activation()])
            self.width = width

    def forward(self, table: Tensor, seats: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The summary, each rival's hidden units, and which rivals are in play."""
        # `seat_taken` is compared with the observer's, as VecNormalize turns a constant 1 into 0.
        in_play = (seats[0, 1:] > seats[0, 0] - 0.5).to(seats.dtype)
        rivals = self.seat(contiguous(seats[:, 1:])) * in_play
        pooled = rivals.sum(1) / in_play.sum(0).clamp(min=1), rivals.amax(1)
        return self.trunk(torch.cat([table, seats[:, 0], *pooled])), rivals, in_play


class MoveReader(nn.Module):
    """Computes hidden units for each move of one type, from its features and the table summary."""

    identity: Tensor  # A one-hot code for each move.

    def __init__(
        self,
        facts: int,
        moves: int,
        summary: int,
        activation: type[nn.Module],
        row: int = ROW_WIDTH,
    ) -> None:
        super().__init__()
        self.register_buffer("identity", torch.eye(moves)[:, :, None], persistent=False)
        self.own, self.table = Dense(facts + moves, row), Dense(summary, row)
        self.activation = activation()

    def forward(self, facts: Tensor, summary: Tensor) -> Tensor:
        facts = torch.cat([facts, self.identity.expand(-1, -1, facts.shape[2])])
        hidden: Tensor = self.activation(self.own.in_context(facts, self.table(summary)[:, None]))
        return hidden


class MoveNetwork(nn.Module):
    """Replaces SB3's `MlpExtractor`, but returns the logits and the value, not latent features."""

    def forward_actor(self, observations: Tensor) -> Tensor:
        logits: Tensor = self(observations, with_value=False)[0]
        return logits

    def forward_critic(self, observations: Tensor) -> Tensor:
        value: Tensor = self(observations)[1]
        return value


class LazyDistribution(MaskableCategoricalDistribution):
    """A masked categorical distribution that computes only what is asked of it.

    SB3's own normalises and checks the logits three times, which takes longer than our network.
    """

    def __init__(self, logits: Tensor) -> None:
        self.proba_distribution(logits)

    def proba_distribution(self, action_logits: Tensor) -> Self:
        self.action_dim, self._logits = action_logits.shape[1], action_logits
        self.apply_masking(None)
        return self

    def apply_masking(self, masks: Any) -> None:
        if masks is not None:
            masks = torch.as_tensor(masks, dtype=torch.bool, device=self._logits.device)
            masks = masks.reshape(self._logits.shape)
        self._masks = masks
        self.logits = self._logits if masks is None else self._logits.where(masks, NEVER)
        for stale in ("distribution", "_log_probabilities"):
            vars(self).pop(stale, None)

    @cached_property
    def distribution(self) -> Categorical:  # type: ignore[override]
        if torch.onnx.is_in_onnx_export():  # There, no check may depend on the data.
            return Categorical(logits=self.logits, validate_args=False)
        return MaskableCategorical(logits=self._logits, masks=self._masks)

    @cached_property
    def _log_probabilities(self) -> Tensor:
        return self.logits.log_softmax(1)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._log_probabilities.gather(1, actions.long().view(-1, 1))[:, 0]

    def entropy(self) -> Tensor:
        return -(self.logits.softmax(1) * self._log_probabilities).sum(1)

    def sample(self) -> Tensor:
        bounds = self.logits.softmax(1).cumsum(1)
        if not bounds[:, -1].isfinite().all():
            raise ValueError("the policy's logits are not finite; try a lower learning_rate")
        draws = (1 - torch.rand_like(bounds[:, -1:])) * bounds[:, -1:]  # In the range (0, total].
        return torch.searchsorted(bounds, draws)[:, 0]

    def mode(self) -> Tensor:
        return self.logits.argmax(1)
