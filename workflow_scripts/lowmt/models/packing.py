"""The attention masks and positions of packed rows, computed on the device from the EOS tokens.

A packed row is several sentences, each ending in EOS, and then padding. The nth sentence of a target row translates
the nth sentence of its source row. A padded batch is the special case of one sentence in each row.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from lowmt.tokenization.vocabulary import EOS, PAD


class Segments(NamedTuple):
    """The sentence boundaries of packed rows. Each field is (rows, length)."""

    ids: Tensor  # the index of each token's sentence in its row
    positions: Tensor  # the index of each token in its sentence
    is_padding: Tensor

    @classmethod
    def from_tokens(cls, tokens: Tensor) -> Segments:
        is_end = (tokens == EOS).long()
        ids = is_end.cumsum(dim=1) - is_end
        first_indices = (ids[:, None, :] < ids[:, :, None]).sum(dim=2)
        return cls(ids, torch.arange(tokens.size(1), device=tokens.device) - first_indices, tokens == PAD)

    def mask_other_sentences(self, keys: Segments) -> Tensor:
        """Return the (rows, 1, queries, keys) mask that hides from each token the `keys` of other sentences.

        A padding query sees every key, since the softmax of a fully masked row is NaN.
        """
        return ((self.ids[:, :, None] != keys.ids[:, None, :]) & ~self.is_padding[:, :, None])[:, None]
