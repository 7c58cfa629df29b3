"""Build fairseq's own model, and write checkpoints that stock fairseq opens. Only the former imports it."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from lowmt.config.settings import Architecture
from lowmt.models.tensor_files import Weights, save_tensor_file
from lowmt.models.transformer.fairseq_options import build_fairseq_options
from lowmt.tokenization.vocabulary import UNK, Vocabulary

CRITERION = "label_smoothed_cross_entropy"  # fairseq-validate reads it from the checkpoint
ROTARY_ARCHITECTURE = "lowmt_rotary_transformer"  # unknown to fairseq, which would otherwise run it with sinusoids


def build_fairseq_model(architecture: Architecture, vocabulary: Vocabulary, seed: int) -> nn.Module:
    """Return fairseq's own model, with the initial weights that it draws from `seed`."""
    logging.getLogger("fairseq").setLevel(logging.WARNING)  # it logs installation advice as it is imported
    from fairseq.data import Dictionary
    from fairseq.models.transformer import TransformerModel

    dictionary = Dictionary()
    for piece in vocabulary.get_pieces(range(UNK + 1, len(vocabulary))):
        dictionary.add_symbol(piece)
    task = Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    torch.manual_seed(seed)
    return TransformerModel.build_model(Namespace(**build_fairseq_options(architecture)), task)


def build_training_state() -> dict[str, Any]:
    """Return the entries that fairseq requires of every checkpoint, for a training that has not started."""
    optimizer = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}
    iterator = {"epoch": 1, "iterations_in_epoch": 0}
    return {"optimizer_history": [optimizer], "extra_state": {"train_iterator": iterator}}


def save_fairseq_checkpoint(path: Path, architecture: Architecture, weights: Weights) -> None:
    arguments = Namespace(**build_fairseq_options(architecture), criterion=CRITERION)
    if architecture.positions == "rotary":
        arguments.arch = ROTARY_ARCHITECTURE
    save_tensor_file(path, args=arguments, model=weights, **build_training_state())
