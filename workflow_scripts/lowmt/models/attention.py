"""Scaled dot-product attention, with the fastest kernel for each device."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def compute_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Return the attended values, (batch, queries, heads * head width).

    `mask` is either Boolean, and true for the excluded keys, or a bias that is added to the scores.
    """
    is_boolean = mask.dtype == torch.bool
    if not query.is_cpu:
        kernel_mask = ~mask if is_boolean else mask.to(query.dtype).contiguous()
        attended = scaled_dot_product_attention(query, key, value, kernel_mask)
    else:  # at sentence length, the CPU's fused kernel takes four times as long as two plain products
        bias = query.new_zeros(mask.shape).masked_fill_(mask, -torch.inf) if is_boolean else mask
        weights = torch.add(bias, query @ key.mT, alpha=query.size(-1) ** -0.5).softmax(dim=-1)
        attended = weights.to(value.dtype) @ value
    return attended.transpose(1, 2).flatten(2)
