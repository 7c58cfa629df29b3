"""fairseq's Transformer, batch-first and with fused projections.

Parameters have fairseq's names, so that checkpoints are interchangeable. They also have its order, by which stored
optimizer states are indexed. Rotary positions, which add no parameter, and the output bias go beyond fairseq.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear, relu

from lowmt.config.settings import Architecture
from lowmt.models.attention import compute_attention
from lowmt.models.base import DecoderCache, DecoderStates, KeyValue, PackableModel, shift_target
from lowmt.models.dropout import ResidualDropout
from lowmt.models.limits import MAX_POSITIONS
from lowmt.models.packing import Segments
from lowmt.models.transformer.positions import build_rotary_table, build_sinusoidal_table, rotate_heads
from lowmt.tokenization.vocabulary import PAD

ACTIVATIONS = {"relu": relu, "gelu": gelu}

type Positions = slice | Tensor  # the same for all rows, or (rows, length)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.k_proj, self.v_proj, self.q_proj, self.out_proj = (nn.Linear(width, width) for _ in range(4))

    def fuse_projections(self, names: str) -> tuple[Tensor, Tensor]:
        """Return the concatenated weights and biases of the projections in `names`, such as `qkv`."""
        projections = [self.get_submodule(f"{name}_proj") for name in names]
        return torch.cat([layer.weight for layer in projections]), torch.cat([layer.bias for layer in projections])

    def project(self, states: Tensor, names: str) -> tuple[Tensor, ...]:
        """Apply the projections in `names` as one product. Each result is (batch, heads, length, head width)."""
        projected = linear(states, *self.fuse_projections(names)).unflatten(-1, (len(names), self.heads, -1))
        return tuple(projection.transpose(1, 2) for projection in projected.unbind(2))

    def project_self(self, states: Tensor, rotation: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """Return the query, key and value of self-attention, the first two rotated if there is a `rotation`."""
        query, key, value = self.project(states, "qkv")
        if rotation is not None:
            query, key = rotate_heads(query, rotation), rotate_heads(key, rotation)
        return query, key, value

    def forward(self, query: Tensor, key: Tensor, value: Tensor, is_masked: Tensor) -> Tensor:
        return self.out_proj(compute_attention(query, key, value, is_masked))


class Layer(nn.Module):
    """The residual connections and the feed-forward block. A subclass creates the parameters, in fairseq's order."""

    def __init__(self, architecture: Architecture, dropout: ResidualDropout) -> None:
        super().__init__()
        self.dropout, self.is_pre_norm = dropout, architecture.norm == "pre"
        self.activation = ACTIVATIONS[architecture.activation]

    def normalize_input(self, states: Tensor, layer_norm: nn.LayerNorm) -> Tensor:
        return layer_norm(states) if self.is_pre_norm else states

    def add_residual(self, states: Tensor, update: Tensor, layer_norm: nn.LayerNorm) -> Tensor:
        states = self.dropout(states, update)
        return states if self.is_pre_norm else layer_norm(states)

    def apply_feed_forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Return the block's output and the input of its first projection."""
        inputs = self.normalize_input(states, self.final_layer_norm)
        return self.add_residual(states, self.fc2(self.activation(self.fc1(inputs))), self.final_layer_norm), inputs


class EncoderLayer(Layer):
    def __init__(self, architecture: Architecture, dropout: ResidualDropout) -> None:
        super().__init__(architecture, dropout)
        width = architecture.width
        self.self_attn, self.self_attn_layer_norm = Attention(width, architecture.heads), nn.LayerNorm(width)
        self.fc1, self.fc2 = nn.Linear(width, architecture.ffn), nn.Linear(architecture.ffn, width)
        self.final_layer_norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, rotation: Tensor | None, is_masked: Tensor) -> Tensor:
        inputs = self.normalize_input(states, self.self_attn_layer_norm)
        update = self.self_attn(*self.self_attn.project_self(inputs, rotation), is_masked)
        return self.apply_feed_forward(self.add_residual(states, update, self.self_attn_layer_norm))[0]


