"""A self-attention cache in which the hypotheses of a sentence share the keys and values of their common prefix.

Each token has one slot in its sentence's row, and each hypothesis a mask of its tokens' slots. Reordering the beam
copies only the masks, and the slots that no hypothesis has left are used again.
"""

from collections.abc import Sequence

import numpy as np

from lowmt.decoding.runtime import Array

# A multiple of any SIMD width, so that a softmax sums a sentence's slots in the same order in every batch.
SLOT_INCREMENT = 16


class PrefixCache:
    def __init__(self, source_states: Sequence[Array]) -> None:
        """Create an empty cache, with the sentences, heads and head width of `source_states`."""
        self.states = [state[:, :, :0] for state in source_states]  # each (sentences, heads, slots, head width)
        self.is_attended = np.zeros((len(source_states[0]), 1, 0), bool)  # (sentences, beam, slots)

    def append(self, new_states: Sequence[Array]) -> None:
        """Store one token for each hypothesis. Each of `new_states` is (sentences, heads, beam, head width)."""
        sentence_count, beam, slot_count = self.is_attended.shape
        is_used = self.is_attended.any(axis=1)
        if (missing_count := int(is_used.sum(axis=1).max()) + beam - slot_count) > 0:
            padding = 0, missing_count + -missing_count % SLOT_INCREMENT
            self.states = [np.pad(state, [(0, 0), (0, 0), padding, (0, 0)]) for state in self.states]
            self.is_attended = np.pad(self.is_attended, [(0, 0), (0, 0), padding])
            is_used = self.is_attended.any(axis=1)
        rows, slots = np.arange(sentence_count)[:, None], is_used.argsort(axis=1, kind="stable")[:, :beam]
        for state, new_state in zip(self.states, new_states, strict=True):
            state[rows, :, slots] = new_state.swapaxes(1, 2)
        self.is_attended[rows, np.arange(beam), slots] = True

    def reorder(self, sentence_indices: Array, hypothesis_indices: Array) -> None:
        sentence_count, _, slot_count = self.is_attended.shape
        by_hypothesis = self.is_attended.reshape(-1, slot_count)[hypothesis_indices]
        self.is_attended = by_hypothesis.reshape(len(sentence_indices), -1, slot_count)
        if len(sentence_indices) < sentence_count:
            self.states = [state.take(sentence_indices, axis=0) for state in self.states]
