"""The fast TER, against sacreBLEU's own."""

import random

import pytest
from sacrebleu.metrics import TER, lib_ter

from lowmt.evaluation.ter import Aligner, FastTer


def generate_pair(generator, max_length):
    """Return a reference, and a hypothesis with its words partly moved, replaced, deleted and repeated."""
    vocabulary = [f"w{index}" for index in range(generator.choice([3, 20, 200]))]
    reference = generator.choices(vocabulary, k=generator.randint(0, max_length))
    words = list(reference)
    for _ in range(generator.randint(0, 4)):
        start, stop = sorted(generator.choices(range(len(words) + 1), k=2))
        span, words[start:stop] = words[start:stop], []
        index = generator.randint(0, len(words))
        words[index:index] = generator.choice([span, span, span * 2, [], generator.choices(vocabulary, k=len(span))])
    return words, reference


def test_aligner_matches_the_beam_search_inside_and_outside_the_beam():
    generator, fallback_count = random.Random(0), 0
    for _ in range(200):
        words, reference = generate_pair(generator, 90)
        aligner = Aligner(reference)
        aligner.traced_words = words
        assert aligner(words) == lib_ter.BeamEditDistance(reference)(words)
        fallback_count += bool(aligner.beam_search._cache)
    assert 0 < fallback_count < 100


@pytest.mark.parametrize(("max_length", "pair_count"), [(12, 150), (32, 12)])
def test_fast_ter_matches_sacrebleu_on_each_sentence(max_length, pair_count):
    generator = random.Random(1)
    for _ in range(pair_count):
        hypothesis, *references = map(" ".join, [*generate_pair(generator, max_length), generate_pair(generator, 8)[1]])
        actual, expected = (metric.sentence_score(hypothesis, references) for metric in (FastTer(), TER()))
        assert (actual.num_edits, actual.ref_length) == (expected.num_edits, expected.ref_length)
