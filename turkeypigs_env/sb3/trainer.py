"""The loss and the optimisers of `imitate`. The model's own optimiser is left for `learn`."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from turkeypigs_env.jit import Array
from turkeypigs_env.sb3.layers import NEVER
from turkeypigs_env.sb3.muon import Muon
from turkeypigs_env.sb3.students import Student

MUON_RATE, ADAM_RATE, WARM_UP = 0.015, 0.004, 0.03
# The weight of the cross-entropy, which is added to the regret. Early on, it keeps a gradient for
# every good move. The little that stays to the end keeps the policy mixed between moves that are
# nearly as good, as secret choices must be.
FIRST_CROSS_ENTROPY, LAST_CROSS_ENTROPY = 0.1, 0.004
ILLEGAL_WEIGHT, CRITIC_WEIGHT = 0.3, 0.1


def _is_for_muon(weight: Tensor) -> bool:
    """Muon takes the matrices. Adam takes the biases and the layers with only a few units."""
    return weight.ndim == 2 and min(weight.shape) > 4


class Trainer:
    def __init__(self, student: Student) -> None:
        self._student, self.has_updated = student, False
        weights = [weight for weight in student.network.parameters() if weight.requires_grad]
        others = [weight for weight in weights if not _is_for_muon(weight)]
        self._muon = Muon(filter(_is_for_muon, weights))
        self._adam = torch.optim.Adam([{"params": others}], betas=(0.9, 0.99), fused=True)
        self._logged: dict[str, list[float]] = defaultdict(list)

    def set_progress(self, progress: float) -> None:
        """Set the schedules for this point of the run, from 0 to 1."""
        share = min(progress / WARM_UP, 1 - progress)
        self._muon.param_groups[0]["lr"] = share * MUON_RATE
        self._adam.param_groups[0]["lr"] = share * ADAM_RATE
        self._cross_entropy_weight = LAST_CROSS_ENTROPY + FIRST_CROSS_ENTROPY * (1 - progress) ** 4

    def update(self, batch: dict[str, Array], has_values: bool) -> None:
        network = self._student.network
        network.train().zero_grad()
        self._loss(batch, has_values).backward()  # type: ignore[no-untyped-call]
        self.has_updated = True
        self._muon.step()
        self._adam.step()

    def _loss(self, batch: dict[str, Array], has_values: bool) -> Tensor:
        student = self._student
        logits, values = student.outputs(batch["observations"], batch["masks"])
        masks, taught, regrets, returns = (
            torch.as_tensor(batch[name], device=logits.device)
            for name in ("masks", "probabilities", "regrets", "returns")
        )
        masked = logits.where(masks != 0, NEVER)
        log_probs = masked.log_softmax(1)
        loss = self._log("cross_entropy", -(taught * log_probs).sum(1).mean())
        if has_values:  # Regret spends the network on the mistakes that cost most.
            regret = self._log("regret", (log_probs.exp() * regrets).sum(1).mean())
            loss = regret + self._cross_entropy_weight * loss
        if not student.has_masks:
            log_legal = masked.logsumexp(1) - logits.logsumexp(1)
            self._log("illegal_share", 1 - log_legal.exp().mean())
            loss = loss - ILLEGAL_WEIGHT * log_legal.mean()
        if (known := ~returns.isnan()).any():
            value_loss = self._log("value_loss", (values[known] - returns[known]).square().mean())
            size = returns[known].square().mean() + 0.05  # So that points weigh no more than wins.
            loss = loss + CRITIC_WEIGHT * value_loss / size
        return self._log("loss", loss)

    def _log(self, name: str, term: Tensor) -> Tensor:
        self._logged[name].append(term.item())
        return term

    def write_log(self, steps: int, seconds: float) -> None:
        """Log the mean of each term since the last time."""
        logger = self._student.model.logger
        logger.record("imitate/steps", steps, exclude="tensorboard")
        logger.record("imitate/seconds", round(seconds))
        for name, values in self._logged.items():
            logger.record(f"imitate/{name}", float(np.mean(values)))
        logger.dump(steps)
        self._logged.clear()
