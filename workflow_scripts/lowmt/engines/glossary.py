"""The glossary: terms that a translation must use, and their occurrences in a source line."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl
import regex

from lowmt.data.normalization import flatten_line_breaks, normalize_text, normalize_texts
from lowmt.engines.phrase_location import WORD_PATTERN, fold_word
from lowmt.engines.spans import Span, find_spans

TOKEN_PATTERN = regex.compile(rf"{WORD_PATTERN}|[^\w\s\p{{Cf}}]|\t")
TOKEN_EQUIVALENTS = {"’": "'", "‐": "-", "‑": "-"}


class Term(NamedTuple):
    span: Span  # in the source line
    translation: str


class Glossary:
    def __init__(self) -> None:
        self._entries: dict[tuple[str, ...], dict[str, str]] = {}  # by a source's keys, and then by its spelling
        self._lengths: dict[str, set[int]] = {}  # in tokens, of the sources that start with a key

    def add_entries(self, sources: pl.Series, translations: pl.Series) -> None:
        """Add pairs, of which the last for a source wins. A pair with an empty side is ignored."""
        for source, translation in zip(normalize_texts(sources), flatten_line_breaks(translations), strict=True):
            if translation and (keys := compute_token_keys(source)):
                self._entries.setdefault(keys, {})[source] = translation
                self._lengths.setdefault(keys[0], set()).add(len(keys))

    def find_terms(self, line: str) -> list[Term]:
        """Return the longest terms of `line`, from left to right. A term may contain a protected span, not cut one."""
        if not self._entries:
            return []
        tokens, keys, terms, end = [*TOKEN_PATTERN.finditer(line)], compute_token_keys(line), [], 0
        protected = {offset for span in find_spans(line) for offset in range(span.start + 1, span.end)}
        for index, token in enumerate(tokens):
            if token.start() < end or token.start() in protected:
                continue
            for length in sorted(self._lengths.get(keys[index], ()), reverse=True):
                if index + length > len(tokens) or (stop := tokens[index + length - 1].end()) in protected:
                    continue
                text = line[token.start() : stop]
                if translation := _select_translation(self._entries.get(keys[index : index + length], {}), text):
                    terms.append(Term(Span("term", text, token.start(), end := stop), translation))
                    break
        return terms


def compute_token_keys(text: str) -> tuple[str, ...]:
    """Return a key for each match of `TOKEN_PATTERN`, which ignores case, Unicode form and typography."""
    return tuple(TOKEN_EQUIVALENTS.get(token) or fold_word(token) for token in TOKEN_PATTERN.findall(text))


def _select_translation(translations_by_spelling: Mapping[str, str], text: str) -> str | None:
    """Prefer the entry that is spelled as `text`. An acronym, such as `IT`, matches only in capitals."""
    if not translations_by_spelling:
        return None
    if translation := translations_by_spelling.get(normalize_text(text)):
        return translation
    for spelling, translation in reversed([*translations_by_spelling.items()]):
        if text.isupper() or not spelling.isupper():
            # Many glossaries capitalize both sides of every entry.
            is_list_style = text.islower() and all(
                side == side.capitalize() != side.lower() for side in (spelling, translation)
            )
            return translation.lower() if is_list_style else translation
    return None
