"""Position encodings: fairseq's sinusoids, or a rotation of self-attention's queries and keys (Su et al., 2021)."""

import math

import torch
from torch import Tensor

from lowmt.models.limits import MAX_POSITIONS
from lowmt.tokenization.vocabulary import PAD

ROTARY_BASE = 1000  # sentences are short, so the usual 10,000 would leave many dimensions almost unrotated


def build_sinusoidal_table(width: int) -> Tensor:
    """Return the (MAX_POSITIONS, width) position encodings. As in fairseq, the first position is PAD + 1."""
    frequencies = torch.exp(torch.arange(width // 2) * -(math.log(10_000) / (width // 2 - 1)))
    angles = torch.arange(PAD + 1, PAD + 1 + MAX_POSITIONS)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def build_rotary_table(head_width: int) -> Tensor:
    """Return the (MAX_POSITIONS, 2, head_width) cosines and signed sines that `rotate_heads` takes."""
    frequencies = ROTARY_BASE ** (torch.arange(0, head_width, 2) / -head_width)
    angles = torch.arange(MAX_POSITIONS)[:, None] * frequencies
    return torch.stack([angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], dim=1)], dim=1)


def rotate_heads(heads: Tensor, rotation: Tensor) -> Tensor:
    """Rotate dimension i of (batch, heads, length, head width) `heads` with dimension i + head width / 2.

    `rotation` holds the rows of the rotary table for the tokens' positions.
    """
    cosines, sines = rotation.to(heads.dtype).unbind(-2)
    return torch.addcmul(heads * cosines, heads.roll(heads.size(-1) // 2, dims=-1), sines)
