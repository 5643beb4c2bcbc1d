"""The Muon optimiser (Jordan et al., 2024) for convolutions, which PyTorch's own does not take."""

from typing import Any

import torch
from torch import Tensor, nn

from barkwave.classify.neural.training import half_precision

MOMENTUM = 0.95
#: The convolutions' learning rate, as a multiple of the other parameters'.
RATE_FACTOR = 5
#: A few rounds of this odd polynomial bring a matrix's singular values near to 1.
ROUNDS, POLYNOMIAL = 4, (3.4445, -4.775, 2.0315)


class Muon(torch.optim.AdamW):
    """Inner convolutions take equal steps in all directions. The rest is left to AdamW."""

    def __init__(self, module: nn.Module, learning_rate: float, weight_decay: float) -> None:
        inner = [each for each in module.parameters() if each.ndim == 4][1:]
        rest = [each for each in module.parameters() if not any(each is one for one in inner)]
        groups: list[dict[str, Any]] = [
            {"params": inner, "lr": RATE_FACTOR * learning_rate},
            {"params": rest},
        ]
        super().__init__(groups, learning_rate, weight_decay=weight_decay, fused=True)
        self._velocities: dict[Tensor, Tensor] = {}

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for weight in group["params"]:
            slope, weight.grad = weight.grad, None  # AdamW passes over what has no gradient.
            velocity = self._velocities.setdefault(weight, torch.zeros_like(slope))
            ahead = slope.lerp(velocity.lerp_(slope, 1 - MOMENTUM), MOMENTUM).permute(0, 2, 3, 1)
            change = orthogonal(ahead.flatten(1)).reshape(ahead.shape).permute(0, 3, 1, 2)
            weight.mul_(1 - group["lr"] * group["weight_decay"]).add_(change, alpha=-group["lr"])
        return super().step(closure)


def orthogonal(matrix: Tensor) -> Tensor:
    """About the nearest matrix whose singular values are all 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    linear, cubic, quintic = POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    matrix = matrix.bfloat16() if half_precision(matrix) else matrix
    for _ in range(ROUNDS):
        square = matrix @ matrix.T
        factor = square.addmm(square, square, beta=cubic, alpha=quintic)
        matrix = matrix.addmm(factor, matrix, beta=linear)
    return matrix.float()
