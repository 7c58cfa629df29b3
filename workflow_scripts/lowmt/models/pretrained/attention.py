"""Attention over sentences whose other layers skip the padding."""

import math

import torch
from torch import Tensor, nn

ROW_MULTIPLE = 16  # oneDNN compiles a kernel for each row count


class TokenPacking:
    """Converts between padded states, (batch, length, width), and those of the tokens alone, (rows, width)."""

    def __init__(self, is_padding: Tensor) -> None:
        self.shape, self.indices = is_padding.shape, None
        if is_padding.size(1) > 1:  # a decoding step has no padding
            row_count = math.ceil(int((~is_padding).sum()) / ROW_MULTIPLE) * ROW_MULTIPLE
            self.indices = is_padding.flatten().argsort(stable=True)[:row_count]

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1) if self.indices is None else padded.flatten(0, 1).index_select(0, self.indices)

    def unpack(self, rows: Tensor) -> Tensor:
        if self.indices is not None:
            rows = rows.new_zeros(self.shape.numel(), rows.size(1)).index_copy_(0, self.indices, rows)
        return rows.unflatten(0, self.shape)


class RelativePositionBias(nn.Embedding):
    """T5's attention bias for each head and distance. Short distances have a bucket each, and longer ones share."""

    def __init__(self, bucket_count: int, max_distance: int, heads: int, *, is_causal: bool) -> None:
        super().__init__(bucket_count, heads)
        self.max_distance, self.is_causal = max_distance, is_causal

    def forward(self, offsets: Tensor) -> Tensor:
        """Return the (heads, queries, keys) bias for `offsets`, each key's position minus its query's."""
        bucket_count = self.num_embeddings if self.is_causal else self.num_embeddings // 2
        distances, exact_count = offsets.abs(), bucket_count // 2
        log_fraction = (distances.clamp(min=1) / exact_count).log() / math.log(self.max_distance / exact_count)
        shared_buckets = (exact_count + (log_fraction * (bucket_count - exact_count)).long()).clamp(
            max=bucket_count - 1
        )
        buckets = torch.where(distances < exact_count, distances, shared_buckets)
        return super().forward(buckets if self.is_causal else buckets + bucket_count * (offsets > 0)).permute(2, 0, 1)


def split_heads(states: Tensor, heads: int, part_count: int) -> tuple[Tensor, ...]:
    """Split a fused projection, (batch, length, any), into `part_count` of (batch, heads, length, head width)."""
    return states.unflatten(-1, (part_count, heads, -1)).permute(2, 0, 3, 1, 4).unbind()


def compute_mask_bias(is_masked: Tensor) -> Tensor:
    return torch.zeros_like(is_masked, dtype=torch.float32).masked_fill_(is_masked, -torch.inf)
