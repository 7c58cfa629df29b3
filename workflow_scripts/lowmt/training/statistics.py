"""The training loss and the gradient norm, summed on the device between two log points."""

import math
from typing import Protocol

import torch
from torch import Tensor

from lowmt.training.distributed import all_reduce_sum


class ScalarWriter(Protocol):
    """The part of TensorBoard's `SummaryWriter` that training uses, so that this package does not import it."""

    def add_scalar(self, tag: str, value: float, update: int, /) -> None: ...

    def flush(self) -> None: ...

    def close(self) -> None: ...


class UpdateStatistics:
    """Only `collect_means` reads from the device, so a CUDA graph can contain the rest."""

    def __init__(self, device_type: str) -> None:
        self.update_loss = torch.zeros((), device=device_type)  # of this process's shard of the current update
        self.totals = torch.zeros(4, device=device_type)  # loss, target tokens, gradient norm, updates

    def add_update(self, token_count: Tensor, gradient_norm: Tensor) -> None:
        """Add the current update to the totals, unless it is skipped because `gradient_norm` is not finite."""
        values = [self.update_loss, token_count.float(), gradient_norm.float(), torch.ones_like(self.update_loss)]
        self.totals.add_(torch.where(gradient_norm.isfinite(), torch.stack(values), 0))

    def collect_means(self) -> dict[str, float]:
        """Return the means since the previous call, by tag. Every process must call it after the same update."""
        all_reduce_sum([self.totals[:1]])  # the other totals are equal in all processes
        loss, token_count, gradient_norm, update_count = self.totals.tolist()
        self.totals.zero_()
        if not update_count:
            return {}
        return {"loss/train": loss / token_count / math.log(2), "gradient_norm": gradient_norm / update_count}