class DecoderLayer(Layer):
    def __init__(self, architecture: Architecture, dropout: ResidualDropout) -> None:
        super().__init__(architecture, dropout)
        width = architecture.width
        self.self_attn, self.self_attn_layer_norm = Attention(width, architecture.heads), nn.LayerNorm(width)
        self.encoder_attn, self.encoder_attn_layer_norm = Attention(width, architecture.heads), nn.LayerNorm(width)
        self.fc1, self.fc2 = nn.Linear(width, architecture.ffn), nn.Linear(architecture.ffn, width)
        self.final_layer_norm = nn.LayerNorm(width)

    def forward(
        self,
        states: Tensor,
        rotation: Tensor | None,
        is_masked: Tensor,
        past: KeyValue | None,
        source: KeyValue,
        cache: DecoderCache,
    ) -> tuple[Tensor, Tensor]:
        """Return the layer's output and its feed-forward input, and append its keys and values to `cache`."""
        inputs = self.normalize_input(states, self.self_attn_layer_norm)
        query, key, value = self.self_attn.project_self(inputs, rotation)
        if past:
            key, value = torch.cat([past[0], key], dim=2), torch.cat([past[1], value], dim=2)
        cache.self_attention.append((key, value))
        states = self.add_residual(states, self.self_attn(query, key, value, is_masked), self.self_attn_layer_norm)
        # All hypotheses of a sentence query it in one row, so its keys and values are never repeated.
        inputs = self.normalize_input(states, self.encoder_attn_layer_norm)
        by_sentence = inputs.view(cache.source_padding.size(0), -1, states.size(2))
        (cache.last_query,) = self.encoder_attn.project(by_sentence, "q")
        update = self.encoder_attn(cache.last_query, *source, cache.source_padding).view_as(states)
        return self.apply_feed_forward(self.add_residual(states, update, self.encoder_attn_layer_norm))


class LayerStack(nn.Module):
    def __init__(self, architecture: Architecture, embeddings: nn.Embedding, layers: list[nn.Module]) -> None:
        super().__init__()
        width, self.embed_tokens = architecture.width, embeddings
        if architecture.positions == "learned":
            self.embed_positions = nn.Embedding(PAD + 1 + MAX_POSITIONS, width, PAD)
        self.layernorm_embedding = nn.LayerNorm(width) if architecture.embedding_norm else nn.Identity()
        self.layers = nn.ModuleList(layers)
        self.layer_norm = nn.LayerNorm(width) if architecture.norm == "pre" else nn.Identity()
        self.register_buffer("version", torch.tensor([3.0]))  # without it, fairseq would load no final layer norm


