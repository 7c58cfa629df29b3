"""Write the vocabulary that replaces a fairseq checkpoint's SentencePiece model and dictionaries."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

from lowmt.errors import LowmtError
from lowmt.storage.file_names import SENTENCEPIECE_MODEL, SPELLING_TABLE
from lowmt.tokenization.conventions import CLOSING_MARKS, CONVENTIONS_KEY, OPENING_MARKS, infer_conventions
from lowmt.tokenization.fairseq_dictionaries import CONTROL_SYMBOL_PATTERN, SPECIAL_SYMBOLS, Dictionary, merge_symbols
from lowmt.tokenization.vocabulary import BOS, EOS, PAD, PROMPT_KEY, UNK, WORD_START, Prompt, Vocabulary

# `Tokenizer` encodes word by word, which needs these values.
REQUIRED_OPTIONS = {
    "normalizer_spec": {"add_dummy_prefix": True},
    "trainer_spec": {"split_by_whitespace": True, "treat_whitespace_as_suffix": False},
}

PieceType = ModelProto.SentencePiece.Type


def write_sentencepiece_model(path: Path, dictionaries: Sequence[Dictionary], output_directory: Path) -> None:
    """Write the model in `path` with the ids of `merge_symbols`. Its scores and its normalizer stay."""
    proto = ModelProto.FromString(path.read_bytes())
    for section, options in REQUIRED_OPTIONS.items():
        for name in (name for name in options if getattr(getattr(proto, section), name) != options[name]):
            raise LowmtError(f"{path} was trained with --{name}={not options[name]}, which lowmt does not support.")
    entries = {piece.piece: (piece.score, piece.type) for piece in proto.pieces}
    entries[SPECIAL_SYMBOLS[UNK]], min_score = (0, PieceType.UNKNOWN), min(score for score, _ in entries.values())
    proto.ClearField("pieces")
    for symbol in merge_symbols(path, dictionaries):
        default_type = PieceType.CONTROL if CONTROL_SYMBOL_PATTERN.fullmatch(symbol) else PieceType.NORMAL
        score, piece_type = entries.get(symbol, (min_score, default_type))
        proto.pieces.add(piece=symbol, score=score, type=piece_type)
    trainer = proto.trainer_spec
    trainer.bos_id, trainer.pad_id, trainer.eos_id, trainer.unk_id = BOS, PAD, EOS, UNK
    trainer.bos_piece, trainer.pad_piece, trainer.eos_piece, trainer.unk_piece = SPECIAL_SYMBOLS
    (output_directory / SENTENCEPIECE_MODEL).write_bytes(proto.SerializeToString())


def write_inferred_conventions(
    prompt: Prompt, source_dictionary: Dictionary, languages: Iterable[str], output_directory: Path
) -> None:
    """Write spelling.json. The counts in `source_dictionary` show whether the training text was tokenized."""
    counts = dict(source_dictionary)
    is_tokenized = all(counts.get(WORD_START + mark, 0) > counts.get(mark, 0) for mark in ",.")
    conventions = infer_conventions(Vocabulary(output_directory)).model_dump()
    conventions["detached_marks"] = CLOSING_MARKS + OPENING_MARKS if is_tokenized else ""
    table = {CONVENTIONS_KEY: dict.fromkeys(languages, conventions), PROMPT_KEY: prompt.model_dump()}
    (output_directory / SPELLING_TABLE).write_text(json.dumps(table, indent=1))
