import math
from collections import Counter
from itertools import islice, pairwise, takewhile

import pytest

from lowmt.config.settings import Training
from lowmt.training.batching import BatchSampler, ParallelDataset, SamplerState, iterate_once
from lowmt.training.specification import WeightedDatasets
from prepared import build_tokenizer, encode_dataset
from toy import generate_rows

ROWS = {"en-xx": generate_rows(["en", "xx"], 900), "en-yy": generate_rows(["en", "yy"], 100)}


@pytest.fixture
def vocabulary():
    return build_tokenizer(ROWS)


def build_sampler(vocabulary, *data, **training):
    data = [
        WeightedDatasets(weight=weight, datasets=[encode_dataset("clean", key, ROWS[key]) for key in keys])
        for weight, keys in data
    ]
    return BatchSampler(data, vocabulary, Training(batch_tokens=256, **training))


def sample_sources(sampler, epochs):
    batches = takewhile(lambda steps: steps[1].epoch < epochs, sampler.iterate_batches(SamplerState()))
    return [tuple(token for token in row if token != 1) for batch, _ in batches for row in batch.source.tolist()]


def measure_yy_fraction(sampler, vocabulary):
    tags = Counter(source[0] for source in sample_sources(sampler, 5))
    return tags[vocabulary.encode_prompt("en", "yy")[0]] / tags.total()


@pytest.mark.parametrize("temperature", [1, 2, 5])
def test_sampler_draws_directions_by_temperature(vocabulary, temperature):
    expected = 100 ** (1 / temperature) / (100 ** (1 / temperature) + 900 ** (1 / temperature))
    sampler = build_sampler(vocabulary, (1, ROWS), temperature=temperature)
    assert measure_yy_fraction(sampler, vocabulary) == pytest.approx(expected, abs=0.001)


def test_sampler_mixes_corpora_by_weight(vocabulary):
    sampler = build_sampler(vocabulary, (1, ["en-xx"]), (3, ["en-yy"]))
    assert measure_yy_fraction(sampler, vocabulary) == pytest.approx(0.75, abs=0.001)


def test_sampler_covers_all_rows_across_epochs(vocabulary):
    sampler = build_sampler(vocabulary, (1, ROWS), temperature=100)
    assert len(set(sample_sources(sampler, 1))) < 700
    assert len(set(sample_sources(sampler, 2))) == 1000


def test_sampler_respects_batch_tokens_and_resumes_from_any_state(vocabulary):
    sampler = build_sampler(vocabulary, (1, ["en-yy"]))
    steps = list(islice(sampler.iterate_batches(SamplerState()), 30))
    assert max(batch.source.size for batch, _ in steps) <= 256
    for (_, state), (following, _) in pairwise(steps):
        assert next(sampler.iterate_batches(state))[0].target.tolist() == following.target.tolist()


def test_iterate_once_yields_all_rows_or_a_strided_sample(vocabulary):
    datasets = [ParallelDataset(encode_dataset("clean", key, rows), vocabulary) for key, rows in ROWS.items()]
    third = sum(dataset.target_token_count for dataset in datasets) / 2.5
    for max_tokens, rows in {math.inf: [100, 900], third: [34, 300]}.items():
        tags = Counter(tag for batch in iterate_once(datasets, 256, max_tokens) for tag in batch.source[:, 0])
        assert sorted(tags.values()) == rows