class Transformer(PackableModel):
    def __init__(self, architecture: Architecture, vocabulary_size: int) -> None:
        super().__init__(architecture.width)
        self.architecture, embeddings = architecture, nn.Embedding(vocabulary_size, self.width, PAD)
        encoder_layers = [EncoderLayer(architecture, self.dropout) for _ in range(architecture.encoder_layers)]
        self.encoder = LayerStack(architecture, embeddings, encoder_layers)
        if architecture.tied_embeddings != "all":
            embeddings = nn.Embedding(vocabulary_size, self.width, PAD)
        decoder_layers = [DecoderLayer(architecture, self.dropout) for _ in range(architecture.decoder_layers)]
        self.decoder = LayerStack(architecture, embeddings, decoder_layers)
        self.decoder.output_projection = nn.Linear(self.width, vocabulary_size, bias=False)
        if architecture.tied_embeddings != "none":
            self.decoder.output_projection.weight = embeddings.weight
        if architecture.output_bias:
            self.decoder.output_projection.bias = nn.Parameter(torch.zeros(vocabulary_size))
        self.is_rotary, head_width = architecture.positions == "rotary", self.width // architecture.heads
        self.has_learned_positions = architecture.positions == "learned"
        self.embedding_scale = math.sqrt(self.width) if architecture.scale_embeddings else 1.0
        table = build_rotary_table(head_width) if self.is_rotary else build_sinusoidal_table(self.width)
        self.register_buffer("position_table", table, persistent=False)

    def list_embedding_parameters(self) -> list[Tensor]:
        return [*super().list_embedding_parameters(), self.decoder.output_projection.weight]

    def get_position_table(self, stack: LayerStack) -> Tensor:
        return stack.embed_positions.weight[PAD + 1 :] if self.has_learned_positions else self.position_table

    def encode(self, source: Tensor) -> DecoderCache:
        padding = (source == PAD)[:, None, None, :]
        return DecoderCache(self._run_encoder(source, slice(source.size(1)), padding), padding)

    def decode(self, tokens: Tensor, cache: DecoderCache) -> DecoderStates:
        start = cache.self_attention[0][0].size(2) if cache.self_attention else 0
        stop = start + tokens.size(1)
        return self.decode_masked(tokens, slice(start, stop), _mask_future(start, stop, tokens.device), cache)

    def forward_packed(self, source: Tensor, target: Tensor) -> tuple[Tensor, DecoderCache]:
        sources, targets = Segments.from_tokens(source), Segments.from_tokens(target)
        cross_attention = self._run_encoder(source, sources.positions, sources.mask_other_sentences(sources))
        cache = DecoderCache(cross_attention, targets.mask_other_sentences(sources))
        is_masked = targets.mask_other_sentences(targets) | _mask_future(0, target.size(1), target.device)
        return self.decode_masked(shift_target(target), targets.positions, is_masked, cache).output, cache

    def compute_logits(self, output: Tensor) -> Tensor:
        return self.decoder.output_projection(output)

    def _run_encoder(self, source: Tensor, positions: Positions, is_masked: Tensor) -> list[KeyValue]:
        """Return the keys and values of each decoder layer's cross-attention."""
        states, rotation = self._embed_tokens(self.encoder, source, positions)
        for layer in self.encoder.layers:
            states = layer(states, rotation, is_masked)
        states = self.encoder.layer_norm(states)
        projections = (layer.encoder_attn.project(states, "kv") for layer in self.decoder.layers)
        return [(key.contiguous(), value.contiguous()) for key, value in projections]

    def decode_masked(
        self, tokens: Tensor, positions: Positions, is_masked: Tensor, cache: DecoderCache
    ) -> DecoderStates:
        past, cache.self_attention = cache.self_attention, []
        states, rotation = self._embed_tokens(self.decoder, tokens, positions)
        for index, layer in enumerate(self.decoder.layers):
            states, knn_keys = layer(
                states, rotation, is_masked, past[index] if past else None, cache.cross_attention[index], cache
            )
        return DecoderStates(self.decoder.layer_norm(states), knn_keys)

    def _embed_tokens(self, stack: LayerStack, tokens: Tensor, positions: Positions) -> tuple[Tensor, Tensor | None]:
        """Return the first layer's input, and the rotation of self-attention if the positions are rotary."""
        encodings = self.get_position_table(stack)[positions]
        embedded, scale = stack.embed_tokens(tokens), self.embedding_scale
        embedded = embedded * scale if self.is_rotary else torch.add(encodings, embedded, alpha=scale)
        rotation = encodings.unsqueeze(-4) if self.is_rotary else None  # the same for all heads
        return self.dropout(embedded.new_zeros(()), stack.layernorm_embedding(embedded)), rotation


def _mask_future(start: int, stop: int, device: torch.device) -> Tensor:
    """Return the (stop - start, stop) mask that hides later tokens from the queries at `start:stop`."""
    indices = torch.arange(stop, device=device)
    return indices > indices[start:, None]
