"""Convert a `Transformer` to CTranslate2's format."""

from pathlib import Path
from typing import Any

import torch
from ctranslate2.specs import Activation, TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec
from torch import Tensor, nn

from lowmt.models.transformer.module import Attention, Transformer
from lowmt.models.transformer.positions import ROTARY_BASE
from lowmt.tokenization.vocabulary import CTRANSLATE2_PAD_PIECE, PAD, Vocabulary


@torch.no_grad()
def convert_to_ctranslate2(model: Transformer, vocabulary: Vocabulary, output_directory: Path) -> None:
    architecture = model.architecture
    options: dict[str, Any] = {
        "num_heads": architecture.heads,
        "pre_norm": architecture.norm == "pre",
        "activation": Activation[architecture.activation.upper()],
        "layernorm_embedding": architecture.embedding_norm,
    }
    if model.is_rotary:
        options |= {"rotary_dim": 0, "rotary_interleave": False, "rotary_base": ROTARY_BASE}  # 0: the whole head
    spec = TransformerSpec(
        TransformerEncoderSpec(len(model.encoder.layers), **options),
        TransformerDecoderSpec(len(model.decoder.layers), **options),
    )
    spec.encoder.embeddings[0].weight = model.encoder.embed_tokens.weight.numpy()
    spec.decoder.embeddings.weight = model.decoder.embed_tokens.weight.numpy()
    spec.decoder.projection.weight = model.decoder.output_projection.weight.numpy()  # `optimize` merges tied ones
    if architecture.output_bias:
        spec.decoder.projection.bias = model.decoder.output_projection.bias.numpy()
    for stack_spec, stack in ((spec.encoder, model.encoder), (spec.decoder, model.decoder)):
        if not model.is_rotary:
            stack_spec.position_encodings.encodings = model.get_position_table(stack).numpy()
        stack_spec.scale_embeddings = architecture.scale_embeddings
        if architecture.embedding_norm:
            _set_layer_norm(stack_spec.layernorm_embedding, stack.layernorm_embedding)
        if architecture.norm == "pre":
            _set_layer_norm(stack_spec.layer_norm, stack.layer_norm)
        for layer_spec, layer in zip(stack_spec.layer, stack.layers, strict=True):
            _set_attention(layer_spec.self_attention, layer.self_attn, layer.self_attn_layer_norm, ["qkv"])
            if stack is model.decoder:
                _set_attention(layer_spec.attention, layer.encoder_attn, layer.encoder_attn_layer_norm, ["q", "kv"])
            _set_layer_norm(layer_spec.ffn.layer_norm, layer.final_layer_norm)
            _set_linear(layer_spec.ffn.linear_0, layer.fc1.weight, layer.fc1.bias)
            _set_linear(layer_spec.ffn.linear_1, layer.fc2.weight, layer.fc2.bias)
    pieces = vocabulary.get_pieces(range(len(vocabulary)))
    pieces[PAD] = CTRANSLATE2_PAD_PIECE
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.decoder_start_token, spec.config.add_source_eos = spec.config.eos_token, True
    spec.validate()
    spec.optimize()
    spec.save(str(output_directory))


def _set_attention(spec: Any, attention: Attention, layer_norm: nn.LayerNorm, fused_projections: list[str]) -> None:
    _set_layer_norm(spec.layer_norm, layer_norm)
    for linear_spec, names in zip(spec.linear[:-1], fused_projections, strict=True):
        _set_linear(linear_spec, *attention.fuse_projections(names))
    _set_linear(spec.linear[-1], attention.out_proj.weight, attention.out_proj.bias)


def _set_linear(spec: Any, weight: Tensor, bias: Tensor) -> None:
    spec.weight, spec.bias = weight.numpy(), bias.numpy()


def _set_layer_norm(spec: Any, layer_norm: nn.LayerNorm) -> None:
    spec.gamma, spec.beta = layer_norm.weight.numpy(), layer_norm.bias.numpy()
