"""Conversion between an `Architecture` and fairseq's options. It imports nothing heavy, so the planner can use it."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from lowmt.config.settings import Architecture
from lowmt.errors import LowmtError

STACKS = ("encoder", "decoder")
# The options that must be equal for both stacks, with fairseq's defaults.
STACK_DEFAULTS = {
    "embed_dim": 512,
    "ffn_embed_dim": 2048,
    "attention_heads": 8,
    "normalize_before": False,
    "learned_pos": False,
}
UNSUPPORTED_OPTIONS = (
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "base_layers",
    "cross_self_attention",
    "no_cross_attention",
    "no_decoder_final_norm",
    "no_token_positional_embeddings",
    "scale_attn",
    "scale_fc",
    "scale_heads",
    "scale_resids",
)


def build_fairseq_options(architecture: Architecture) -> dict[str, Any]:
    """Return the options with which fairseq builds a `transformer` of this `architecture`, without unset flags."""
    options = {
        "task": "translation",
        "arch": "transformer",
        "share_all_embeddings": architecture.tied_embeddings == "all",
        "share_decoder_input_output_embed": architecture.tied_embeddings == "decoder",
        "activation_fn": architecture.activation != "relu" and architecture.activation,
        "layernorm_embedding": architecture.embedding_norm,
        "no_scale_embedding": not architecture.scale_embeddings,
    }
    for stack, layer_count in zip(STACKS, (architecture.encoder_layers, architecture.decoder_layers), strict=True):
        options |= {
            f"{stack}_layers": layer_count,
            f"{stack}_embed_dim": architecture.width,
            f"{stack}_ffn_embed_dim": architecture.ffn,
            f"{stack}_attention_heads": architecture.heads,
            f"{stack}_normalize_before": architecture.norm == "pre",
            f"{stack}_learned_pos": architecture.positions == "learned",
        }
    return {name: value for name, value in options.items() if value}


def format_option(name: str, value: object = True) -> str:
    return f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}"


def parse_fairseq_options(options: Mapping[str, Any], label: str) -> Architecture:
    """Return the architecture of a checkpoint. Raise `LowmtError`, which starts with `label`, for any other option."""
    stack_values = {}
    for name, default in STACK_DEFAULTS.items():
        stack_values[name] = options.get(f"encoder_{name}", default)
        if (decoder_value := options.get(f"decoder_{name}", default)) != stack_values[name]:
            raise LowmtError(
                f"{label} has {stack_values[name]} for {format_option(f'encoder_{name}')} and {decoder_value} for "
                f"{format_option(f'decoder_{name}')}. lowmt supports only equal values."
            )
    width, activation = stack_values["embed_dim"], options.get("activation_fn", "relu")
    is_supported = {
        "task": options.get("task", "translation") == "translation",
        "arch": str(options.get("arch", "transformer")).startswith("transformer"),
        "activation_fn": activation in ("relu", "gelu"),
        **{name: options.get(name, width) == width for name in ("decoder_input_dim", "decoder_output_dim")},
        **{name: not options.get(name) for name in UNSUPPORTED_OPTIONS},
    }
    for name in (name for name in is_supported if not is_supported[name]):
        raise LowmtError(
            f"{label} was trained with {format_option(name, options[name])}, which lowmt does not support. "
            "See docs/fairseq.md."
        )
    ties_decoder = options.get("share_decoder_input_output_embed")
    try:
        return Architecture(
            encoder_layers=options.get("encoder_layers", 6),
            decoder_layers=options.get("decoder_layers", 6),
            width=width,
            ffn=stack_values["ffn_embed_dim"],
            heads=stack_values["attention_heads"],
            positions="learned" if stack_values["learned_pos"] else "sinusoidal",
            norm="pre" if stack_values["normalize_before"] else "post",
            activation=activation,
            tied_embeddings="all" if options.get("share_all_embeddings") else "decoder" if ties_decoder else "none",
            embedding_norm=bool(options.get("layernorm_embedding")),
            scale_embeddings=not options.get("no_scale_embedding"),
        )
    except ValidationError as error:
        details = error.errors()[0]
        raise LowmtError(f"{label} has the unsupported {details['loc'][0]} {details['input']!r}.") from None
