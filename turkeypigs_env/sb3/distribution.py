"""SB3's masked distribution of actions, with less work."""

from functools import cached_property
from typing import Any, Self

import torch
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
)
from torch import Tensor

NEVER = -1e8  # An illegal action's logit, as SB3 has it.


class LazyDistribution(MaskableCategoricalDistribution):
    """SB3's own normalises and checks the logits three times, which costs more than our network."""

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
    def distribution(self) -> MaskableCategorical:  # type: ignore[override]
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
        draws = (1 - torch.rand_like(bounds[:, -1:])) * bounds[:, -1:]  # Above 0, up to the total.
        return torch.searchsorted(bounds, draws)[:, 0]

    def mode(self) -> Tensor:
        return self.logits.argmax(1)
