"""The self-attention cache that a sentence's hypotheses share."""

import numpy as np

from lowmt.decoding.prefix_cache import SLOT_INCREMENT, PrefixCache


def append_tokens(cache, tokens):
    cache.append([tokens.reshape(len(cache.is_attended), 1, -1, 1)])


def test_prefix_cache_gives_each_hypothesis_its_own_history():
    generator, cache, histories = np.random.default_rng(0), PrefixCache([np.zeros((3, 1, 0, 1))]), [[], [], []]
    for step in range(60):
        tokens = 100 * step + np.arange(len(histories))
        append_tokens(cache, tokens)
        sentence_count, beam, _ = cache.is_attended.shape
        sentences = np.arange(step in {20, 40}, sentence_count)
        parents = (beam * sentences[:, None] + generator.integers(beam, size=(len(sentences), 4))).ravel()
        cache.reorder(sentences, parents)
        histories = [[*histories[parent], tokens[parent]] for parent in parents]
        rows = zip(cache.states[0][:, 0, :, 0], cache.is_attended, strict=True)
        assert [sorted(values[mask]) for values, masks in rows for mask in masks] == histories


def test_prefix_cache_reuses_slots_of_dropped_hypotheses():
    cache = PrefixCache([np.zeros((1, 1, 0, 1))])
    for _ in range(SLOT_INCREMENT - 3):
        append_tokens(cache, np.zeros(cache.is_attended.shape[1]))
        cache.reorder(np.array([0]), np.zeros(4, int))
    assert cache.states[0].shape[2] == SLOT_INCREMENT
