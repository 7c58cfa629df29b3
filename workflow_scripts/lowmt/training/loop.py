"""The training loop: resume, update, validate, save and stop."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import torch

from lowmt.environments.device import Device
from lowmt.errors import LowmtError
from lowmt.models.base import PackableModel, TranslationModel
from lowmt.models.devices import configure_process
from lowmt.models.loading import load_backend, load_weights
from lowmt.progress import ProgressReporter
from lowmt.tokenization.vocabulary import Vocabulary
from lowmt.training.batching import Batch, BatchSampler, ParallelDataset, SamplerState, iterate_once
from lowmt.training.captured_trainer import CapturedTrainer
from lowmt.training.checkpoints import CheckpointDirectory, TrainingProgress, TrainingState
from lowmt.training.copying import CopyAugmenter
from lowmt.training.distributed import get_rank, get_world_size
from lowmt.training.guided_alignment import IbmModel1
from lowmt.training.history import Validation
from lowmt.training.schedules import get_guidance_weight, get_learning_rate_factor, should_stop_early
from lowmt.training.specification import TrainingSpecification
from lowmt.training.statistics import ScalarWriter
from lowmt.training.trainer import Trainer

logger = logging.getLogger(__name__)

type WriterFactory = Callable[[Path, int], ScalarWriter]  # takes the checkpoint directory and the next update

SAVE_INTERVAL_SECONDS = 300
LOG_INTERVAL_UPDATES = 10  # a trainer that synchronizes less often logs at each synchronization
MAX_DEV_FRACTION = 0.15  # of the tokens trained on between two validations
MIN_DEV_TOKENS = 15_000
THROUGHPUT_WINDOW_INTERVALS = 80  # between two synchronizations: one update on a CPU
ALIGNER_TRAINING_TOKENS = 600_000


def train_model(
    specification: TrainingSpecification,
    device: Device,
    checkpoint_directory: Path,
    open_writer: WriterFactory | None = None,
) -> None:
    """Train until `updates` or early stopping, resuming from the state in `checkpoint_directory` if there is one."""
    configure_process(device)
    try:
        _run_training(specification, device, checkpoint_directory, open_writer)
    except torch.OutOfMemoryError:
        backend = load_backend(specification.backend, specification.architecture, specification.vocabulary_directory)
        with torch.device("meta"):
            parameter_count = _count_parameters(backend.build_model())
        raise LowmtError(
            f"Training {parameter_count / 1e6:,.1f} million parameters does not fit the GPU's memory. Request a GPU "
            "with more memory, or choose a smaller model: with `pretrained` if it is fine-tuned, and else with `size`."
        ) from None


def _run_training(
    specification: TrainingSpecification, device: Device, checkpoint_directory: Path, open_writer: WriterFactory | None
) -> None:
    training, vocabulary = specification.training, Vocabulary(specification.vocabulary_directory)
    sampler = BatchSampler(specification.data, vocabulary, training, specification.noise)
    dev_batches = _build_dev_batches(specification, vocabulary)
    checkpoints = CheckpointDirectory(checkpoint_directory)
    trainer, progress = build_trainer(specification, device, checkpoints.load_state())
    _log_training_start(trainer, sampler)
    if training.copying or get_guidance_weight(progress.update, training):
        samples = _sample_alignment_batches(sampler)
        aligner = IbmModel1(
            ((torch.from_numpy(source), torch.from_numpy(target)) for source, target in samples), len(vocabulary)
        )
        trainer.aligner = aligner
        if training.copying:
            sampler.enable_copying(CopyAugmenter(vocabulary, aligner.table.view(aligner.size, -1).numpy(), samples))
    writer = open_writer(checkpoint_directory, progress.update + 1) if open_writer and get_rank() == 0 else None
    try:
        _run_updates(trainer, progress, sampler, dev_batches, checkpoints, writer)
    except FloatingPointError:
        raise LowmtError(
            f"The loss became NaN after update {progress.update:,}. Lower this model's `learning_rate`, or "
            f"raise its `warmup`. The last finite state, if one was saved, is kept in {checkpoint_directory}."
        ) from None
    finally:
        if writer:
            writer.close()
    if progress.update < training.updates:
        logger.info("Stopping early: the dev loss has not improved in %d validations.", training.patience)


def build_trainer(
    specification: TrainingSpecification, device: Device, state: TrainingState | None = None
) -> tuple[Trainer, TrainingProgress]:
    """Return a trainer at `state`; or without one, at the parent's weights or at new ones."""
    backend = load_backend(specification.backend, specification.architecture, specification.vocabulary_directory)
    model, progress = backend.build_model(), state.progress if state else TrainingProgress()
    if state:
        model.load_state_dict(state.weights)
    elif specification.parent_directory:
        model.load_state_dict(load_weights(specification.parent_directory))
    else:
        backend.initialize_weights(model, specification.training)
    trainer = select_trainer_class(model, device)(model, specification.training, device, progress.update)
    if state:
        trainer.optimizers.load_states(state.optimizer_states)
        trainer.loss_scaler.load_scale(state.loss_scale)
        logger.info("Resuming after update %s.", f"{progress.update:,}")
    return trainer, progress


