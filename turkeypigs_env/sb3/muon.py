"""The optimiser Muon in float32. torch's own uses bfloat16, which most CPUs run 15 times slower."""

from collections.abc import Iterable
from typing import Any

import torch

MOMENTUM, WEIGHT_DECAY, STEPS = 0.9, 0.01, 5
LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315  # The published Newton-Schulz coefficients.


class Muon(torch.optim.Optimizer):
    """Moves each matrix along its momentum, with all singular values brought near 1."""

    def __init__(self, matrices: Iterable[torch.Tensor]) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            if matrix.grad is None:
                continue
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            direction = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
            direction /= direction.norm() + 1e-12
            is_tall = len(matrix) > matrix.shape[1]  # Its transpose then has the smaller square.
            wide = direction.T if is_tall else direction
            for _ in range(STEPS):
                square = wide @ wide.T
                factor = square.addmm(square, square, beta=CUBIC, alpha=QUINTIC)
                wide = wide.addmm(factor, wide, beta=LINEAR)
            matrix.mul_(1 - rate * WEIGHT_DECAY).sub_(wide.T if is_tall else wide, alpha=rate)
