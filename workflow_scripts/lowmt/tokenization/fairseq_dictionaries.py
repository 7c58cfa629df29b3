"""fairseq's dictionaries, and their agreement with a SentencePiece model."""

import re
from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from lowmt.errors import LowmtError
from lowmt.tokenization.vocabulary import UNK, Vocabulary

SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")  # implicit in a dictionary file
CONTROL_SYMBOL_PATTERN = re.compile(r"madeupword\d+|<\S+>|__\S+__|\[\S+\]")  # fairseq's padding, and tags
LINE_PATTERN = re.compile(r"(.+) (-?\d+)( #fairseq:overwrite)?")
MAX_FOREIGN_FRACTION = 0.01  # of a dictionary's symbols

type Dictionary = list[tuple[str, int]]  # each symbol with its count, in the order of the embeddings


def format_dictionary(vocabulary: Vocabulary) -> str:
    """Return the dictionary file that gives each piece of `vocabulary` the same id in fairseq."""
    return "".join(f"{piece} 1\n" for piece in vocabulary.get_pieces(range(UNK + 1, len(vocabulary))))


def read_dictionary(path: Path) -> Dictionary:
    dictionary = [(symbol, 0) for symbol in SPECIAL_SYMBOLS]
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line_number, line in enumerate(file, 1):
            if match := LINE_PATTERN.fullmatch(line.rstrip()):
                dictionary.append((match[1], int(match[2])))
            elif line.strip():
                raise LowmtError(
                    f"{path}, line {line_number}: expected a symbol, a space and a count. Use the dictionary that "
                    "fairseq-preprocess wrote."
                )
    return dictionary


def merge_symbols(sentencepiece_path: Path, dictionaries: Sequence[Dictionary]) -> list[str]:
    """Return fairseq's special symbols, the SentencePiece model's pieces, and those that only `dictionaries` have.

    Every piece stays, since BPE merges through pieces that no dictionary has.
    """
    processor = SentencePieceProcessor()
    try:
        processor.load_from_serialized_proto(sentencepiece_path.read_bytes())
    except RuntimeError, ValueError:
        raise LowmtError(
            f"{sentencepiece_path} is truncated, or is not a SentencePiece model. Name the .model file of spm_train."
        ) from None
    pieces = processor.id_to_piece([index for index in range(len(processor)) if index != processor.unk_id()])
    pieces = [*dict.fromkeys([*SPECIAL_SYMBOLS, *pieces])]
    for dictionary in dictionaries:
        _validate_symbols(sentencepiece_path, [symbol for symbol, _ in dictionary], {*pieces})
    return [*pieces, *sorted({symbol for dictionary in dictionaries for symbol, _ in dictionary}.difference(pieces))]


def _validate_symbols(path: Path, symbols: list[str], pieces: set[str]) -> None:
    """Besides its `pieces`, the model in `path` can only output runs of characters that it lacks."""
    foreign_symbols = [
        symbol
        for symbol in symbols
        if symbol not in pieces and not pieces.isdisjoint(symbol) and not CONTROL_SYMBOL_PATTERN.fullmatch(symbol)
    ]
    if len(foreign_symbols) > MAX_FOREIGN_FRACTION * len(symbols):
        raise LowmtError(
            f"{path} does not match the checkpoint: it lacks {len(foreign_symbols):,} of a dictionary's "
            f"{len(symbols):,} symbols, such as `{foreign_symbols[0]}`. Name the one SentencePiece model that encoded "
            "both sides of the training data."
        )
