"""The runtime that runs a model's ONNX export on a CPU, without torch. `lowmt.models.onnx_export` has the graphs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from lowmt.decoding.prefix_cache import PrefixCache
from lowmt.decoding.runtime import Array, NeighborSearch
from lowmt.environments.device import Device
from lowmt.errors import LowmtError
from lowmt.storage.file_names import ONNX_DECODER, ONNX_ENCODER

if TYPE_CHECKING:  # it imports FAISS
    from lowmt.decoding.datastore import Datastore

SLOW_FUSIONS = {"SkipLayerNormFusion"}  # its kernel takes three times as long as the two that it replaces


class OnnxSession:
    def __init__(self, model: OnnxStepModel, source: Array) -> None:
        self.decoder, self.input_names = model.decoder, model.decoder_input_names
        # The padding mask, and then each layer's keys and values.
        self.source_states: list[NDArray[Any]] = model.encoder.run(None, {"source": source})
        self.cache, self.position = PrefixCache(self.source_states[1:]), 0

    def step(self, tokens: Array, banned_tokens: Array) -> tuple[Array, Array]:
        cache = self.cache
        step_inputs = tokens.reshape(cache.is_attended.shape[:2]), banned_tokens, np.array([self.position])
        inputs = *step_inputs, cache.is_attended, *self.source_states, *cache.states
        probabilities, knn_keys, *new_states = self.decoder.run(None, dict(zip(self.input_names, inputs, strict=True)))
        cache.append(new_states)
        self.position += 1
        return probabilities, knn_keys

    def reorder(self, sentence_indices: Array, hypothesis_indices: Array) -> None:
        self.cache.reorder(sentence_indices, hypothesis_indices)
        if len(sentence_indices) < len(self.source_states[0]):
            self.source_states = [state.take(sentence_indices, axis=0) for state in self.source_states]


class OnnxStepModel:
    def __init__(self, directory: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # batches run in parallel instead, which scales better
        options.enable_mem_pattern = False  # every step has other shapes
        try:
            # From bytes, a graph cannot name another file to read.
            self.encoder, self.decoder = (
                onnxruntime.InferenceSession(
                    (directory / name).read_bytes(), options, ["CPUExecutionProvider"], disabled_optimizers=SLOW_FUSIONS
                )
                for name in (ONNX_ENCODER, ONNX_DECODER)
            )
        except Exception as error:  # its errors share no base class
            raise LowmtError(
                f"{directory} has no valid ONNX model ({error}). Copy its whole directory again."
            ) from None
        self.decoder_input_names = [node.name for node in self.decoder.get_inputs()]

    def start_session(self, source: Array) -> OnnxSession:
        return OnnxSession(self, source)


class OnnxRuntime:
    batch_sentences = 48
    memory_error: type[Exception] = MemoryError

    def __init__(self, device: Device) -> None:
        self.worker_count = device.threads

    def load_model(self, directory: Path) -> OnnxStepModel:
        return OnnxStepModel(directory)

    def load_neighbor_search(self, datastore: Datastore) -> NeighborSearch:
        return datastore

    def from_numpy(self, array: NDArray[Any]) -> NDArray[Any]:
        return array

    to_numpy = from_numpy

    def scatter_add(self, matrix: Array, columns: Array, values: Array) -> None:
        np.add.at(matrix, (np.arange(len(matrix))[:, None], columns), values)

    def find_top_k(self, matrix: Array, k: int) -> tuple[Array, Array]:
        """Take `k` vectorized passes of `argmax`, which is faster than one of `argpartition`."""
        rows = np.arange(len(matrix))
        values, columns = np.empty((len(matrix), k), matrix.dtype), np.empty((len(matrix), k), np.int64)
        for rank in range(k):
            best = columns[:, rank] = matrix.argmax(axis=1)
            values[:, rank], matrix[rows, best] = matrix[rows, best], -1
        with np.errstate(divide="ignore"):
            return np.log(values), columns
