"""One update, and the dev loss."""

import logging
import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from lowmt.config.settings import Training
from lowmt.environments.device import Device
from lowmt.models.base import DecoderCache, TranslationModel
from lowmt.models.devices import copy_to_device, enable_autocast, get_compute_dtype, seed_generators
from lowmt.tokenization.vocabulary import PAD
from lowmt.training.batching import Batch, BatchSampler, SamplerState
from lowmt.training.distributed import all_reduce_sum, shard_batches
from lowmt.training.guided_alignment import IbmModel1, compute_alignment_loss
from lowmt.training.loss_scaling import LossScaler
from lowmt.training.losses import compute_negative_log_likelihood, compute_rdrop_loss, compute_smoothed_cross_entropy
from lowmt.training.optimizers import Optimizers
from lowmt.training.schedules import get_dropout_rate, get_guidance_weight, get_learning_rate_factor
from lowmt.training.statistics import UpdateStatistics

logger = logging.getLogger(__name__)

type MicroBatches = dict[tuple[int, int], Batch]  # by shard index and split index

MAX_GRADIENT_NORM = 1.0
MAX_SPLIT_COUNT = 64
LOGIT_ROW_MULTIPLE = 32  # oneDNN compiles the output projection for each row count
SEED_MULTIPLIER = 1_000_003


