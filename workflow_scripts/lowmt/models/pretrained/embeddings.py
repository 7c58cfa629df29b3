"""Give each piece of a pruned and extended vocabulary its rows of the embeddings and of the output layer."""

import unicodedata
from collections.abc import Mapping

import torch

from lowmt.models.tensor_files import Weights
from lowmt.tokenization.vocabulary import EOS, Vocabulary

MATRIX_NAMES = ("embeddings", "output_projection")
NOISE_SCALE = 0.7  # of the matrix's standard deviation. It tells new pieces apart, such as `ò` and `ó`
BANNED_LOGIT = -50.0


def select_rows(weights: Weights, vocabulary: Vocabulary, hub_ids: Mapping[str, int]) -> Weights:
    """Return `weights` with one row for each piece of `vocabulary`, given the base model's id of those that it has.

    A new character starts halfway between its base letter and the mean, so the untuned model does not output it.
    """
    pieces = vocabulary.get_pieces(range(len(vocabulary)))
    row_ids = torch.tensor([hub_ids.get(piece, hub_ids.get(_get_base_letter(piece), -1)) for piece in pieces])
    is_new = torch.tensor([piece not in hub_ids for piece in pieces])
    selected = {}
    for name in weights.keys() & MATRIX_NAMES:
        rows = weights[name][row_ids]
        deviation, mean = torch.std_mean(rows[~is_new], dim=0)
        noise = torch.randn(int(is_new.sum()), rows.size(1), generator=torch.Generator().manual_seed(0))
        rows[row_ids < 0] = mean
        rows[is_new] = (rows[is_new] + mean) / 2 + NOISE_SCALE * deviation * noise
        selected[name] = rows
    bias = weights["output_bias"][row_ids]
    bias[row_ids < 0] = bias[~is_new].median()
    # A tag can be a copy of a word's row, and would then take half of that word's probability.
    symbol_ids = [index for index in range(len(pieces)) if vocabulary.processor.is_control(index)]
    bias[[index for index in symbol_ids if index != EOS]] = BANNED_LOGIT
    return weights | selected | {"output_bias": bias}


def _get_base_letter(piece: str) -> str:
    return unicodedata.normalize("NFKD", piece)[0] if len(piece) == 1 else ""
