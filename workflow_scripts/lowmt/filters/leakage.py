"""Find rows that contain a dev or test sentence, on either side, in any case, spacing or punctuation."""

import string
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowmt.data.corpus import Corpus
from lowmt.data.normalization import compute_sentence_keys, normalize_rows
from lowmt.data.storage import read_tsv

# A sentence counts anywhere inside a row if it has this many words and letters. A shorter one is often a mere term.
MIN_SUBSTRING_WORDS, MIN_SUBSTRING_LETTERS = 5, 20
MIN_UNSPACED_LETTERS = 40  # with any number of words
# Any other sentence with this many letters counts where it is a whole sentence of the row.
MIN_SEGMENT_LETTERS = 10
IDEOGRAPH, LETTERS_PER_IDEOGRAPH = r"[\p{Han}\p{Hangul}]", 3
WORD = r"[\p{L}\p{M}\p{N}]+"
ASCII_SEPARATORS = f" {string.punctuation}".encode()
MARKUP = r"</?[A-Za-z][^<>]{0,200}>"
VERSE_NUMBER = r"^(?:\\v )?[\[(]?\d+(?: ?[:.,-] ?\d+)*[\]).:]? "
SEGMENT_BOUNDARY = rf"[\p{{Sentence_Terminal}};:|]|{MARKUP}|\d+ "
ROW, TEXT, KEY = "row", "text", "key"


def build_row_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """Return `ROW`, `TEXT` and `KEY` for each text in the normalized `rows`, and for its form without markup."""
    texts = pl.concat(side.rename(TEXT).to_frame().with_row_index(ROW) for side in rows).filter(pl.col(TEXT) != "")
    stripped_text = pl.col(TEXT).str.replace_all(MARKUP, " ").str.strip_chars().str.replace(VERSE_NUMBER, "")
    stripped = texts.filter(pl.col(TEXT).str.contains(f"{MARKUP}|{VERSE_NUMBER}")).with_columns(stripped_text)
    texts = pl.concat([texts, stripped])
    return texts.with_columns(_compute_keys(texts[TEXT]))


class LeakDetector:
    """Finds the sentences of some dev or test sets in other text, in time linear in that text's size."""

    def __init__(self, protected_batches: Iterable[pl.DataFrame]) -> None:
        sides = [side for batch in protected_batches for side in batch]
        texts = pl.concat([pl.Series(TEXT, dtype=pl.String), *sides]).to_frame().filter(pl.first() != "")
        keys = _compute_keys(texts[TEXT])
        letter_counts = keys.str.len_chars() + (LETTERS_PER_IDEOGRAPH - 1) * keys.str.count_matches(IDEOGRAPH)
        has_enough_words = texts[TEXT].str.count_matches(WORD) >= MIN_SUBSTRING_WORDS
        is_long = (has_enough_words & (letter_counts >= MIN_SUBSTRING_LETTERS)) | (
            letter_counts >= MIN_UNSPACED_LETTERS
        )
        self.keys, self.substring_keys = keys.unique(), keys.filter(is_long).unique()
        self.segment_keys = keys.filter(~is_long & (letter_counts >= MIN_SEGMENT_LETTERS)).unique()

    def find_leaks(self, row_keys: pl.DataFrame, row_count: int) -> NDArray[np.bool_]:
        """Return a mask of the `row_count` rows that contain a protected sentence, from their `build_row_keys`."""
        is_leak = np.zeros(row_count, bool)
        is_leak[self.find_matches(row_keys)[ROW].to_numpy()] = True
        return is_leak

    def find_matches(self, row_keys: pl.DataFrame) -> pl.DataFrame:
        """Return the `ROW` and the protected `KEY` of each occurrence."""
        exact = row_keys.filter(pl.col(KEY).is_in(self.keys.implode())).select(ROW, KEY)
        return pl.concat([exact, self._match_substrings(row_keys), self._match_segments(row_keys)])

    def _match_substrings(self, row_keys: pl.DataFrame) -> pl.DataFrame:
        # Polars builds an Aho-Corasick automaton for each call. So it first searches for the keys' last letters, which
        # make a small automaton, and then for the whole keys whose ends it found.
        anchors = self.substring_keys.str.tail(MIN_SUBSTRING_LETTERS)
        anchor_matches = _search_keys(row_keys, anchors.unique())
        candidate_keys = self.substring_keys.filter(anchors.is_in(anchor_matches[KEY].implode()))
        return _search_keys(row_keys.filter(pl.col(ROW).is_in(anchor_matches[ROW].implode())), candidate_keys)

    def _match_segments(self, row_keys: pl.DataFrame) -> pl.DataFrame:
        candidates = row_keys.filter(pl.col(ROW).is_in(_search_keys(row_keys, self.segment_keys)[ROW].implode()))
        segments = candidates.select(ROW, pl.col(TEXT).str.replace_all(SEGMENT_BOUNDARY, "\n").str.split("\n"))
        segments = segments.explode(TEXT)
        keys = segments.select(ROW, _compute_keys(segments[TEXT]))
        return keys.filter(pl.col(KEY).is_in(self.segment_keys.implode()))


def read_normalized_batches(corpora: Iterable[Corpus]) -> Iterator[pl.DataFrame]:
    for corpus in corpora:
        for batch in read_tsv(corpus.text_path, corpus.languages):
            yield normalize_rows(batch, corpus.languages)


def find_contained_rows(rows: pl.DataFrame, corpora: Iterable[Corpus]) -> pl.Series:
    """Return a mask of the normalized `rows` that have a side which would count as a leak in one of `corpora`."""
    detector = LeakDetector([rows])
    keys = pl.concat(detector.find_matches(build_row_keys(batch))[KEY] for batch in read_normalized_batches(corpora))
    return pl.select(pl.any_horizontal(_compute_keys(side).is_in(keys.implode()) for side in rows)).to_series()


def _compute_keys(texts: pl.Series) -> pl.Series:
    """Apply `compute_sentence_keys`, whose regular expression is far faster once the ASCII separators are deleted."""
    if texts.is_empty():
        return texts.rename(KEY)
    joined = texts.str.join("\n").cast(pl.Binary).item().translate(None, ASCII_SEPARATORS)
    compact = pl.Series([joined]).cast(pl.String).str.split("\n").explode().replace("", None).fill_null(texts)
    return compact.to_frame().select(compute_sentence_keys(pl.first()).alias(KEY)).to_series()


def _search_keys(row_keys: pl.DataFrame, patterns: pl.Series) -> pl.DataFrame:
    """Return the `ROW` and the pattern, as `KEY`, of each occurrence of one of `patterns` inside a key."""
    if patterns.is_empty() or row_keys.is_empty():
        return row_keys.select(ROW, KEY).clear()
    matches = row_keys.select(ROW, pl.col(KEY).str.extract_many(patterns.implode(), overlapping=True))
    return matches.explode(KEY).drop_nulls()
