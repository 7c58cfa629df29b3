"""Validate a user's fairseq checkpoint with its dictionaries. It needs no torch, so bad input fails before any job."""

from pathlib import Path

from lowmt.config.settings import Architecture, Settings
from lowmt.errors import LowmtError
from lowmt.languages import format_target_tag, split_languages
from lowmt.models.transformer.checkpoint_header import CheckpointHeader
from lowmt.models.transformer.fairseq_options import STACKS, parse_fairseq_options
from lowmt.storage.digests import hash_text


class CheckpointSpecification(Settings):
    checkpoint_path: Path
    sentencepiece_path: Path
    dictionary_paths: list[Path]  # of the source and of the target
    directions: list[str]
    architecture: Architecture
    is_tagged: bool  # whether each source starts with its target's tag, as in a model that lowmt trained
    vocabulary_size: int
    vocabulary_digest: str  # equal for checkpoints whose imports have the same token ids

    @property
    def paths(self) -> list[Path]:
        return [self.checkpoint_path, self.sentencepiece_path, *self.dictionary_paths]


def read_dictionaries(
    checkpoint_path: Path, header: CheckpointHeader, direction: str
) -> tuple[list[Path], list[list[tuple[str, int]]]]:
    """Return the paths and the contents of both sides' dictionaries, or raise `LowmtError` unless they fit."""
    from lowmt.tokenization.fairseq_dictionaries import read_dictionary

    paths = [
        checkpoint_path.with_name(f"dict.{header.options.get(option, language)}.txt")
        for option, language in zip(("source_lang", "target_lang"), split_languages(direction), strict=True)
    ]
    for path in (path for path in paths if not path.is_file()):
        raise LowmtError(f"{path} is missing. Copy it there from the directory that fairseq-preprocess wrote.")
    dictionaries = [*map(read_dictionary, paths)]
    for stack, path, dictionary in zip(STACKS, paths, dictionaries, strict=True):
        row_count, *_ = header.shapes.get(f"{stack}.embed_tokens.weight") or [0]
        if row_count != len(dictionary):
            raise LowmtError(
                f"{path} gives {len(dictionary):,} symbols, and the {stack} of {checkpoint_path.name} has "
                f"{row_count:,} embeddings. Use the dictionary that the model was trained with."
            )
    return paths, dictionaries


def build_checkpoint_specification(
    checkpoint_path: Path, header: CheckpointHeader, sentencepiece_path: Path, directions: list[str]
) -> CheckpointSpecification:
    from lowmt.tokenization.fairseq_dictionaries import merge_symbols

    architecture = parse_fairseq_options(header.options, str(checkpoint_path))
    paths, dictionaries = read_dictionaries(checkpoint_path, header, directions[0])
    pieces = merge_symbols(sentencepiece_path, dictionaries)
    source_symbols, target_symbols = map(dict, dictionaries)
    is_tagged = all(format_target_tag(split_languages(direction)[1]) in source_symbols for direction in directions)
    if len(directions) > 1 and not is_tagged:
        raise LowmtError(f"{paths[0]} has no target tags, so the model has one direction. Name it in `directions`.")
    return CheckpointSpecification(
        checkpoint_path=checkpoint_path,
        sentencepiece_path=sentencepiece_path,
        dictionary_paths=paths,
        directions=directions,
        architecture=architecture.model_copy(update={"output_bias": len(target_symbols) < len(pieces)}),
        is_tagged=is_tagged,
        vocabulary_size=len(pieces),
        vocabulary_digest=hash_text(" ".join([str(is_tagged), *pieces])),
    )
