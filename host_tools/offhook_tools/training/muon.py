"""The Muon optimiser (Keller Jordan and others, 2024).

torch.optim.Muon always works in bfloat16, which many CPUs only emulate; this one follows autocast.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.93
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    """Steps each matrix along the orthogonal matrix nearest to its momentum."""

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - MOMENTUM)
                direction = _orthogonalise(matrix.grad.lerp(momentum, MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(direction, alpha=group["lr"])


def _orthogonalise(matrix: Tensor) -> Tensor:
    linear, cubic, quintic = NEWTON_SCHULZ
    for step in range(4):
        gram = matrix @ matrix.T
        if step == 0:  # a tighter bound on the largest singular value than the matrix's own norm
            bound = gram.norm() + 1e-20
            matrix, gram = matrix / bound.sqrt(), gram / bound
        powers = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, powers, matrix, beta=linear)
    return matrix
