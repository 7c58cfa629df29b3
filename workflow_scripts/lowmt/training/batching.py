"""Training batches. Their content follows from the seed, so a resumed job needs only its `SamplerState`."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowmt.config.settings import Noise, Training
from lowmt.errors import LowmtError
from lowmt.languages import split_languages
from lowmt.tokenization.encoded import EncodedCorpus
from lowmt.tokenization.vocabulary import EOS, PAD, SYNTHETIC_SYMBOL, Vocabulary
from lowmt.training.copying import CopyAugmenter, Example
from lowmt.training.noise import WordNoise
from lowmt.training.specification import DatasetConfig, WeightedDatasets

logger = logging.getLogger(__name__)

type Indices = NDArray[np.int64]

MAX_SENTENCE_TOKENS = 512
MAX_EPOCH_ROWS = 500_000  # that are sorted by length together


class Batch(NamedTuple):
    source: Indices  # (rows, length): the tag, the sentence, EOS, padding
    target: Indices  # (rows, length): the sentence, EOS, padding

    @property
    def target_token_count(self) -> int:
        return int((self.target != PAD).sum())

    def get_shard(self, index: int, shard_count: int) -> Batch:
        return Batch(self.source[index::shard_count], self.target[index::shard_count])


class SamplerState(NamedTuple):
    epoch: int = 0
    batch_index: int = 0


class ParallelDataset:
    """The rows of an encoded corpus in one direction."""

    def __init__(self, config: DatasetConfig, vocabulary: Vocabulary, noise: Noise | None = None) -> None:
        source, target = split_languages(config.direction)
        self.noise = noise and WordNoise(noise, vocabulary)
        self.augmenter: CopyAugmenter | None = None
        self.augmented_fraction = 0.0
        self.corpus = EncodedCorpus(config.directory, len(config.languages))
        self.columns = config.languages.index(source), config.languages.index(target)
        self.prefix = vocabulary.encode_prompt(source, target)
        self.prefix += vocabulary.encode_symbol(SYNTHETIC_SYMBOL) * config.tagged
        self.lengths = self.corpus.lengths[:, self.columns] + [len(self.prefix) + 1, 1]
        is_too_long = self.lengths.max(axis=1) > MAX_SENTENCE_TOKENS
        self.rows = np.flatnonzero(~is_too_long & self.corpus.lengths.all(axis=1))
        if not len(self.rows):
            raise LowmtError(
                f"{config.directory} has no row under {MAX_SENTENCE_TOKENS} tokens. Put one sentence on each line."
            )
        if skipped_count := is_too_long.sum():
            logger.info(
                "Skipping %d rows of %s with over %d tokens.", skipped_count, config.directory, MAX_SENTENCE_TOKENS
            )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def target_token_count(self) -> int:
        return int(self.lengths[self.rows, 1].sum())

    def get_example(self, row: int, generator: np.random.Generator) -> Example:
        source, target = (self.corpus.get_sentence(row, column).tolist() for column in self.columns)
        if self.augmenter and generator.random() < self.augmented_fraction:
            source, target = self.augmenter.augment_example(source, target, generator)
        return [*self.prefix, *(self.noise.apply(source, generator) if self.noise else source), EOS], [*target, EOS]

    def sample_rows(self, start: int, stop: int, seed: Sequence[int]) -> Indices:
        """Return the slice `start:stop` of an endless series of permutations, so all rows are drawn equally often."""
        first, last = start // len(self), stop // len(self)
        permutations = [
            np.random.default_rng([*seed, index]).permutation(self.rows) for index in range(first, last + 1)
        ]
        return np.concatenate(permutations)[start - first * len(self) : stop - first * len(self)]


def compute_sampling_probabilities(row_counts: Sequence[int], temperature: float) -> NDArray[np.float64]:
    """Return probabilities proportional to `row_counts ** (1 / temperature)`."""
    weights = (np.array(row_counts) / max(row_counts)) ** (1 / temperature)
    return weights / weights.sum()


class BatchSampler:
    def __init__(
        self, data: Sequence[WeightedDatasets], vocabulary: Vocabulary, training: Training, noise: Noise | None = None
    ) -> None:
        self.training = training
        self.datasets: list[ParallelDataset] = []
        weights: list[float] = []
        for entry in data:
            datasets = [ParallelDataset(config, vocabulary, noise) for config in entry.datasets]
            self.datasets += datasets
            weights.extend(entry.weight * compute_sampling_probabilities([*map(len, datasets)], training.temperature))
        self.row_count = sum(map(len, self.datasets))
        self.rows_per_epoch = np.array(weights) / sum(weights) * min(self.row_count, MAX_EPOCH_ROWS)  # by dataset

    def enable_copying(self, augmenter: CopyAugmenter) -> None:
        for dataset in self.datasets:
            dataset.augmenter, dataset.augmented_fraction = augmenter, self.training.copying

    def sample_epoch_rows(self, epoch: int) -> list[Indices]:
        """Return the rows of each dataset that `epoch` trains on."""
        return [
            dataset.sample_rows(int(epoch * row_count), int((epoch + 1) * row_count), [self.training.seed, index])
            for index, (dataset, row_count) in enumerate(zip(self.datasets, self.rows_per_epoch, strict=True))
        ]

    def iterate_batches(self, start: SamplerState) -> Iterator[tuple[Batch, SamplerState]]:
        """Yield batches endlessly from `start` on, each with the state that follows it."""
        seed = self.training.seed
        for epoch in count(start.epoch):
            rows = self.sample_epoch_rows(epoch)
            groups = _group_by_length(
                self.datasets, rows, self.training.batch_tokens, np.random.default_rng([seed, epoch])
            )
            for index in range(start.batch_index if epoch == start.epoch else 0, len(groups)):
                batch = _collate_batch(self.datasets, groups[index], np.random.default_rng([seed, epoch, index + 1]))
                yield batch, SamplerState(epoch, index + 1)


def iterate_once(
    datasets: Sequence[ParallelDataset], batch_tokens: int, max_tokens: float = math.inf
) -> Iterator[Batch]:
    """Yield deterministic batches of every row, or of every nth row if the targets exceed `max_tokens`."""
    generator = np.random.default_rng(0)
    stride = max(math.ceil(sum(dataset.target_token_count for dataset in datasets) / max_tokens), 1)
    groups = _group_by_length(datasets, [dataset.rows[::stride] for dataset in datasets], batch_tokens, generator)
    return (_collate_batch(datasets, group, generator) for group in groups)


def list_examples(datasets: Sequence[ParallelDataset], rows: Sequence[Indices]) -> tuple[Indices, Indices]:
    """Return each dataset's `rows` as (examples, 2) pairs of dataset index and row, and each longer side's length."""
    examples = np.concatenate(
        [np.column_stack([np.full(len(dataset_rows), index), dataset_rows]) for index, dataset_rows in enumerate(rows)]
    )
    lengths = np.concatenate(
        [dataset.lengths[dataset_rows] for dataset, dataset_rows in zip(datasets, rows, strict=True)]
    )
    return examples, lengths.max(axis=1).astype(np.int64)


def _group_by_length(
    datasets: Sequence[ParallelDataset], rows: Sequence[Indices], batch_tokens: int, generator: np.random.Generator
) -> list[Indices]:
    """Group each dataset's `rows` by length, in random order. A group is (examples, 2): dataset index and row."""
    examples, lengths = list_examples(datasets, rows)
    padded_lengths = _round_up_length(lengths)
    order = np.lexsort((generator.random(len(examples)), padded_lengths))
    starts = [0]
    for position, length in enumerate(padded_lengths[order].tolist()):
        if position > starts[-1] and (position + 1 - starts[-1]) * length > batch_tokens:
            starts.append(position)
    groups = np.split(examples[order], starts[1:])
    generator.shuffle(groups)
    return groups


def _collate_batch(datasets: Sequence[ParallelDataset], group: Indices, generator: np.random.Generator) -> Batch:
    sides = list(zip(*(datasets[index].get_example(row, generator) for index, row in group), strict=True))
    length = int(_round_up_length(max(len(sentence) for side in sides for sentence in side)))
    return Batch(*(np.array([sentence + [PAD] * (length - len(sentence)) for sentence in side]) for side in sides))


def _round_up_length(length: int | NDArray[np.integer]) -> Indices:
    """Round `length` up to one of a few values, since oneDNN compiles kernels for each batch shape."""
    step = 2 ** np.maximum(np.ceil(np.log2(length)).astype(int) - 4, 1)  # 2 up to 32, 4 up to 64, and so on
    return np.ceil(length / step).astype(int) * step
