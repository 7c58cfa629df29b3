"""Muon (Jordan et al., 2024), an optimizer for hidden weight matrices.

`torch.optim.Muon` orthogonalizes one matrix at a time, and in bf16 even where the processor must emulate it.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.95
# Each polynomial is optimal on the range that the previous one leaves (Amsel et al., 2025), so four replace five.
NEWTON_SCHULZ_COEFFICIENTS = [
    (7.29, -20.135, 14.426),
    (4.096, -3.572, 0.808),
    (3.76, -3.163, 0.708),
    (2.268, -1.634, 0.3735),
]
ADAM_UPDATE_RMS = 0.2  # matched, so that one learning rate suits both optimizers


def orthogonalize_matrices(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Move the singular values of each of (count, rows, columns) `matrices` close to 1, computing in `dtype`."""
    is_tall = matrices.size(1) > matrices.size(2)
    wide = matrices.mT if is_tall else matrices
    wide = (wide / wide.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)).to(dtype)
    for a, b, c in NEWTON_SCHULZ_COEFFICIENTS:
        gram = wide @ wide.mT
        wide = torch.baddbmm(wide, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.mT if is_tall else wide


class Muon(torch.optim.Optimizer):
    """As in torch's fused Adam, the learning rate may be a tensor, and a `found_inf` of 1 skips the step."""

    def __init__(
        self, matrices: Sequence[Tensor], learning_rate: float, weight_decay: float, dtype: torch.dtype = torch.float32
    ) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": learning_rate, "weight_decay": weight_decay})
        self.dtype, self.found_inf = dtype, torch.zeros((), device=matrices[0].device)

    @torch.no_grad()
    def step(self) -> None:
        is_finite = 1 - self.found_inf
        for group in self.param_groups:
            matrices, learning_rate = group["params"], group["lr"] * is_finite
            gradients = torch.stack([matrix.grad for matrix in matrices]).nan_to_num_(0, 0, 0)
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            state["momentum"].lerp_(gradients, (1 - MOMENTUM) * is_finite)
            updates = orthogonalize_matrices(gradients.lerp_(state["momentum"], MOMENTUM), self.dtype)
            scale = ADAM_UPDATE_RMS * max(matrices[0].shape) ** 0.5
            decayed = torch.stack(matrices).mul_(1 - learning_rate * group["weight_decay"])
            torch._foreach_copy_(matrices, decayed.addcmul_(gradients.copy_(updates), -learning_rate * scale).unbind())
