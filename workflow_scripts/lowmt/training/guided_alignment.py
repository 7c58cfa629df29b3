"""Guided alignment (Garg et al., 2019). Without it, cross-attention needs hundreds of updates to find the source."""

from collections.abc import Iterable

import torch
from torch import Tensor

from lowmt.tokenization.vocabulary import PAD

MAX_TABLE_SIZE = 4096  # the pieces of a larger vocabulary share rows and columns
EM_ITERATIONS = 3
SMOOTHING_COUNT = 5  # keeps a rare source piece from explaining every target piece in its sentences


class IbmModel1:
    """IBM Model 1 over pieces: a table of p(target piece | source piece)."""

    def __init__(self, batches: Iterable[tuple[Tensor, Tensor]], vocabulary_size: int) -> None:
        self.size, batches = min(vocabulary_size, MAX_TABLE_SIZE), list(batches)
        self.table = torch.ones(self.size**2)
        for _ in range(EM_ITERATIONS):
            counts = torch.zeros(self.size, self.size)
            for source, target in batches:
                indices = self._get_table_indices(source, target).flatten()
                alignment = self.compute_alignment(source, target, (source == PAD)[:, None, :])
                counts.view(-1).index_add_(0, indices, alignment.flatten())
            self.table = counts.div_(counts.sum(dim=1, keepdim=True) + SMOOTHING_COUNT).flatten()

    def compute_alignment(self, source: Tensor, target: Tensor, is_masked: Tensor) -> Tensor:
        """Return each target token's posterior over the unmasked source tokens, as (batch, target, source).

        The posterior of a padding token is 0.
        """
        self.table = self.table.to(source.device)
        weights = self.table.take(self._get_table_indices(source, target)).mul_(~is_masked)
        return weights.mul_((target != PAD)[:, :, None] / weights.sum(dim=2, keepdim=True).clamp(min=1e-20))

    def _get_table_indices(self, source: Tensor, target: Tensor) -> Tensor:
        return (source % self.size * self.size)[:, None, :] + (target % self.size)[:, :, None]


def compute_alignment_loss(query: Tensor, key: Tensor, padding: Tensor, alignment: Tensor) -> Tensor:
    """Return the summed cross-entropy between `alignment` and the mean attention of the first half of the heads."""
    head_count = max(query.size(1) // 2, 1)
    scores = (query[:, :head_count] @ key[:, :head_count].mT).float() * query.size(3) ** -0.5
    attention = scores.masked_fill(padding, -torch.inf).softmax(dim=-1).mean(dim=1)
    return -(alignment * (attention + 1e-6).log()).sum()
