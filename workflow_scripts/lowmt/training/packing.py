"""Batches of a few fixed shapes for a GPU: sentence pairs packed into rows, by worker processes that run ahead.

`lowmt.models.packing` defines a packed row. Copying and noise change an example's length, so they precede packing.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from torch.utils.data import DataLoader, Dataset

from lowmt.tokenization.vocabulary import PAD
from lowmt.training.batching import Batch, BatchSampler, Indices, SamplerState, list_examples
from lowmt.training.copying import Example

MIN_ROW_LENGTH = 128
ROW_LENGTH_QUANTILE = 0.98  # of the tokens. The rest are in pairs that need a longer row
LOOKAHEAD_EXAMPLES = 24  # a row is complete once this many examples have not fitted in it
BATCHES_PER_CHUNK = 32


class Chunk(NamedTuple):
    """The part of an epoch that one worker packs at a time."""

    epoch: int
    chunk_index: int
    examples: Indices  # (examples, 2): dataset index and row


class PackedBatchSampler(Dataset):
    """Packs the examples that `sampler` draws. The batches follow from the seed, for any `worker_count`."""

    def __init__(self, sampler: BatchSampler, worker_count: int) -> None:
        self.sampler, self.worker_count = sampler, worker_count
        lengths = np.concatenate([dataset.lengths[dataset.rows].max(axis=1) for dataset in sampler.datasets])
        common_length = np.quantile(lengths, ROW_LENGTH_QUANTILE, weights=lengths, method="inverted_cdf")
        self.row_length = _round_up_row_length(int(common_length))

    def iterate_batches(self, start: SamplerState) -> Iterator[tuple[Batch, SamplerState]]:
        """Yield batches endlessly from `start` on, each with the state that follows it."""
        # Any other start method would import the job's script again, and copy the memory-mapped corpora.
        options = {"num_workers": self.worker_count, "multiprocessing_context": "fork"} if self.worker_count else {}
        loader = DataLoader(self, None, sampler=self._iterate_chunks(start.epoch), collate_fn=tuple, **options)
        state = SamplerState(start.epoch)
        for epoch, batches in loader:
            for batch in batches:
                state = SamplerState(epoch, state.batch_index + 1 if epoch == state.epoch else 1)
                if state > start:
                    yield batch, state

    def __getitem__(self, chunk: Chunk) -> tuple[int, list[Batch]]:
        training, datasets = self.sampler.training, self.sampler.datasets
        generator = np.random.default_rng([training.seed, chunk.epoch, chunk.chunk_index + 1])
        examples = [datasets[index].get_example(row, generator) for index, row in chunk.examples.tolist()]
        batches = pack_examples(examples, self.row_length, training.batch_tokens)
        return chunk.epoch, [batches[index] for index in generator.permutation(len(batches))]

    def _iterate_chunks(self, first_epoch: int) -> Iterator[Chunk]:
        training = self.sampler.training
        for epoch in count(first_epoch):
            examples, lengths = list_examples(self.sampler.datasets, self.sampler.sample_epoch_rows(epoch))
            np.random.default_rng([training.seed, epoch]).shuffle(examples)
            chunk_count = max(int(lengths.sum()) // (BATCHES_PER_CHUNK * training.batch_tokens), 1)
            yield from (Chunk(epoch, *part) for part in enumerate(np.array_split(examples, chunk_count)))


def pack_examples(examples: Sequence[Example], row_length: int, batch_tokens: int) -> list[Batch]:
    """Pack every example once, into batches of about `batch_tokens` positions.

    Pairs that exceed `row_length` go into batches of longer rows, which shorter pairs fill up.
    """
    lengths = [max(map(len, example)) for example in examples]
    long_examples = [example for example, length in zip(examples, lengths, strict=True) if length > row_length]
    pending = [example for example, length in zip(examples, lengths, strict=True) if length <= row_length]
    long_length, batches = _round_up_row_length(max(lengths, default=1)), []
    while long_examples:
        rows = _create_empty_rows(batch_tokens, long_length)
        for row in rows:
            _fill_row(row, long_examples, long_length)
            _fill_row(row, pending, long_length)
        batches.append(_collate_rows(rows, len(rows), long_length))
    rows, row_count = [], len(_create_empty_rows(batch_tokens, row_length))
    while pending:
        rows.append(([], []))
        _fill_row(rows[-1], pending, row_length)
    # Dealing the rows evenly leaves no batch almost empty, whose noisy gradient would count as much as any other.
    batch_count = math.ceil(len(rows) / row_count)
    return batches + [_collate_rows(rows[index::batch_count], row_count, row_length) for index in range(batch_count)]


def _round_up_row_length(length: int) -> int:
    return max(1 << (length - 1).bit_length(), MIN_ROW_LENGTH)


def _create_empty_rows(batch_tokens: int, row_length: int) -> list[Example]:
    return [([], []) for _ in range(max(round(batch_tokens / row_length), 1))]


def _fill_row(row: Example, pending: list[Example], row_length: int) -> None:
    """Move the examples that fit from the end of `pending` into `row`. Those that do not fit keep their order."""
    (source, target), skipped = row, list[Example]()
    while pending and len(skipped) < LOOKAHEAD_EXAMPLES:
        example = pending.pop()
        if len(source) + len(example[0]) <= row_length and len(target) + len(example[1]) <= row_length:
            source += example[0]
            target += example[1]
        else:
            skipped.append(example)
    pending += reversed(skipped)


def _collate_rows(rows: Sequence[Example], row_count: int, row_length: int) -> Batch:
    tokens = np.full((2, row_count, row_length), PAD, np.int64)
    for index, (source, target) in enumerate(rows):
        tokens[0, index, : len(source)], tokens[1, index, : len(target)] = source, target
    return Batch(*tokens)
