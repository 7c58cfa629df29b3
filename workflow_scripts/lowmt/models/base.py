"""The interface between a model backend and the code that trains and decodes.

Token tensors are (batch, length), padded on the right.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from lowmt.config.settings import Architecture, Training
from lowmt.models.dropout import ResidualDropout
from lowmt.models.pretrained.configuration import PretrainedManifest
from lowmt.tokenization.vocabulary import EOS, PAD, Vocabulary

type KeyValue = tuple[Tensor, Tensor]  # each (batch, heads, length, head width)


@dataclass
class DecoderCache:
    """The attention keys and values of each decoder layer. A source sentence may have several hypotheses."""

    cross_attention: list[KeyValue]  # one row for each source sentence
    source_padding: Tensor  # (sentences, 1, 1, source length)
    self_attention: list[KeyValue] = field(default_factory=list)  # one row for each hypothesis
    last_query: Tensor | None = None  # of the last layer's cross-attention, for guided alignment

    def reorder(self, sentence_indices: Tensor, hypothesis_indices: Tensor) -> None:
        """Keep these sentences, in ascending order, and these hypotheses of theirs."""
        self.self_attention = [
            (key[hypothesis_indices], value[hypothesis_indices]) for key, value in self.self_attention
        ]
        if len(sentence_indices) < len(self.source_padding):
            self.cross_attention = [
                (key[sentence_indices], value[sentence_indices]) for key, value in self.cross_attention
            ]
            self.source_padding = self.source_padding[sentence_indices]


class DecoderStates(NamedTuple):
    output: Tensor  # the input of the output projection
    knn_keys: Tensor  # the input of the last feed-forward layer


class TranslationModel(nn.Module, ABC):
    """An encoder-decoder model."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.dropout = width, ResidualDropout()

    @abstractmethod
    def encode(self, source: Tensor) -> DecoderCache: ...

    @abstractmethod
    def decode(self, tokens: Tensor, cache: DecoderCache) -> DecoderStates:
        """Return the states after `tokens`, each (batch, length, width), and append the tokens to `cache`."""

    @abstractmethod
    def compute_logits(self, output: Tensor) -> Tensor: ...

    def list_embedding_parameters(self) -> list[Tensor]:
        """Return the lookup tables and the output projection, which may repeat. They are not hidden matrices."""
        return [module.weight for module in self.modules() if isinstance(module, nn.Embedding)]

    def decode_masked(self, tokens: Tensor, positions: Tensor, is_masked: Tensor, cache: DecoderCache) -> DecoderStates:
        """Decode with explicit `positions` and an explicit self-attention mask. Only the ONNX export needs it."""
        raise NotImplementedError

    def predict_next(self, states: DecoderStates, banned_tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the next token's fp32 probabilities and the kNN keys, with one row for each token of `states`.

        Each row's `banned_tokens`, (tokens, any), are left out of its softmax.
        """
        logits = self.compute_logits(states.output.flatten(0, 1)).scatter_(1, banned_tokens, -torch.inf)
        return logits.softmax(dim=-1, dtype=torch.float32), states.knn_keys.flatten(0, 1)

    def forward(self, source: Tensor, target: Tensor) -> tuple[DecoderStates, DecoderCache]:
        """Return the states that predict the non-padding tokens of `target`, each (tokens, width), and the cache."""
        cache = self.encode(source)
        states = self.decode(shift_target(target), cache)
        token_indices = (target != PAD).flatten().nonzero().squeeze(1)
        return DecoderStates(*(state.flatten(0, 1).index_select(0, token_indices) for state in states)), cache


class PackableModel(TranslationModel):
    """A model that a GPU can train from a CUDA graph. Any other one trains on padded batches."""

    @abstractmethod
    def forward_packed(self, source: Tensor, target: Tensor) -> tuple[Tensor, DecoderCache]:
        """Return the (rows, length, width) output that predicts `target`, for rows as in `lowmt.models.packing`.

        No shape and no control flow may depend on the tokens. The cache's `source_padding` masks other sentences too.
        """


def shift_target(target: Tensor) -> Tensor:
    """Return the decoder's input. Each sentence starts with EOS, which in a packed row ends the one before it."""
    return pad(target[:, :-1], (1, 0), value=EOS)


class ModelBackend(ABC):
    """Builds, initializes and saves one kind of model. `lowmt.config.backends` lists the implementations."""

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        self.architecture, self.vocabulary = architecture, vocabulary

    @property
    def pretrained(self) -> PretrainedManifest | None:
        """The base model that all of this backend's weights derive from, for the manifest."""
        return None

    @abstractmethod
    def build_model(self) -> TranslationModel:
        """Return a model whose weights are still to be initialized or loaded."""

    @abstractmethod
    def initialize_weights(self, model: TranslationModel, training: Training) -> None:
        """Set the weights at which a training without a parent starts. They depend only on `training`."""

    @abstractmethod
    def save_model(self, model: TranslationModel, output_directory: Path) -> None:
        """Write model.pt, with the state dict under `model`, and the CTranslate2 files."""
