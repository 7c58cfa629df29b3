"""Predict the next token from a draft translation.

Each hypothesis has a distribution over its position in the draft, updated as in the forward algorithm of an HMM. The
tokens at those positions are the draft's prediction.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lowmt.decoding.runtime import Array, Runtime, get_namespace, pad_rows
from lowmt.tokenization.vocabulary import PAD

MISMATCH_LIKELIHOOD = 0.01  # of a token that differs from the draft's, relative to one that matches
SKIP_PROBABILITY = 0.03  # of skipping draft tokens
SKIP_DECAY = 0.6  # for each further skipped token


class Draft(NamedTuple):
    tokens: list[int]  # including EOS
    weights: list[float]  # λ for each token


class DraftPredictor:
    def __init__(self, runtime: Runtime, drafts: Sequence[Draft]) -> None:
        self.tokens = runtime.from_numpy(pad_rows([draft.tokens for draft in drafts], PAD))
        self.weights = runtime.from_numpy(pad_rows([draft.weights for draft in drafts], 0))
        positions = np.arange(self.tokens.shape[1])
        jumps = positions - positions[:, None]
        skips = SKIP_PROBABILITY * (1 - SKIP_DECAY) * SKIP_DECAY ** np.abs(jumps - 1)
        self.transitions = runtime.from_numpy((jumps == 0) * (1 - SKIP_PROBABILITY) + (jumps > 0) * skips)
        self.position_probabilities = runtime.from_numpy(np.tile(positions == 0, (len(drafts), 1)).astype(float))
        self.is_first_step = True

    def predict_next(self, last_tokens: Array) -> tuple[Array, Array]:
        """Consume each hypothesis's last token, and return the draft's token ids with their weights, which sum to λ."""
        xp, positions = get_namespace(last_tokens), self.position_probabilities
        if not self.is_first_step:
            # A match or a substitution advances the position by one, and an insertion keeps it.
            advanced = positions * ((self.tokens == last_tokens[:, None]) + MISMATCH_LIKELIHOOD)
            positions = MISMATCH_LIKELIHOOD * positions
            positions[:, 1:] += advanced[:, :-1]
        positions = (positions @ self.transitions) * (self.tokens != PAD)
        self.position_probabilities, self.is_first_step = positions / positions.sum(axis=1, keepdims=True), False
        return self.tokens, xp.asarray(self.position_probabilities * self.weights, dtype=xp.float32)

    def reorder(self, hypothesis_indices: Array) -> None:
        self.tokens, self.weights = self.tokens[hypothesis_indices], self.weights[hypothesis_indices]
        self.position_probabilities = self.position_probabilities[hypothesis_indices]
