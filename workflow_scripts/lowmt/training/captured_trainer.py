"""The GPU's update: packed batches, and CUDA graphs in place of the thousand kernels that Python would launch.

An update replays one graph for each micro-batch, and one for the optimizer step. The all-reduce between them is not
captured. Every value that changes between updates is in a tensor.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from lowmt.config.settings import Training
from lowmt.environments.device import Device
from lowmt.models.base import DecoderCache, PackableModel
from lowmt.tokenization.vocabulary import PAD
from lowmt.training.batching import Batch, BatchSampler, SamplerState
from lowmt.training.cuda_graphs import GraphRecorder, Procedure, preserve_tensors, verify_graph
from lowmt.training.packing import PackedBatchSampler
from lowmt.training.trainer import MicroBatches, Trainer

logger = logging.getLogger(__name__)

type LossFunction = Callable[[Tensor, Tensor], Tensor]

# Compiling takes about a minute, which only a long training wins back. A batch counts as one for its kernels' latency,
# and as one more for each WORK_PER_BATCH of its tokens times the model's parameters.
MIN_COMPILED_BATCHES, WORK_PER_BATCH = 25_000, 1e11
MAX_CAPTURED_SPLIT_COUNT = 8  # beyond it, the memory is better spent on larger micro-batches than on graphs


class BackwardGraph(NamedTuple):
    """The forward and backward pass for one batch shape."""

    source: Tensor
    target: Tensor
    replay: Procedure


class CapturedTrainer(Trainer):
    """Checks each graph against the plain computation when it is captured, and uses the latter if that fails."""

    model: PackableModel
    updates_per_synchronization = 50

    def __init__(self, model: PackableModel, training: Training, device: Device, completed_updates: int = 0) -> None:
        super().__init__(model, training, device, completed_updates)
        self.dropout_rate = model.dropout.rate_tensor = torch.zeros((), device=device.type)
        for parameter in self.parameters:
            parameter.grad = torch.zeros_like(parameter)
        self.gradients = [parameter.grad for parameter in self.parameters]
        self.compiled_row_length: int | None = None  # longer rows are too rare to compile for
        self.is_capturing, self.recorder = True, GraphRecorder()
        self.backward_graphs: dict[tuple[int, ...], BackwardGraph] = {}
        self.step_graph: Procedure | None = None

    def iterate_batches(self, sampler: BatchSampler, start: SamplerState) -> Iterator[tuple[Batch, SamplerState]]:
        packed_sampler = PackedBatchSampler(sampler, max(self.device.threads // self.device.count - 1, 1))
        if self._should_compile():
            self.compiled_row_length = packed_sampler.row_length
        return packed_sampler.iterate_batches(start)

    def _should_compile(self) -> bool:
        training, parameter_count = self.training, sum(parameter.numel() for parameter in self.parameters)
        work = training.batch_tokens * (2 if training.rdrop else 1) * parameter_count
        batch_count = training.updates * training.accumulate / self.device.count
        return batch_count * (1 + work / WORK_PER_BATCH) >= MIN_COMPILED_BATCHES

    def _set_scalars(self, epoch: int, token_count: int) -> None:
        super()._set_scalars(epoch, token_count)
        self.dropout_rate.fill_(self.model.dropout.rate)

    def _compute_logits(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor, DecoderCache]:
        output, cache = self.model.forward_packed(source, target)
        return self.model.compute_logits(output.flatten(0, 1)), target.flatten(), cache

    def _prepare_gradients(self, micro_batches: MicroBatches) -> None:
        if self.is_capturing:
            try:
                self._capture_missing_graphs([*micro_batches.values()])
            except RuntimeError as error:
                self._discard_graphs()
                if isinstance(error, torch.OutOfMemoryError) and self.split_count < MAX_CAPTURED_SPLIT_COUNT:
                    raise
                logger.warning("Training continues without CUDA graphs, and so more slowly: %s", _format_error(error))
                self.is_capturing = False
        torch._foreach_zero_(self.gradients)

    def _accumulate_gradients(self, batch: Batch) -> None:
        if graph := self.backward_graphs.get(self._get_graph_key(batch)):
            self._load_batch(graph, batch)
            graph.replay()
        else:
            self._add_gradients(self.compute_loss, *self._move_to_device(batch))

    def _apply_gradients(self) -> None:
        (self.step_graph or super()._apply_gradients)()

    def _add_gradients(self, compute_loss: LossFunction, source: Tensor, target: Tensor) -> None:
        loss = self._record_and_scale_loss(compute_loss(source, target))
        torch._foreach_add_(self.gradients, torch.autograd.grad(loss, self.parameters))

    def _capture_missing_graphs(self, batches: Sequence[Batch]) -> None:
        for batch in batches:
            if (key := self._get_graph_key(batch)) not in self.backward_graphs:
                self.backward_graphs[key] = self._capture_fastest_backward(batch)
        self.step_graph = self.step_graph or self._capture_step()

    def _capture_fastest_backward(self, batch: Batch) -> BackwardGraph:
        if batch.source.shape[1] == self.compiled_row_length and not self.is_guided:
            logger.info("Compiling the model for batches of %d rows of %d tokens.", *batch.source.shape)
            try:
                return self._capture_backward(torch.compile(self.compute_loss, fullgraph=True, dynamic=False), batch)
            except torch.OutOfMemoryError:
                raise
            except Exception as error:  # the compiler's errors have no common base class
                logger.warning("Training continues without compilation, and so more slowly: %s", _format_error(error))
                self.compiled_row_length = None
        return self._capture_backward(self.compute_loss, batch)

    def _capture_backward(self, compute_loss: LossFunction, batch: Batch) -> BackwardGraph:
        """Capture on padding and verify on `batch`, so that a graph which ignores its inputs is rejected."""
        source, target = (torch.full(side.shape, PAD, device=self.device.type) for side in batch)
        replay = self.recorder.record_graph(partial(self._add_gradients, compute_loss, source, target))
        graph = BackwardGraph(source, target, replay)
        # The sides are swapped, since the gradient of a batch that the model has memorized is mostly rounding error.
        self._load_batch(graph, Batch(batch.target, batch.source))
        torch._foreach_zero_(self.gradients)
        with preserve_tensors([self.dropout_rate, self.loss_scaler.scale]):
            self.dropout_rate.zero_()  # compiled code draws other masks
            self.loss_scaler.scale.div_(16).clamp_(max=1)  # far from an overflow
            verify_graph(replay, partial(self._add_gradients, self.compute_loss, source, target), self.gradients, [])
        return graph

    def _capture_step(self) -> Procedure:
        plain_step, scaler = super()._apply_gradients, self.loss_scaler
        self.optimizers.allocate_states()
        state = [*self.gradients, *self.optimizers.list_state_tensors(), scaler.scale, scaler.has_diverged]
        state.append(self.statistics.totals)
        with preserve_tensors([*self.parameters, *state]):
            replay = self.recorder.record_graph(plain_step)
        for gradient in self.gradients:
            gradient.normal_()
        with preserve_tensors([self.learning_rate_factor]):
            self.learning_rate_factor.fill_(1)  # that of the first update is 0
            verify_graph(replay, plain_step, self.parameters, state)
        return replay

    def _discard_graphs(self) -> None:
        self.recorder, self.backward_graphs, self.step_graph = GraphRecorder(), {}, None

    def _get_graph_key(self, batch: Batch) -> tuple[int, ...]:
        return *batch.source.shape, self.is_guided

    def _load_batch(self, graph: BackwardGraph, batch: Batch) -> None:
        for buffer, tokens in zip((graph.source, graph.target), self._move_to_device(batch), strict=True):
            buffer.copy_(tokens)


def _format_error(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition('\n')[0]}"