def select_trainer_class(model: TranslationModel, device: Device) -> type[Trainer]:
    """On a CPU, attention over whole packed rows costs more than packing saves."""
    return CapturedTrainer if device.type == "cuda" and isinstance(model, PackableModel) else Trainer


def _run_updates(
    trainer: Trainer,
    progress: TrainingProgress,
    sampler: BatchSampler,
    dev_batches: Sequence[Batch],
    checkpoints: CheckpointDirectory,
    writer: ScalarWriter | None,
) -> None:
    training, history, initial_seconds = trainer.training, progress.history, progress.seconds
    batch_iterator, last_save_time = trainer.iterate_batches(sampler, progress.sampler_state), time.monotonic()
    reporter = ProgressReporter("updates", training.updates, progress.update)
    intervals = deque[tuple[int, float]](maxlen=THROUGHPUT_WINDOW_INTERVALS)  # token count and seconds
    while progress.update < training.updates and not should_stop_early(history, training):
        start_time, previous_update = time.monotonic(), progress.update
        intervals.append((_run_until_synchronization(trainer, batch_iterator, progress), time.monotonic() - start_time))
        progress.seconds = initial_seconds + reporter.elapsed_seconds
        if is_validated := progress.update % training.validate_every == 0 or progress.update == training.updates:
            history.append(Validation(progress.update, trainer.compute_dev_loss(dev_batches), progress.seconds))
        token_count, seconds = map(sum, zip(*intervals, strict=True))
        if is_validated or progress.update // LOG_INTERVAL_UPDATES > previous_update // LOG_INTERVAL_UPDATES:
            dev_scalars = {"loss/dev": history[-1].dev_loss} if is_validated else {}
            _log_scalars(trainer, writer, dev_scalars | {"tokens_per_second": token_count / seconds})
        if get_rank() == 0 and (is_validated or time.monotonic() - last_save_time > SAVE_INTERVAL_SECONDS):
            if writer:
                writer.flush()  # a resumed training does not log these updates again
            weights, optimizer_states = trainer.model.state_dict(), trainer.optimizers.get_states()
            checkpoints.save_state(TrainingState(progress, weights, optimizer_states, trainer.loss_scaler.get_scale()))
            last_save_time = time.monotonic()
        dev_loss = [f"dev loss {history[-1].dev_loss:.3f}"] if history else []
        reporter.report(progress.update, f"{token_count / seconds:,.0f} tokens/s", *dev_loss, force=is_validated)


def _run_until_synchronization(
    trainer: Trainer, batch_iterator: Iterator[tuple[Batch, SamplerState]], progress: TrainingProgress
) -> int:
    """Queue updates, at most up to the next validation, and wait for them. Return their target token count."""
    training, token_count = trainer.training, 0
    until_validation = training.validate_every - progress.update % training.validate_every
    for _ in range(min(trainer.updates_per_synchronization, until_validation, training.updates - progress.update)):
        batches, sampler_states = zip(*islice(batch_iterator, training.accumulate), strict=True)
        token_count += trainer.run_update(batches, sampler_states[0].epoch)
    trainer.synchronize_updates()
    progress.update, progress.sampler_state = trainer.completed_updates, sampler_states[-1]
    return token_count


def _log_scalars(trainer: Trainer, writer: ScalarWriter | None, scalars: dict[str, float]) -> None:
    """Write `scalars` and the trainer's own. A process without a `writer` still contributes its loss."""
    training, update = trainer.training, trainer.completed_updates
    learning_rate = training.learning_rate * get_learning_rate_factor(update - 1, training)
    scalars = scalars | trainer.statistics.collect_means() | {"learning_rate": learning_rate}
    if writer:
        for tag, value in scalars.items():
            writer.add_scalar(tag, value, update)


def _sample_alignment_batches(sampler: BatchSampler) -> list[Batch]:
    batch_count = min(math.ceil(ALIGNER_TRAINING_TOKENS / sampler.training.batch_tokens), sampler.training.updates)
    return [batch for batch, _ in islice(sampler.iterate_batches(SamplerState()), batch_count)]


def _build_dev_batches(specification: TrainingSpecification, vocabulary: Vocabulary) -> list[Batch]:
    """Return the dev batches. A large dev set is subsampled, so that validation cannot dominate a short training."""
    training = specification.training
    interval_tokens = min(training.validate_every, training.updates) * training.batch_tokens * training.accumulate
    datasets = [ParallelDataset(config, vocabulary, specification.noise) for config in specification.dev]
    return list(iterate_once(datasets, training.batch_tokens, max(MAX_DEV_FRACTION * interval_tokens, MIN_DEV_TOKENS)))


def _count_parameters(model: TranslationModel) -> int:
    return sum(parameter.numel() for parameter in model.parameters())


def _log_training_start(trainer: Trainer, sampler: BatchSampler) -> None:
    parameter_count = _count_parameters(trainer.model)
    processes = f", {get_world_size()} processes" if get_world_size() > 1 else ""
    logger.info(
        "Training %.1f million parameters on %s examples (%s, %s%s).",
        *(parameter_count / 1e6, f"{sampler.row_count:,}", trainer.device.type, trainer.device.precision, processes),
    )