class Trainer:
    """Trains any model on padded batches. `CapturedTrainer` runs the same loss and step faster on a GPU."""

    updates_per_synchronization = 1

    def __init__(self, model: TranslationModel, training: Training, device: Device, completed_updates: int = 0) -> None:
        self.model, self.training, self.device = model.to(device.type), training, device
        self.parameters, self.completed_updates = list(model.parameters()), completed_updates
        self.optimizers = Optimizers(model, training, get_compute_dtype(device))
        self.loss_scaler, self.statistics = LossScaler(device), UpdateStatistics(device.type)
        model.train()
        self.aligner: IbmModel1 | None = None
        self.is_guided = False
        self.split_count = 1  # micro-batches for each batch, doubled whenever the GPU runs out of memory
        dtype = torch.float64 if device.type == "cpu" else torch.float32  # what each device's fused kernels take
        self.learning_rate_factor, self.guidance_weight, self.token_count = (
            torch.ones((), dtype=dtype, device=device.type) for _ in range(3)
        )

    def iterate_batches(self, sampler: BatchSampler, start: SamplerState) -> Iterator[tuple[Batch, SamplerState]]:
        """Yield the examples of `sampler` in the kind of batches that this trainer is fastest on."""
        return sampler.iterate_batches(start)

    def run_update(self, batches: Sequence[Batch], epoch: int) -> int:
        """Run one optimizer step on `batches` and return their target token count.

        A GPU may still be working on it. If the gradient is not finite, the weights stay unchanged.
        """
        if not self.model.training:  # the call visits every module, which takes as long as a small update on a GPU
            self.model.train()
        token_count = sum(batch.target_token_count for batch in batches)
        self._set_scalars(epoch, token_count)
        self._compute_gradients(batches)
        all_reduce_sum([parameter.grad for parameter in self.parameters])
        self._apply_gradients()
        self.completed_updates += 1
        return token_count

    def synchronize_updates(self) -> None:
        """Wait for the updates so far. Raise `FloatingPointError` if the training diverged in one of them."""
        if self.loss_scaler.has_diverged:
            raise FloatingPointError

    @torch.no_grad()
    def compute_dev_loss(self, batches: Sequence[Batch]) -> float:
        """Return the negative log-likelihood in bits per token. Raise `FloatingPointError` if it is not finite."""
        self.model.eval()
        total = torch.zeros((), dtype=torch.float64, device=self.device.type)
        for batch in shard_batches(batches, self.split_count).values():
            with enable_autocast(self.device):
                logits, tokens, _ = self._compute_logits(*self._move_to_device(batch))
            total += compute_negative_log_likelihood(logits, tokens)
        all_reduce_sum([total])
        if not total.isfinite():
            raise FloatingPointError
        return total.item() / sum(batch.target_token_count for batch in batches) / math.log(2)

    def compute_loss(self, source: Tensor, target: Tensor) -> Tensor:
        """Return the training loss, summed over the tokens of `target`."""
        training = self.training
        if training.rdrop:
            source, target = source.repeat(2, 1), target.repeat(2, 1)
        with enable_autocast(self.device):
            logits, tokens, cache = self._compute_logits(source, target)
        if training.rdrop:
            loss = compute_rdrop_loss(logits, tokens.chunk(2)[0], training.label_smoothing, training.rdrop)
        else:
            loss = compute_smoothed_cross_entropy(logits, tokens, training.label_smoothing)
        if self.aligner and self.is_guided:
            (key, _), is_masked = cache.cross_attention[-1], cache.source_padding
            alignment = self.aligner.compute_alignment(source, target, is_masked[:, 0])
            with enable_autocast(self.device):
                loss = loss + self.guidance_weight * compute_alignment_loss(cache.last_query, key, is_masked, alignment)
        return loss

    def _set_scalars(self, epoch: int, token_count: int) -> None:
        """Set the values that differ between updates."""
        guidance_weight = get_guidance_weight(self.completed_updates, self.training)
        self.is_guided = bool(self.aligner and guidance_weight)
        self.model.dropout.rate = get_dropout_rate(epoch, self.training)
        self.guidance_weight.fill_(guidance_weight)
        self.learning_rate_factor.fill_(get_learning_rate_factor(self.completed_updates, self.training))
        self.token_count.fill_(token_count)

    def _compute_gradients(self, batches: Sequence[Batch]) -> None:
        """Compute the gradients of this process's shard of `batches`, splitting them until they fit the GPU."""
        seed = self.training.seed * SEED_MULTIPLIER + self.completed_updates
        while True:
            micro_batches = shard_batches(batches, self.split_count)
            try:
                self._prepare_gradients(micro_batches)
                self.statistics.update_loss.zero_()  # only now, since capturing a graph adds to it
                for index, batch in micro_batches.items():
                    seed_generators(self.device, hash((seed, *index)) % 2**32)  # the same dropout masks in any process
                    self._accumulate_gradients(batch)
                break
            except torch.OutOfMemoryError:
                if self.split_count == MAX_SPLIT_COUNT:
                    raise
            self.split_count *= 2
            logger.info("The GPU is out of memory, so each batch is now split into %d micro-batches.", self.split_count)
        for parameter in self.parameters:
            if parameter.grad is None:  # a batch had fewer rows than there are processes
                parameter.grad = torch.zeros_like(parameter)

    def _prepare_gradients(self, micro_batches: MicroBatches) -> None:
        """Reset the gradients, before those of `micro_batches` are accumulated."""
        self.model.zero_grad()

    def _accumulate_gradients(self, batch: Batch) -> None:
        self._record_and_scale_loss(self.compute_loss(*self._move_to_device(batch))).backward()

    def _record_and_scale_loss(self, loss: Tensor) -> Tensor:
        self.statistics.update_loss.add_(loss.detach())
        return loss * self.loss_scaler.scale

    def _apply_gradients(self) -> None:
        """Normalize and clip the gradients, and step the optimizers. No value is read back from the device."""
        gradients = [parameter.grad for parameter in self.parameters]
        torch._foreach_mul_(gradients, 1 / (self.token_count * self.loss_scaler.scale))
        gradient_norm = nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM)
        self.statistics.add_update(self.token_count, gradient_norm)
        is_finite = gradient_norm.isfinite()
        self.optimizers.step(self.learning_rate_factor, is_finite)
        self.loss_scaler.update_scale(is_finite)

    def _compute_logits(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor, DecoderCache]:
        """Return the logits, the tokens that they predict, and the decoder's cache."""
        states, cache = self.model(source, target)
        output = pad(states.output, (0, 0, 0, -len(states.output) % LOGIT_ROW_MULTIPLE))
        return self.model.compute_logits(output), target[target != PAD], cache

    def _move_to_device(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return copy_to_device(batch.source, self.device), copy_to_device(batch.target, self.device)
