"""Dropout that is cheap on a CPU, where sampling a mask costs more than the layer before it."""

import torch
from torch import Tensor, nn

POOL_SIZE = 2**23


class ResidualDropout(nn.Module):
    """Computes `residual + dropout(update)`. On a CPU, each mask is a slice of one pool, at a random offset."""

    def __init__(self, rate: float = 0.0) -> None:
        super().__init__()
        self.rate = rate
        self.rate_tensor: Tensor | None = None  # replaces `rate` in a CUDA graph, where a float would be a constant
        self.mask_pool, self.mask_pool_rate = torch.empty(0), 0.0

    def forward(self, residual: Tensor, update: Tensor) -> Tensor:
        if self.training and self.rate_tensor is not None:
            is_kept = torch.rand_like(update, dtype=torch.float32) >= self.rate_tensor
            return torch.addcmul(residual, update * is_kept, 1 / (1 - self.rate_tensor))
        if not self.training or not self.rate:
            return residual + update
        if not update.is_cpu or update.numel() > POOL_SIZE // 2:
            return residual + nn.functional.dropout(update, self.rate)
        if self.mask_pool_rate != self.rate:
            # A generator of its own makes the pool independent of the update at which a job resumes.
            is_kept = torch.rand(POOL_SIZE, generator=torch.Generator().manual_seed(0)) >= self.rate
            self.mask_pool, self.mask_pool_rate = is_kept / (1 - self.rate), self.rate
        offset = int(torch.randint(POOL_SIZE - update.numel(), ()))
        return torch.addcmul(residual, update, self.mask_pool[offset : offset + update.numel()].view_as(update))
