"""Conversion between text and the pieces of a vocabulary."""

from array import array
from base64 import b64decode
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl
from sentencepiece import SentencePieceProcessor

from lowmt.data.normalization import normalize_texts
from lowmt.tokenization.conventions import CONVENTIONS_KEY, Conventions, infer_conventions
from lowmt.tokenization.markers import MARKER_BYTES, MARKERS
from lowmt.tokenization.spelling import apply_spelling
from lowmt.tokenization.vocabulary import WORD_START, Vocabulary

WORD_CACHE_SIZE = 2**20
# In spelling.json: by language, a SentencePiece model in Base64 with the same ids and other scores. OPUS-MT needs it.
SEGMENTERS_KEY = "@segmenters"
LENGTH_RATIOS_KEY = "@length_ratios"  # in spelling.json of a pretrained model: by source language, then by target


class Tokenizer(Vocabulary):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._conventions = self._spelling_table.get(CONVENTIONS_KEY, {})
        self._pack_word = self._build_word_packer(self.processor)
        self._segmenters = {
            language: SentencePieceProcessor(model_proto=b64decode(model))
            for language, model in self._spelling_table.get(SEGMENTERS_KEY, {}).items()
        }
        self._word_packers = {language: self._build_word_packer(model) for language, model in self._segmenters.items()}

    def get_conventions(self, language: str) -> Conventions:
        stored = self._conventions.get(language)
        return Conventions.model_validate(stored) if stored else infer_conventions(self)

    def get_length_ratio(self, source: str, target: str) -> float:
        """Return the expected count of `target` tokens for each `source` token."""
        return self._spelling_table.get(LENGTH_RATIOS_KEY, {}).get(source, {}).get(target, 1)

    def encode(self, texts: pl.Series, language: str | None = None) -> list[list[int]]:
        """Return each text's ids, from the segmenter of `language` if it has its own."""
        processor = self._segmenters.get(language, self.processor)
        return processor.encode(_prepare_texts(texts).to_list(), num_threads=1)

    def encode_packed(self, texts: pl.Series) -> list[bytes]:
        """Return each text's ids, packed as `id_typecode`. The name of `texts` is their language."""
        pack_word = self._word_packers.get(texts.name, self._pack_word)
        return [b"".join(map(pack_word, text.split(" "))) for text in _prepare_texts(texts).to_list()]

    def decode(self, sentences: Sequence[Sequence[str]], language: str) -> pl.Series:
        """Join each sentence's pieces, in the Unicode forms that the training text of `language` uses."""
        texts = pl.Series([self.processor.decode_pieces(list(pieces)) for pieces in sentences], dtype=pl.String)
        texts = texts.str.replace_many([*MARKER_BYTES], [*MARKERS])
        # Byte pieces can form an incomplete character or a line break.
        texts = texts.str.replace_all("\ufffd", "").str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()
        return apply_spelling(texts.str.normalize("NFC"), self._spelling_table.get(language, {}))

    def _build_word_packer(self, processor: SentencePieceProcessor) -> Callable[[str], bytes]:
        """No piece spans two words, so words are cached."""
        typecode = self.id_typecode
        return lru_cache(WORD_CACHE_SIZE)(lambda word: array(typecode, processor.encode(word)).tobytes())


def _prepare_texts(texts: pl.Series) -> pl.Series:
    """Normalize `texts`. SentencePiece encodes a space as `▁`, so a literal one can only stand for a space."""
    return normalize_texts(texts).str.replace_many([WORD_START, *MARKERS], [" ", *MARKER_BYTES]).str.normalize("NFC")
