"""Build a vocabulary from a pretrained model's pieces: drop those of other scripts, and add the missing characters.

Every substring of a text in the run's scripts keeps its piece, so such a text is segmented as the base model's
tokenizer would, whether or not training saw it.
"""

import logging
import string
import unicodedata
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, Self

import polars as pl
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec  # type: ignore[attr-defined]

from lowmt.errors import LowmtError
from lowmt.storage.file_names import SENTENCEPIECE_MODEL
from lowmt.tokenization.conventions import get_script, learn_conventions
from lowmt.tokenization.learning import list_control_symbols, write_spelling_table
from lowmt.tokenization.tokenizer import SEGMENTERS_KEY
from lowmt.tokenization.vocabulary import BOS, EOS, PAD, PROMPT_KEY, UNK, WORD_START, Prompt

logger = logging.getLogger(__name__)

BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
MIN_SYMBOL_COUNT = 5  # a rarer symbol stays out of the vocabulary, so that translation protects it

PieceType = ModelProto.SentencePiece.Type


class PieceScores(NamedTuple):
    algorithm: Literal["unigram", "bpe"]
    by_piece: dict[str, float]

    @classmethod
    def from_processor(cls, processor: SentencePieceProcessor) -> Self:
        proto = ModelProto.FromString(processor.serialized_model_proto())
        algorithm: Literal["unigram", "bpe"] = "bpe" if proto.trainer_spec.model_type == TrainerSpec.BPE else "unigram"
        return cls(algorithm, {entry.piece: entry.score for entry in proto.pieces})


def write_pruned_vocabulary(
    texts: Mapping[str, pl.Series],
    scores: PieceScores,
    language_scores: Mapping[str, PieceScores],
    prompt: Prompt,
    output_directory: Path,
) -> None:
    """Write the vocabulary for `texts`, by language. One in `language_scores` is segmented by those, not `scores`."""
    for language in (language for language in texts if texts[language].is_empty()):
        raise LowmtError(f"data: a pretrained model needs text in {language}, to select its pieces. Add a corpus.")
    changes = {"has_many_numbers": True}  # the base model's training text had them
    conventions = {language: learn_conventions(column).model_copy(update=changes) for language, column in texts.items()}
    character_counts = Counter(pl.concat(texts.values()).str.normalize("NFC").str.join("").item())
    alphabet = [
        character
        for character, count in sorted(character_counts.items())
        if character != " " and (count >= MIN_SYMBOL_COUNT or unicodedata.category(character)[0] in "LM")
    ]
    scripts = {script for entry in conventions.values() for script in entry.scripts}
    hub_pieces = dict.fromkeys(piece for side in (scores, *language_scores.values()) for piece in side.by_piece)
    pieces = select_pieces(hub_pieces, scripts, alphabet, prompt)
    if added_characters := [character for character in alphabet if character not in hub_pieces]:
        logger.info("Adding %d characters: %s", len(added_characters), " ".join(added_characters[:100]))
    symbols = list_control_symbols(texts)
    pieces = [*dict.fromkeys([*pieces, WORD_START, *added_characters])]
    (output_directory / SENTENCEPIECE_MODEL).write_bytes(_build_sentencepiece_model(symbols, pieces, scores))
    segmenters = {
        language: b64encode(_build_sentencepiece_model(symbols, pieces, side)).decode()
        for language, side in language_scores.items()
    }
    write_spelling_table(
        texts, conventions, output_directory, {PROMPT_KEY: prompt.model_dump(), SEGMENTERS_KEY: segmenters}
    )


def select_pieces(pieces: Iterable[str], scripts: set[str], alphabet: Iterable[str], prompt: Prompt) -> list[str]:
    """Return the `pieces` that can occur in `prompt`, or in a word of `scripts`, `alphabet` and punctuation."""
    characters, byte_pieces = {*alphabet, *string.punctuation, *string.digits}, set(BYTE_PIECES)

    @cache
    def is_usable(character: str) -> bool:
        is_punctuation = unicodedata.category(character).startswith("P")
        return character in characters or is_punctuation or get_script(character) in {*scripts, "COMBINING"}

    return [
        piece
        for piece in pieces
        if piece not in byte_pieces and (piece in prompt.pieces or all(map(is_usable, piece.removeprefix(WORD_START))))
    ]


def _build_sentencepiece_model(symbols: list[str], pieces: list[str], scores: PieceScores) -> bytes:
    """Return a model with the special ids of lowmt's own. It decodes all `pieces`, and encodes to those of `scores`."""
    proto, min_score = ModelProto(), min(scores.by_piece.values())
    trainer = proto.trainer_spec
    trainer.model_type, trainer.byte_fallback = TrainerSpec.ModelType.Value(scores.algorithm.upper()), True
    trainer.bos_id, trainer.pad_id, trainer.eos_id, trainer.unk_id = BOS, PAD, EOS, UNK
    proto.normalizer_spec.name = "identity"
    for symbol in (trainer.bos_piece, trainer.pad_piece, trainer.eos_piece, trainer.unk_piece, *symbols):
        proto.pieces.add(piece=symbol, type=PieceType.UNKNOWN if symbol == trainer.unk_piece else PieceType.CONTROL)
    for piece in BYTE_PIECES:
        proto.pieces.add(piece=piece, type=PieceType.BYTE)
    for piece in pieces:
        is_encoded = piece in scores.by_piece or len(piece) == 1
        piece_type = PieceType.NORMAL if is_encoded else PieceType.UNUSED
        proto.pieces.add(piece=piece, score=scores.by_piece.get(piece, min_score), type=piece_type)
    return proto.SerializeToString()
