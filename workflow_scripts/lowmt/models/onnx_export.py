"""Export a model's encoder and its decoding step as ONNX graphs, with linear layers in int8.

encoder.onnx:  source -> the padding mask, and each decoder layer's cross-attention keys and values
decoder.onnx:  tokens, banned tokens, their position, those outputs, and a `lowmt.decoding.prefix_cache.PrefixCache`
               -> probabilities, kNN keys, and the tokens' self-attention keys and values
"""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from itertools import batched, chain
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from onnxscript.optimizer import optimize_ir
from torch import Tensor, nn
from torch.export import Dim

from lowmt.models.base import DecoderCache, TranslationModel
from lowmt.models.loading import load_model
from lowmt.models.onnx_quantization import Inputs, quantize_graph
from lowmt.storage.file_names import ONNX_DECODER, ONNX_ENCODER
from lowmt.tokenization.vocabulary import EOS, PAD, UNK

CALIBRATION_SENTENCES, CALIBRATION_STEPS = 32, 24
CALIBRATION_SOURCE_LENGTHS = (2, 8, 32)


class EncoderGraph(nn.Module):
    def __init__(self, model: TranslationModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, source: Tensor) -> tuple[Tensor, ...]:
        cache = self.model.encode(source)
        return cache.source_padding, *chain.from_iterable(cache.cross_attention)


class DecoderGraph(nn.Module):
    def __init__(self, model: TranslationModel) -> None:
        super().__init__()
        self.model = model

    def forward(
        self,
        tokens: Tensor,  # (sentences, beam)
        banned_tokens: Tensor,  # (sentences * beam, any)
        position: Tensor,  # (1,)
        is_attended: Tensor,  # (sentences, beam, slots)
        padding: Tensor,
        source_states: list[Tensor],
        target_states: list[Tensor],  # each (sentences, heads, slots, head width)
    ) -> tuple[Tensor, ...]:
        """Run a sentence's hypotheses as one row, in which each attends to its own slots and to its new token."""
        keys_and_values = [*batched(source_states, 2, strict=True)], [*batched(target_states, 2, strict=True)]
        cache, ranks = DecoderCache(keys_and_values[0], padding, keys_and_values[1]), torch.arange(tokens.size(1))
        is_own_token = (ranks == ranks[:, None]).expand(tokens.size(0), -1, -1)
        is_masked = ~torch.cat([is_attended, is_own_token], dim=2)[:, None]
        states = self.model.decode_masked(tokens, position, is_masked, cache)
        new_states = (state[:, :, is_attended.size(2) :] for state in chain.from_iterable(cache.self_attention))
        return *self.model.predict_next(states, banned_tokens), *new_states


def export_onnx(model_directory: Path, output_directory: Path) -> None:
    model = load_model(model_directory).requires_grad_(False)
    write_float_graphs(model, output_directory)
    quantize_graphs(model, output_directory)


def write_float_graphs(model: TranslationModel, output_directory: Path) -> None:
    source, dynamic = torch.full((2, 5), EOS), Dim.DYNAMIC
    _export_graph(EncoderGraph(model), (source,), [{0: dynamic, 1: dynamic}], output_directory / ONNX_ENCODER)
    padding, *source_states = EncoderGraph(model)(source)
    target_states = [state.new_zeros(2, state.size(1), 7, state.size(3)) for state in source_states]
    step_inputs = (
        torch.full((2, 3), EOS),
        torch.full((6, 4), PAD),
        torch.tensor([1]),
        torch.ones(2, 3, 7, dtype=torch.bool),
    )
    shapes = [
        *({0: dynamic, 1: dynamic}, {0: dynamic, 1: dynamic}, None, {0: dynamic, 1: dynamic, 2: dynamic}),
        {0: dynamic, 3: dynamic},
        *[[{0: dynamic, 2: dynamic}] * len(source_states)] * 2,
    ]
    inputs = *step_inputs, padding, source_states, target_states
    _export_graph(DecoderGraph(model), inputs, shapes, output_directory / ONNX_DECODER)


def quantize_graphs(model: TranslationModel, directory: Path) -> None:
    """Quantize the graphs in `directory`, calibrated on random sources and translations sampled from `model`."""
    generator, vocabulary_size = torch.Generator().manual_seed(0), len(next(model.parameters()))
    sources = [
        torch.randint(UNK + 1, vocabulary_size, (CALIBRATION_SENTENCES, length), generator=generator)
        for length in CALIBRATION_SOURCE_LENGTHS
    ]
    for source in sources:
        source[:, -1] = EOS
    samples = {
        ONNX_ENCODER: ([source.numpy()] for source in sources),
        ONNX_DECODER: (inputs for source in sources for inputs in _sample_decoder_inputs(model, source, generator)),
    }
    for name, inputs in samples.items():
        graph = onnx.load(directory / name)
        quantize_graph(graph, inputs)
        onnx.save(graph, directory / name)


def _sample_decoder_inputs(model: TranslationModel, source: Tensor, generator: torch.Generator) -> Iterator[Inputs]:
    """Yield the inputs of decoder.onnx at each step of sampling one translation of each row of `source`."""
    padding, *source_states = EncoderGraph(model)(source)
    tokens, banned_tokens = torch.full((len(source), 1), EOS), torch.full((len(source), 1), EOS)
    target_states = [state[:, :, :0] for state in source_states]
    for position in range(CALIBRATION_STEPS):
        is_attended = torch.ones(len(source), 1, position, dtype=torch.bool)
        inputs = tokens, banned_tokens, torch.tensor([position]), is_attended, padding
        yield [tensor.numpy() for tensor in (*inputs, *source_states, *target_states)]
        probabilities, _, *new_states = DecoderGraph(model)(*inputs, source_states, target_states)
        tokens = probabilities.multinomial(1, generator=generator)
        target_states = [torch.cat(pair, dim=2) for pair in zip(target_states, new_states, strict=True)]


def _export_graph(graph: nn.Module, inputs: tuple[Any, ...], dynamic_shapes: Sequence[Any], path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(graph.eval(), inputs, dynamic_shapes=dynamic_shapes, verbose=False, optimize=False)
    # Without size limits, constant folding turns the fused and transposed projections into plain weights.
    optimize_ir(program.model, input_size_limit=sys.maxsize, output_size_limit=sys.maxsize)
    ClearMetadataAndDocStringPass()(program.model)  # the stack traces of the export name the user's paths
    program.save(path)
