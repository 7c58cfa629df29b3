"""One Transformer for every pretrained family.

Between attention layers, states are (rows, width) without padding. Dropout applies only to the embeddings and to each
sublayer's output.
"""

from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear, relu, silu

from lowmt.config.settings import Architecture
from lowmt.models.attention import compute_attention
from lowmt.models.base import DecoderCache, DecoderStates, KeyValue, TranslationModel
from lowmt.models.dropout import ResidualDropout
from lowmt.models.limits import MAX_POSITIONS
from lowmt.models.pretrained.attention import (
    RelativePositionBias,
    TokenPacking,
    compute_mask_bias,
    split_heads,
)
from lowmt.models.pretrained.configuration import Structure
from lowmt.tokenization.vocabulary import EOS, PAD, Vocabulary

# T5's residual stream exceeds the range of fp16. Only norms read it, so it can be scaled without changing the output.
RESIDUAL_SCALES = {"t5": 2**-6, "bart": 1}
ACTIVATIONS = {"relu": relu, "gelu": gelu, "gelu_tanh": partial(gelu, approximate="tanh"), "swish": silu}


@dataclass
class PromptedCache(DecoderCache):
    start_tokens: Tensor = field(kw_only=True)  # (sentences, any), which replace the EOS that a decoding starts with


def build_norm(width: int, structure: Structure) -> nn.Module:
    epsilon = structure.norm_epsilon * RESIDUAL_SCALES[structure.family] ** 2
    return (nn.RMSNorm if structure.family == "t5" else nn.LayerNorm)(width, eps=epsilon)


class Sublayer(nn.Module):
    """A residual branch: a norm before or after it, a fused `input` projection, and an `output` projection."""

    def __init__(self, architecture: Architecture, structure: Structure, inner_width: int, part_count: int) -> None:
        super().__init__()
        width, has_bias = architecture.width, structure.family != "t5"
        self.heads, self.structure, self.norm = architecture.heads, structure, build_norm(width, structure)
        self.input = nn.Linear(width, part_count * inner_width, has_bias)
        self.output = nn.Linear(inner_width, width, has_bias)

    def normalize_input(self, states: Tensor) -> Tensor:
        return self.norm(states) if self.structure.is_pre_norm else states

    def add_output(self, states: Tensor, inner_states: Tensor, dropout: ResidualDropout) -> Tensor:
        scale = RESIDUAL_SCALES[self.structure.family]
        states = dropout(states, self.output(inner_states if scale == 1 else inner_states * scale))
        return states if self.structure.is_pre_norm else self.norm(states)


class SelfAttention(Sublayer):
    def __init__(self, architecture: Architecture, structure: Structure) -> None:
        super().__init__(architecture, structure, architecture.heads * structure.head_width, 3)

    def forward(
        self, states: Tensor, packing: TokenPacking, bias: Tensor, past: KeyValue | None, dropout: ResidualDropout
    ) -> tuple[Tensor, KeyValue]:
        query, key, value = split_heads(packing.unpack(self.input(self.normalize_input(states))), self.heads, 3)
        if past:
            key, value = torch.cat([past[0], key], dim=2), torch.cat([past[1], value], dim=2)
        return self.add_output(states, packing.pack(compute_attention(query, key, value, bias)), dropout), (key, value)


class CrossAttention(Sublayer):
    def __init__(self, architecture: Architecture, structure: Structure) -> None:
        inner_width = architecture.heads * structure.head_width
        super().__init__(architecture, structure, inner_width, 1)
        self.key_value = nn.Linear(architecture.width, 2 * inner_width, self.input.bias is not None)

    def project_source(self, states: Tensor, packing: TokenPacking) -> KeyValue:
        key, value = split_heads(packing.unpack(self.key_value(states)), self.heads, 2)
        return key.contiguous(), value.contiguous()

    def forward(
        self, states: Tensor, packing: TokenPacking, bias: Tensor, source: KeyValue, dropout: ResidualDropout
    ) -> tuple[Tensor, Tensor]:
        """Return the new states and the queries. All hypotheses of a sentence query its `source` in one row."""
        projected = packing.unpack(self.input(self.normalize_input(states)))
        (query,) = split_heads(projected.view(len(bias), -1, projected.size(2)), self.heads, 1)
        attended = compute_attention(query, *source, bias).reshape_as(projected)
        return self.add_output(states, packing.pack(attended), dropout), query


class FeedForward(Sublayer):
    def __init__(self, architecture: Architecture, structure: Structure) -> None:
        super().__init__(architecture, structure, architecture.ffn, 2 if structure.is_gated else 1)

    def forward(self, states: Tensor, dropout: ResidualDropout) -> tuple[Tensor, Tensor]:
        """Return the new states and the input of the branch."""
        inputs = self.normalize_input(states)
        hidden, *gate = self.input(inputs).chunk(2, dim=1) if self.structure.is_gated else [self.input(inputs)]
        hidden = ACTIVATIONS[self.structure.activation](hidden)
        return self.add_output(states, hidden * gate[0] if gate else hidden, dropout), inputs


