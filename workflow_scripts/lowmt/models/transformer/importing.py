"""Convert a user's fairseq checkpoint to a lowmt model that gives each translation the same probability."""

import re
from pathlib import Path

import torch

from lowmt.config.settings import Training
from lowmt.errors import LowmtError
from lowmt.languages import split_languages
from lowmt.models.limits import MAX_POSITIONS
from lowmt.models.manifest import ModelManifest
from lowmt.models.tensor_files import Weights, load_plain_values
from lowmt.models.transformer.backend import TransformerBackend
from lowmt.models.transformer.checkpoint_header import STATISTICS_SUBSTITUTES
from lowmt.models.transformer.import_specification import CheckpointSpecification
from lowmt.tokenization.fairseq_dictionaries import Dictionary, read_dictionary
from lowmt.tokenization.imported_vocabulary import write_inferred_conventions, write_sentencepiece_model
from lowmt.tokenization.vocabulary import PAD, UNK, Prompt, Vocabulary

OUTPUT_WEIGHT, OUTPUT_BIAS = "decoder.output_projection.weight", "decoder.output_projection.bias"
# For a piece outside the target dictionary. It is finite, so that fine-tuning with label smoothing has a finite loss.
ABSENT_PIECE_BIAS = -30.0
# Buffers without information, and fairseq 0.12's copies of each encoder layer's weights for a fused kernel.
REDUNDANT_NAME_PATTERN = re.compile(
    r"\w+\.(version|embed_positions\.(_float_tensor|weights))|encoder\.layers\.\d+\.\w+_(weight|bias)"
)


def import_checkpoint(specification: CheckpointSpecification, marks: list[str], output_directory: Path) -> None:
    """Write the files of a model, except its history."""
    path, dictionaries = specification.checkpoint_path, [*map(read_dictionary, specification.dictionary_paths)]
    weights = load_plain_values(path, STATISTICS_SUBSTITUTES)["model"]
    write_sentencepiece_model(specification.sentencepiece_path, dictionaries, output_directory)
    languages = sorted({language for direction in specification.directions for language in split_languages(direction)})
    prompt = Prompt() if specification.is_tagged else Prompt(pieces=[])
    write_inferred_conventions(prompt, dictionaries[0], languages, output_directory)
    backend = TransformerBackend(specification.architecture, Vocabulary(output_directory))
    model = backend.build_model().eval()
    weights = _reorder_embeddings(_upgrade_names(weights), backend.vocabulary, *dictionaries)
    if not specification.architecture.output_bias:
        del weights[OUTPUT_BIAS]
    _validate_shapes(weights, _remove_redundant_weights(model.state_dict()), path)
    model.load_state_dict(weights, strict=False)
    backend.save_model(model, output_directory)
    ModelManifest(
        directions=specification.directions,
        marks=marks,
        pieces=len(backend.vocabulary),
        architecture=specification.architecture,
        training=Training(),
        averaged_updates=[],
    ).save(output_directory)


def _remove_redundant_weights(weights: Weights) -> Weights:
    return {name: tensor for name, tensor in weights.items() if not REDUNDANT_NAME_PATTERN.fullmatch(name)}


def _upgrade_names(weights: Weights) -> Weights:
    """Return `weights` under the names of fairseq 0.12, which has renamed and split some since 0.6."""
    upgraded: Weights = {}
    for name, tensor in _remove_redundant_weights(weights).items():
        if match := re.fullmatch(r"(.+)\.in_proj_(weight|bias)", name):
            upgraded |= zip((f"{match[1]}.{part}_proj.{match[2]}" for part in "qkv"), tensor.chunk(3), strict=True)
        elif match := re.fullmatch(r"(encoder.+)\.layer_norms\.([01])\.(weight|bias)", name):
            upgraded[f"{match[1]}.{('self_attn', 'final')[int(match[2])]}_layer_norm.{match[3]}"] = tensor
        else:
            upgraded[OUTPUT_WEIGHT if name == "decoder.embed_out" else name] = tensor
    return {OUTPUT_WEIGHT: upgraded["decoder.embed_tokens.weight"]} | upgraded


def _reorder_embeddings(weights: Weights, vocabulary: Vocabulary, source: Dictionary, target: Dictionary) -> Weights:
    """Index the embeddings by the ids of `vocabulary`. As in fairseq, a piece outside a dictionary is read as UNK."""
    pieces, reordered = vocabulary.get_pieces(range(len(vocabulary))), dict(weights)
    sides = {"encoder.embed_tokens.weight": source, "decoder.embed_tokens.weight": target, OUTPUT_WEIGHT: target}
    for name, dictionary in sides.items():
        indices = {symbol: index for index, (symbol, _) in enumerate(dictionary)}
        reordered[name] = weights[name][[indices.get(piece, UNK) for piece in pieces]]
    target_symbols = dict(target)
    reordered[OUTPUT_BIAS] = torch.tensor([0 if piece in target_symbols else ABSENT_PIECE_BIAS for piece in pieces])
    for name in (name for name in weights if name.endswith("embed_positions.weight")):
        # Positions past the checkpoint's maximum repeat its last one.
        reordered[name] = weights[name][torch.arange(PAD + 1 + MAX_POSITIONS).clamp(max=len(weights[name]) - 1)]
    return reordered


def _validate_shapes(weights: Weights, expected: Weights, path: Path) -> None:
    shapes, expected_shapes = ({(name, tensor.shape) for name, tensor in side.items()} for side in (weights, expected))
    if differences := shapes ^ expected_shapes:
        raise LowmtError(
            f"{path} differs from a stock Transformer with its options, in the parameter `{min(differences)[0]}`. "
            "lowmt does not support a modified model."
        )
