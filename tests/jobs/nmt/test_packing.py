"""Packed batches against padded ones."""

from collections import Counter
from itertools import islice, takewhile

import numpy as np
import pytest
import torch

from lowmt.config.settings import Noise
from lowmt.environments.device import Device
from lowmt.models.packing import Segments
from lowmt.models.transformer.module import Transformer
from lowmt.tokenization.vocabulary import EOS, PAD, Vocabulary
from lowmt.training.batching import BatchSampler, SamplerState
from lowmt.training.captured_trainer import CapturedTrainer
from lowmt.training.guided_alignment import IbmModel1
from lowmt.training.packing import PackedBatchSampler, pack_examples
from lowmt.training.trainer import Trainer
from models import ARCHITECTURE, assert_close_with_gradients, build_job


def generate_examples(lengths):
    generator = np.random.default_rng(0)
    return [tuple([*generator.integers(4, 50, length - 1).tolist(), EOS] for length in pair) for pair in lengths]


def split_sentences(rows):
    return [
        tuple(sentence) for row in rows for sentence in np.split(row, np.flatnonzero(row == EOS) + 1) if EOS in sentence
    ]


def count_pairs(batches):
    rows = (row for batch in batches for row in zip(*batch, strict=True))
    return Counter(pair for row in rows for pair in zip(*(split_sentences([side]) for side in row), strict=True))


def build_sampler(noise=None, **training):
    specification = build_job(**training).build_specification()
    return BatchSampler(
        specification.data, Vocabulary(specification.vocabulary_directory), specification.training, noise
    )


def test_segments_restart_positions_after_each_eos():
    segments = Segments.from_tokens(torch.tensor([[7, 8, EOS, EOS, 9, EOS, PAD, PAD]]))
    assert (segments.ids.tolist(), segments.positions.tolist()) == (
        [[0, 0, 0, 1, 2, 2, 3, 3]],
        [[0, 1, 2, 0, 0, 1, 0, 1]],
    )


def test_pack_examples_keeps_every_pair_in_well_filled_batches_of_two_shapes():
    generator = np.random.default_rng(1)
    lengths = generator.gamma(4, 7, (3000, 1)) * generator.uniform(0.8, 1.2, (3000, 2))
    examples = generate_examples([*lengths.clip(2, 128).astype(int), (128, 128), (129, 3), (3, 300)])
    batches = pack_examples(examples, 128, 2000)
    assert count_pairs(batches) == Counter(tuple(map(tuple, example)) for example in examples)
    assert Counter(batch.source.shape for batch in batches) == {(16, 128): len(batches) - 1, (4, 512): 1}
    assert min(batch.target_token_count for batch in batches) > 0.7 * 2048
    assert sum(batch.target_token_count for batch in batches) > 0.88 * 2048 * len(batches)


def test_packed_sampler_draws_the_examples_of_the_padded_one():
    sampler = build_sampler(batch_tokens=128)
    packed, padded = (
        count_pairs(
            batch for batch, _ in takewhile(lambda item: item[1].epoch == 0, each.iterate_batches(SamplerState()))
        )
        for each in (PackedBatchSampler(sampler, 0), sampler)
    )
    assert (packed, packed.total()) == (padded, 500)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded", "ignore:This DataLoader will create")
def test_packed_sampler_resumes_at_any_state_with_any_worker_count():
    sampler = build_sampler(Noise(), batch_tokens=128)
    expected = [*islice(PackedBatchSampler(sampler, 0).iterate_batches(SamplerState()), 250)]
    last_index = max(index for index, (_, state) in enumerate(expected) if state.epoch == 0)
    for index, worker_count in {40: 2, last_index: 0}.items():
        resumed = PackedBatchSampler(sampler, worker_count).iterate_batches(expected[index][1])
        np.testing.assert_equal([*islice(resumed, 249 - index)], expected[index + 1 :])


@pytest.mark.parametrize("positions", ["sinusoidal", "rotary"])
@pytest.mark.parametrize("settings", [{}, {"rdrop": 5, "guidance": 1}], ids=["plain", "R-Drop and guidance"])
def test_packed_batch_has_loss_and_gradients_of_padded_batch(positions, settings):
    torch.manual_seed(0)
    examples = generate_examples([(128, 5), (9, 4), (3, 12), (60, 70), (2, 1), (30, 40), (50, 20)])
    padded = [
        torch.tensor([side + [PAD] * (128 - len(side)) for side in sides]) for sides in zip(*examples, strict=True)
    ]
    (batch,) = pack_examples(examples, 128, 4 * 128)
    assert sorted((batch.target == EOS).sum(axis=1)) == [0, 1, 1, 5]
    model = Transformer(ARCHITECTURE.model_copy(update={"positions": positions, "decoder_layers": 2}), 50)
    model.encoder.embed_tokens.weight.data *= 0.2
    training, losses = build_job(dropout=0, **settings).training, []
    for trainer_class, tensors in ((Trainer, padded), (CapturedTrainer, map(torch.from_numpy, batch))):
        trainer = trainer_class(model, training, Device())
        trainer.aligner, trainer.is_guided = IbmModel1([padded], 50), bool(training.guidance)
        losses.append(trainer.compute_loss(*tensors))
    assert_close_with_gradients(*losses, [*model.parameters()], rtol=1e-3, atol=1e-3)
