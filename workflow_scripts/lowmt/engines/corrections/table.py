"""A stored table of word corrections, and its application to translations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import polars as pl
import regex  # unlike `re`, its `\w` matches vowel signs
from pydantic import BaseModel, Field

from lowmt.data.normalization import compute_sentence_keys, normalize_texts
from lowmt.data.storage import read_line_batches, write_tsv
from lowmt.engines.spans import Span, find_spans
from lowmt.storage.digests import hash_text
from lowmt.storage.versioned import load_versioned

type Word = Annotated[str, Field(pattern=r"^[^\s\p{Cc}]+$", max_length=200)]

FORMAT_VERSION = 1
# An elided word keeps its apostrophe, and a compound its hyphens.
TOKEN_PATTERN = regex.compile(r"\w+(?:-\w+)*(?:['\u2019](?=\w))?|\W")
# At a sentence's start, a capital marks a name only if another one follows, in that word or in the next.
NAME_PATTERN = regex.compile(r"(?<=[\w,;] \p{P}?)\p{Lu}\w*|\b\p{Lu}(?:\p{Lu}\w*|\p{Ll}\w+(?= \p{Lu}))")
CHUNK_PATTERN = regex.compile(r"\S+|\s")
CODE_PATTERN = regex.compile(r"[@/\\{}<>=%$#]|\w\.\w")


class Corrections(BaseModel):
    format: int = FORMAT_VERSION
    words: dict[Word, Word]  # a replacement in lower case takes the case of the word that it replaces
    held_out: dict[str, dict[Word, Word]]  # by the digest of a dev source: the replacements learned without its fold

    def apply(self, sources: pl.Series, translations: pl.Series) -> pl.Series:
        lines, sources = [], normalize_texts(sources)
        for digest, source, line in zip(hash_sentences(sources), sources, translations, strict=True):
            words, tokens = self.held_out.get(digest, self.words), iterate_lookup_keys(line, source)
            lines.append("".join(match_case(words[key], token) if key in words else token for token, key in tokens))
        return pl.Series(lines, dtype=pl.String)


def correct_file(corrections_path: Path, source_path: Path, translation_path: Path, output_path: Path) -> None:
    corrections = load_versioned(corrections_path, Corrections)
    with output_path.open("wb") as file:
        for sources, translations in zip(*map(read_line_batches, (source_path, translation_path)), strict=True):
            write_tsv(corrections.apply(sources, translations).to_frame(), file)


def iterate_lookup_keys(line: str, source: str) -> Iterator[tuple[str, str]]:
    """Yield each token of `line` with its key in the table: lower-cased, unless it is a name in `source`."""
    names = set(NAME_PATTERN.findall(source))
    return ((token, token if token in names else token.lower()) for token in split_tokens(line))


def split_tokens(text: str) -> Iterator[str]:
    """Yield the words of `text` and each character between them. A protected span or other code stays whole."""
    position = 0
    for span in [*find_spans(text), Span("", "", len(text), len(text))]:
        for chunk in CHUNK_PATTERN.findall(text, pos=position, endpos=span.start):
            yield from [chunk] if CODE_PATTERN.search(chunk) else TOKEN_PATTERN.findall(chunk)
        yield from filter(None, [span.text])
        position = span.end


def match_case(word: str, original: str) -> str:
    if not word.islower() or not original[0].isupper():
        return word
    return word.upper() if len(original) > 1 and original.isupper() else word.capitalize()


def hash_sentences(sentences: pl.Series) -> list[str]:
    return [*map(hash_text, pl.select(compute_sentence_keys(pl.lit(sentences))).to_series())]