class LayerStack(nn.Module):
    def __init__(self, architecture: Architecture, structure: Structure, *, is_decoder: bool) -> None:
        super().__init__()
        width, sublayers = architecture.width, {"self_attention": SelfAttention, "feed_forward": FeedForward}
        sublayers |= {"cross_attention": CrossAttention} if is_decoder else {}
        self.layers = nn.ModuleList(
            nn.ModuleDict({name: sublayer(architecture, structure) for name, sublayer in sublayers.items()})
            for _ in range(architecture.decoder_layers if is_decoder else architecture.encoder_layers)
        )
        self.embedding_norm = build_norm(width, structure) if structure.has_embedding_norm else nn.Identity()
        self.final_norm = build_norm(width, structure) if structure.is_pre_norm else nn.Identity()
        self.register_buffer("positions", None if structure.relative_buckets else torch.empty(MAX_POSITIONS, width))
        self.position_bias = None
        if structure.relative_buckets:
            self.position_bias = RelativePositionBias(
                structure.relative_buckets, structure.relative_max_distance, architecture.heads, is_causal=is_decoder
            )

    def add_positions(self, embedded: Tensor, positions: Tensor) -> Tensor:
        return self.embedding_norm(embedded if self.positions is None else embedded + self.positions[positions])

    def compute_bias(self, is_masked: Tensor, offsets: Tensor) -> Tensor:
        bias = compute_mask_bias(is_masked)
        return bias if self.position_bias is None else bias + self.position_bias(offsets)


class PretrainedTransformer(TranslationModel):
    def __init__(self, architecture: Architecture, structure: Structure, vocabulary: Vocabulary) -> None:
        super().__init__(architecture.width)
        self.structure, self.forced_token_count = structure, vocabulary.prompt.forced_token_count
        self.embeddings = nn.Parameter(torch.empty(len(vocabulary), self.width))
        self.output_projection = None if structure.is_tied else nn.Parameter(torch.empty_like(self.embeddings))
        self.register_buffer("output_bias", torch.empty(len(vocabulary)))
        self.encoder = LayerStack(architecture, structure, is_decoder=False)
        self.decoder = LayerStack(architecture, structure, is_decoder=True)

    @property
    def start_token(self) -> int:
        return EOS if self.structure.starts_with_eos else PAD

    @property
    def output_weight(self) -> Tensor:
        return self.embeddings if self.output_projection is None else self.output_projection

    def list_embedding_parameters(self) -> list[Tensor]:
        """The tables of relative position biases are left out, as in the stored optimizer states."""
        return [self.embeddings, self.output_weight]

    def encode(self, source: Tensor) -> PromptedCache:
        """Encode `source`. Its first `forced_token_count` tokens go to the decoder instead."""
        positions = torch.arange(source.size(1), device=source.device) - self.forced_token_count
        is_padding = (source == PAD) | (positions < 0)
        packing, padding = TokenPacking(is_padding), is_padding[:, None, None, :]
        bias = self.encoder.compute_bias(padding, positions - positions[:, None])
        states = self._embed_tokens(self.encoder, source, positions, packing)
        for layer in self.encoder.layers:
            states, _ = layer.self_attention(states, packing, bias, None, self.dropout)
            states, _ = layer.feed_forward(states, self.dropout)
        states = self.encoder.final_norm(states)
        start_tokens = [torch.full_like(source[:, :1], self.start_token), source[:, : self.forced_token_count]]
        return PromptedCache(
            [layer.cross_attention.project_source(states, packing) for layer in self.decoder.layers],
            padding,
            start_tokens=torch.cat(start_tokens, dim=1),
        )

    def decode(self, tokens: Tensor, cache: DecoderCache) -> DecoderStates:
        assert isinstance(cache, PromptedCache)
        past, cache.self_attention, output_length = cache.self_attention, [], tokens.size(1)
        is_padding = (tokens == PAD) | (tokens == EOS)
        if not past:
            start_tokens = cache.start_tokens.repeat_interleave(len(tokens) // len(cache.start_tokens), dim=0)
            tokens = torch.cat([start_tokens, tokens[:, 1:]], dim=1)
            is_padding = torch.cat([torch.zeros_like(start_tokens, dtype=torch.bool), is_padding[:, 1:]], dim=1)
        start = past[0][0].size(2) if past else 0
        positions = torch.arange(start + tokens.size(1), device=tokens.device)
        offsets, packing = positions - positions[start:, None], TokenPacking(is_padding)
        bias, source_bias = self.decoder.compute_bias(offsets > 0, offsets), compute_mask_bias(cache.source_padding)
        states = self._embed_tokens(self.decoder, tokens, positions[start:], packing)
        for index, (layer, source) in enumerate(zip(self.decoder.layers, cache.cross_attention, strict=True)):
            states, key_value = layer.self_attention(states, packing, bias, past[index] if past else None, self.dropout)
            cache.self_attention.append(key_value)
            states, query = layer.cross_attention(states, packing, source_bias, source, self.dropout)
            states, knn_keys = layer.feed_forward(states, self.dropout)
        cache.last_query = query[:, :, -output_length:]
        outputs = self.decoder.final_norm(states), knn_keys
        return DecoderStates(*(packing.unpack(rows)[:, -output_length:] for rows in outputs))

    def compute_logits(self, output: Tensor) -> Tensor:
        return linear(output, self.output_weight, self.output_bias)

    def _embed_tokens(self, stack: LayerStack, tokens: Tensor, positions: Tensor, packing: TokenPacking) -> Tensor:
        scale = self.structure.embedding_scale * RESIDUAL_SCALES[self.structure.family]
        embedded = nn.functional.embedding(tokens, self.embeddings) * scale
        embedded = packing.pack(stack.add_positions(embedded, positions))
        return self.dropout(embedded.new_zeros(()), embedded)
