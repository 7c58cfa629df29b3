"""Convert a model of transformers to the structure and the weights of a `PretrainedTransformer`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from lowmt.errors import LowmtError
from lowmt.models.limits import MAX_POSITIONS
from lowmt.models.pretrained.configuration import FAMILIES, Activation, Structure
from lowmt.models.tensor_files import Weights

ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "silu": "swish",
    "swish": "swish",
}

type NamedModules = Iterator[tuple[str, list[nn.Module]]]
"""The name of each module of a `LayerStack`, with the modules whose parameters are concatenated for it."""


class HubWeights(NamedTuple):
    structure: Structure
    weights: Weights  # with a row for each of the base model's pieces
    start_token_id: int


@torch.no_grad()
def convert_weights(model: Any, label: str) -> HubWeights:
    """Return `model` in lowmt's form. Its own weights are changed and shared. An error starts with `label`."""
    config, stacks = model.config, {"encoder": model.get_encoder(), "decoder": model.get_decoder()}
    embeddings, output_weight = stacks["encoder"].embed_tokens.weight, model.lm_head.weight
    if not torch.equal(embeddings, stacks["decoder"].embed_tokens.weight):
        raise LowmtError(f"{label} has separate source and target embeddings. Name a model with one vocabulary.")
    structure, weights = _read_structure(config, label), dict[str, Tensor]()
    if structure.family == "t5":
        # The other families scale queries and embeddings as they run. With T5's weights in the same convention, all
        # have a similar magnitude, so that one learning rate suits them.
        embeddings = embeddings / structure.embedding_scale
        if config.model_type == "t5" and config.scale_decoder_outputs:
            output_weight = output_weight / structure.embedding_scale
        for name, parameter in model.named_parameters():
            if name.endswith(".q.weight"):
                parameter *= structure.head_width**0.5
    for stack_name, stack in stacks.items():
        for name, modules in (_name_t5_modules if structure.family == "t5" else _name_bart_modules)(stack):
            for key in modules[0].state_dict():
                parts = [module.get_parameter(key).data for module in modules]
                weights[f"{stack_name}.{name}.{key}"] = torch.cat(parts) if len(parts) > 1 else parts[0]
        if not structure.relative_buckets:
            weights[f"{stack_name}.positions"] = _get_positions(stack.embed_positions)
    is_tied = torch.equal(embeddings, output_weight)
    weights |= {"embeddings": embeddings.data} | ({} if is_tied else {"output_projection": output_weight.data})
    weights["output_bias"] = getattr(model, "final_logits_bias", torch.zeros(len(embeddings))).flatten()
    start_token_id = _get_start_token_id(model)
    changes = {"is_tied": is_tied, "starts_with_eos": start_token_id == config.eos_token_id}
    return HubWeights(structure.model_copy(update=changes), weights, start_token_id)


def _get_start_token_id(model: Any) -> int:
    """Return the first of the decoder's inputs. Without a setting, T5 starts with PAD, and the others with EOS."""
    config = model.config
    default = config.pad_token_id if FAMILIES[config.model_type] == "t5" else config.eos_token_id
    candidates = model.generation_config.decoder_start_token_id, getattr(config, "decoder_start_token_id", None)
    return next((token_id for token_id in candidates if token_id is not None), default)


def _read_structure(config: Any, label: str) -> Structure:
    family = FAMILIES[config.model_type]
    if (activation := config.dense_act_fn if family == "t5" else config.activation_function) not in ACTIVATIONS:
        raise LowmtError(f"{label} has the activation `{activation}`. Name a model with {', '.join(ACTIVATIONS)}.")
    if family == "t5":
        return Structure(
            family=family,
            head_width=config.d_kv,
            activation=ACTIVATIONS[activation],
            is_gated=config.is_gated_act,
            norm_epsilon=config.layer_norm_epsilon,
            embedding_scale=config.d_model**0.5,
            relative_buckets=config.relative_attention_num_buckets,
            relative_max_distance=config.relative_attention_max_distance,
        )
    decoder_dimensions = config.decoder_attention_heads, config.decoder_ffn_dim
    if decoder_dimensions != (config.encoder_attention_heads, config.encoder_ffn_dim):
        raise LowmtError(f"{label} has other dimensions in its decoder than in its encoder. Name another model.")
    return Structure(
        family=family,
        head_width=config.d_model // config.encoder_attention_heads,
        activation=ACTIVATIONS[activation],
        is_pre_norm=config.model_type != "marian",
        has_embedding_norm=config.model_type == "mbart",
        embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
    )


def _name_t5_modules(stack: Any) -> NamedModules:
    yield "position_bias", [stack.block[0].layer[0].SelfAttention.relative_attention_bias]
    yield "final_norm", [stack.final_layer_norm]
    for index, block in enumerate(stack.block):
        first, *middle, last = block.layer
        own, dense = first.SelfAttention, last.DenseReluDense
        inputs = [dense.wi] if hasattr(dense, "wi") else [dense.wi_0, dense.wi_1]
        yield from _name_sublayer(index, "self_attention", first.layer_norm, [own.q, own.k, own.v], own.o)
        yield from _name_sublayer(index, "feed_forward", last.layer_norm, inputs, dense.wo)
        for sublayer in middle:
            cross = sublayer.EncDecAttention
            yield from _name_sublayer(index, "cross_attention", sublayer.layer_norm, [cross.q], cross.o)
            yield f"layers.{index}.cross_attention.key_value", [cross.k, cross.v]


def _name_bart_modules(stack: Any) -> NamedModules:
    for name, hub_name in {"embedding_norm": "layernorm_embedding", "final_norm": "layer_norm"}.items():
        if hasattr(stack, hub_name):
            yield name, [getattr(stack, hub_name)]
    for index, layer in enumerate(stack.layers):
        own = layer.self_attn
        inputs = [own.q_proj, own.k_proj, own.v_proj]
        yield from _name_sublayer(index, "self_attention", layer.self_attn_layer_norm, inputs, own.out_proj)
        yield from _name_sublayer(index, "feed_forward", layer.final_layer_norm, [layer.fc1], layer.fc2)
        if cross := getattr(layer, "encoder_attn", None):
            norm = layer.encoder_attn_layer_norm
            yield from _name_sublayer(index, "cross_attention", norm, [cross.q_proj], cross.out_proj)
            yield f"layers.{index}.cross_attention.key_value", [cross.k_proj, cross.v_proj]


def _name_sublayer(index: int, name: str, norm: nn.Module, inputs: list[nn.Module], output: nn.Module) -> NamedModules:
    for key, modules in {"norm": [norm], "input": inputs, "output": [output]}.items():
        yield f"layers.{index}.{name}.{key}", modules


def _get_positions(embedding: Any) -> Tensor:
    """Return `MAX_POSITIONS` position encodings. A shorter table repeats its last row."""
    table = (embedding.weights if hasattr(embedding, "weights") else embedding.weight)[
        getattr(embedding, "offset", 0) :
    ]
    return table[torch.arange(MAX_POSITIONS).clamp(max=len(table) - 1)]
