"""Convert a `PretrainedTransformer` to CTranslate2's format."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2.specs import Activation, TransformerSpec
from torch import nn

from lowmt.models.pretrained.module import LayerStack, PretrainedTransformer, Sublayer
from lowmt.tokenization.vocabulary import CTRANSLATE2_PAD_PIECE, PAD, Vocabulary

ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_tanh": Activation.GELUTanh,
    "swish": Activation.SWISH,
}


@torch.no_grad()
def convert_to_ctranslate2(
    model: PretrainedTransformer, vocabulary: Vocabulary, output_directory: Path, quantization: str = "int8"
) -> None:
    """Write `model` with `quantization`. The engine computes in int8, and would otherwise convert at every start."""
    structure = model.structure
    spec = TransformerSpec.from_config(
        (len(model.encoder.layers), len(model.decoder.layers)),
        model.encoder.layers[0].self_attention.heads,
        pre_norm=structure.is_pre_norm,
        activation=ACTIVATIONS[structure.activation],
        layernorm_embedding=structure.has_embedding_norm,
        relative_attention_bias=bool(structure.relative_buckets),
        ffn_glu=structure.is_gated,
        rms_norm=structure.family == "t5",
    )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = model.embeddings.numpy()
    spec.decoder.projection.weight, spec.decoder.projection.bias = (
        model.output_weight.numpy(),
        model.output_bias.numpy(),
    )
    for stack_spec, stack in ((spec.encoder, model.encoder), (spec.decoder, model.decoder)):
        stack_spec.scale_embeddings = structure.embedding_scale
        _set_stack(stack_spec, stack)
    pieces = vocabulary.get_pieces(range(len(vocabulary)))
    pieces[PAD] = CTRANSLATE2_PAD_PIECE
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.decoder_start_token, spec.config.add_source_eos = pieces[model.start_token], True
    spec.config.layer_norm_epsilon = structure.norm_epsilon
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(output_directory))


def _set_stack(spec: Any, stack: LayerStack) -> None:
    if stack.positions is not None:
        spec.position_encodings.encodings = stack.positions.numpy()
    for name, norm in {"layernorm_embedding": stack.embedding_norm, "layer_norm": stack.final_norm}.items():
        if not isinstance(norm, nn.Identity):
            _set_norm(getattr(spec, name), norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        _set_attention(layer_spec.self_attention, layer.self_attention)
        if stack.position_bias is not None:
            layer_spec.self_attention.relative_attention_bias = stack.position_bias.weight.numpy()
            layer_spec.self_attention.relative_attention_max_distance = np.int32(stack.position_bias.max_distance)
        if "cross_attention" in layer:
            _set_attention(layer_spec.attention, layer.cross_attention)
            _set_linear(layer_spec.attention.linear[1], layer.cross_attention.key_value)
        _set_feed_forward(layer_spec.ffn, layer.feed_forward)


def _set_attention(spec: Any, attention: Sublayer) -> None:
    spec.queries_scale = attention.structure.head_width**-0.5
    _set_norm(spec.layer_norm, attention.norm)
    _set_linear(spec.linear[0], attention.input)
    _set_linear(spec.linear[-1], attention.output)


def _set_feed_forward(spec: Any, feed_forward: Sublayer) -> None:
    _set_norm(spec.layer_norm, feed_forward.norm)
    _set_linear(spec.linear_0, feed_forward.input)
    _set_linear(spec.linear_1, feed_forward.output)
    if feed_forward.structure.is_gated:
        spec.linear_0.weight, spec.linear_0_noact.weight = np.split(spec.linear_0.weight, 2)


def _set_linear(spec: Any, layer: nn.Linear) -> None:
    spec.weight = layer.weight.numpy()
    if layer.bias is not None:
        spec.bias = layer.bias.numpy()


def _set_norm(spec: Any, norm: nn.Module) -> None:
    spec.gamma = norm.weight.numpy()
    if isinstance(norm, nn.LayerNorm):
        spec.beta = norm.bias.numpy()
