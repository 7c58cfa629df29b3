"""Estimate the floating-point operations and the time of training a model, and of translating with it."""

from typing import NamedTuple

from lowmt.config.backends import BACKENDS, DEFAULT_BACKEND
from lowmt.config.schema import SizePreset
from lowmt.config.settings import Architecture, Training
from lowmt.environments.device import DeviceType
from lowmt.planning.corpus_size import CorpusSize

CHARACTERS_PER_TOKEN = 3.5
BATCH_OVERHEAD_FLOPS = 14e9  # the cost of a batch's many small operations on a CPU, independent of the model's size
SEARCH_FLOPS = 12  # per parameter and source token, at beam 4
DATASTORE_KEY_FLOPS = 3  # per parameter, to compute and index one key
# The stepwise engine's throughput relative to training. ONNX Runtime's is in int8, with a search that tunes the length.
TORCH_SEARCH_EFFICIENCY, ONNX_SEARCH_EFFICIENCY = 0.15, 0.5
TORCH_START_SECONDS, ONNX_CONVERSION_SECONDS = 5, 15
IMPORT_FLOPS = 3e4  # per parameter of a pretrained model, to convert it and to select two languages' tags
MIN_CPU_BATCH_SECONDS = 0.03  # Python's overhead

# For a GPU, these are derived from operation counts and typical latencies. `make bench-gpu` prints their error.
REFERENCE_WIDTH = 512  # of the model whose throughput a GPU's `gflops` states
GPU_ATTENTION_FLOPS = 6000  # per token and unit of width, over a packed row at a quarter of a product's efficiency
GPU_OPTIMIZER_FLOPS = 7000  # per parameter: the equivalent of the step's memory traffic
LAYER_KERNELS, STEP_KERNELS, KERNEL_SECONDS = 60, 200, 3e-6  # in a CUDA graph
UNCAPTURED_LAYER_SECONDS = 3e-3  # Python's time to launch a layer's kernels, forward and backward
VALIDATION_SECONDS, SAVE_SECONDS_PER_PARAMETER = 0.3, 3e-8
GPU_SEARCH_TOKEN_SECONDS = 2e-5  # Python's share of a source token
COMPILATION_SECONDS = 60  # for each training


class ModelDimensions(NamedTuple):
    architecture: Architecture
    vocabulary_size: int
    backend: str = DEFAULT_BACKEND

    @classmethod
    def from_preset(cls, preset: SizePreset) -> ModelDimensions:
        return cls(preset.architecture, preset.vocabulary.size)

    @property
    def layer_cost(self) -> float:
        """The depth in units of an encoder layer."""
        return self.architecture.encoder_layers + 1.5 * self.architecture.decoder_layers

    @property
    def non_embedding_parameter_count(self) -> int:
        width, ffn = self.architecture.width, self.architecture.ffn
        encoders, decoders = self.architecture.encoder_layers, self.architecture.decoder_layers
        return width * (4 * width * (encoders + 2 * decoders) + 2 * ffn * (encoders + decoders))

    @property
    def parameter_count(self) -> int:
        return self.non_embedding_parameter_count + self.architecture.width * self.vocabulary_size


def estimate_token_count(size: CorpusSize) -> float:
    """Return the token count of one side."""
    return size.character_count / CHARACTERS_PER_TOKEN


def estimate_search_flops(dimensions: ModelDimensions, size: CorpusSize) -> float:
    return SEARCH_FLOPS * estimate_token_count(size) * dimensions.parameter_count


def estimate_stepwise_search_seconds(
    dimensions: ModelDimensions, size: CorpusSize, gflops: float, device: DeviceType
) -> float:
    """Return the time in which the stepwise engine translates a text of `size` with one model, on torch."""
    host_seconds = estimate_token_count(size) * GPU_SEARCH_TOKEN_SECONDS if device == "cuda" else 0
    return host_seconds + estimate_search_flops(dimensions, size) / (TORCH_SEARCH_EFFICIENCY * gflops * 1e9)


def estimate_onnx_search_seconds(dimensions: ModelDimensions, size: CorpusSize, gflops: float) -> float:
    return estimate_search_flops(dimensions, size) / (ONNX_SEARCH_EFFICIENCY * gflops * 1e9)


def estimate_import_seconds(dimensions: ModelDimensions, cpu_gflops: float) -> float:
    return TORCH_START_SECONDS + IMPORT_FLOPS * dimensions.parameter_count / (cpu_gflops * 1e9)


def estimate_update_seconds(
    dimensions: ModelDimensions, training: Training, gflops: float, device: DeviceType
) -> float:
    if device == "cuda":
        return _estimate_gpu_update_seconds(dimensions, training, gflops)
    flops = _estimate_cpu_update_flops(dimensions, training)
    return max(flops / (gflops * 1e9), MIN_CPU_BATCH_SECONDS * training.accumulate)


def _estimate_cpu_update_flops(dimensions: ModelDimensions, training: Training) -> float:
    # Norms, activations and softmax scale with the size of their output, so they matter most in a narrow model.
    elementwise_flops = 500 * dimensions.architecture.width * dimensions.layer_cost + 60 * dimensions.vocabulary_size
    return (
        6 * _count_update_tokens(training) * (dimensions.parameter_count + elementwise_flops)
        + _estimate_muon_flops(dimensions, training)
        + BATCH_OVERHEAD_FLOPS * training.accumulate
    )


def _estimate_gpu_update_seconds(dimensions: ModelDimensions, training: Training, gflops: float) -> float:
    """Return the sum of the arithmetic, the kernels' latency, and an update's share of validating and saving."""
    architecture, parameter_count = dimensions.architecture, dimensions.parameter_count
    attention_count = architecture.encoder_layers + 2 * architecture.decoder_layers
    token_flops = 6 * parameter_count + GPU_ATTENTION_FLOPS * architecture.width * attention_count
    # Memory traffic grows with the width, and products with its square. They take equal times at REFERENCE_WIDTH.
    flops = _count_update_tokens(training) * token_flops * (1 + REFERENCE_WIDTH / architecture.width) / 2
    flops += _estimate_muon_flops(dimensions, training) + GPU_OPTIMIZER_FLOPS * parameter_count
    kernel_count = STEP_KERNELS + LAYER_KERNELS * dimensions.layer_cost * training.accumulate
    seconds = flops / (gflops * 1e9) + kernel_count * KERNEL_SECONDS
    if not BACKENDS[dimensions.backend].is_packable:
        seconds = max(seconds, UNCAPTURED_LAYER_SECONDS * dimensions.layer_cost * training.accumulate)
    return seconds + (VALIDATION_SECONDS + SAVE_SECONDS_PER_PARAMETER * parameter_count) / training.validate_every


def _count_update_tokens(training: Training) -> int:
    return training.batch_tokens * training.accumulate * (2 if training.rdrop else 1)


def _estimate_muon_flops(dimensions: ModelDimensions, training: Training) -> float:
    flops = 24 * dimensions.non_embedding_parameter_count * dimensions.architecture.width
    return flops if training.optimizer == "muon" else 0
