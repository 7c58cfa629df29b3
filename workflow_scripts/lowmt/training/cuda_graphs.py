"""Capture a function as a CUDA graph, and verify the graph against a reference before it is used."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import torch
from torch import Tensor, nn

type Procedure = Callable[[], None]  # reads and writes only tensors that outlive it, so a graph can replace it

MAX_RELATIVE_ERROR = 0.1  # fused half-precision kernels round differently, which moves a gradient by a few percent


class GraphMismatchError(RuntimeError):
    """A graph's result differs from that of its reference."""


class GraphRecorder:
    """Records graphs that share one memory pool. That is safe because no graph leaves a result in the pool."""

    def __init__(self) -> None:
        self.graphs: list[torch.cuda.CUDAGraph] = []

    @cached_property
    def stream(self) -> torch.cuda.Stream:
        return torch.cuda.Stream()

    def record_graph(self, procedure: Procedure) -> Procedure:
        """Run `procedure` twice as a warm-up, and return the replay function of its graph."""
        self.stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self.stream):
                procedure()  # compiles and tunes kernels, which synchronizes
                with forbid_synchronization():  # one inside the capture would leave CUDA's generator unusable
                    procedure()
        finally:
            torch.cuda.current_stream().wait_stream(self.stream)
        graph, pool = torch.cuda.CUDAGraph(), self.graphs[0].pool() if self.graphs else None
        # In the default error mode, a call from NCCL's watchdog thread would abort the capture.
        with torch.cuda.graph(graph, pool, self.stream, capture_error_mode="thread_local"):
            procedure()
        self.graphs.append(graph)
        return graph.replay


@contextmanager
def forbid_synchronization() -> Iterator[None]:
    """Make any operation that waits for the GPU raise `RuntimeError`."""
    with warnings.catch_warnings(action="ignore"):  # that this mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@contextmanager
def preserve_tensors(tensors: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    """Yield copies of `tensors`, and restore their values in place on exit."""
    copies = [tensor.detach().clone() for tensor in tensors]
    try:
        yield copies
    finally:
        with torch.no_grad():
            for tensor, copy in zip(tensors, copies, strict=True):
                tensor.copy_(copy)


def verify_graph(replay: Procedure, reference: Procedure, outputs: Sequence[Tensor], state: Sequence[Tensor]) -> None:
    """Raise `GraphMismatchError` unless `replay` changes `outputs` as `reference` does.

    `state` holds the other tensors that they write. All of them keep their present values.
    """
    changes = []
    for procedure in (reference, replay):
        with preserve_tensors(outputs) as initial_values, preserve_tensors(state):
            procedure()
            changes.append(torch._foreach_sub([output.detach() for output in outputs], initial_values))
    error = nn.utils.get_total_norm(torch._foreach_sub(*changes)).item()
    expected_norm = nn.utils.get_total_norm(changes[0]).item()
    if not error <= MAX_RELATIVE_ERROR * expected_norm:  # true for NaN too
        raise GraphMismatchError(f"its result differs by {error:.3g} from the plain one, of norm {expected_norm:.3g}")
