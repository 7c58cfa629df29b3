"""Derive a training schedule from a corpus size and an update count."""

import math
from bisect import bisect_right
from typing import Any, NamedTuple

from lowmt.config.settings import Training
from lowmt.planning.corpus_size import CorpusSize
from lowmt.planning.costs import estimate_token_count

MAX_EPOCHS = 100  # further epochs gain little
DEFAULT_EPOCHS = 40  # without a budget
MIN_CONVERGENCE_UPDATES = 600  # however small the corpus
VALIDATION_COUNT = 10
COPYING_FRACTION = 0.1  # of the examples, in `auto` and in fine-tuning
DROPOUT_RATES, DROPOUT_EPOCH_THRESHOLDS = (0.1, 0.2, 0.3), (20, 50)  # each threshold selects the next rate


class TrainingPreset(NamedTuple):
    """The defaults of a model's settings, and the limits of its schedule."""

    training: Training
    default_epochs: int = DEFAULT_EPOCHS
    max_epochs: int = MAX_EPOCHS
    validation_count: int = VALIDATION_COUNT


def estimate_updates_per_epoch(size: CorpusSize, training: Training) -> float:
    token_count = estimate_token_count(size) + 3 * size.row_count  # a tag, an end token and some padding
    return max(token_count / (training.batch_tokens * training.accumulate), 1)


def derive_schedule(updates: int, updates_per_epoch: float, preset: TrainingPreset) -> dict[str, Any]:
    """Return the `Training` values for `updates`. A short run warms up and validates sooner, with less dropout."""
    dropout = DROPOUT_RATES[bisect_right(DROPOUT_EPOCH_THRESHOLDS, updates / updates_per_epoch)]
    return {
        "updates": updates,
        "warmup": max(1, min(preset.training.warmup, updates // 5)),
        "validate_every": min(preset.training.validate_every, math.ceil(updates / preset.validation_count)),
        "dropout": preset.training.dropout if "dropout" in preset.training.model_fields_set else dropout,
    }
