"""Measure how many rows of an evaluation set occur in the training text, verbatim or as near-duplicates."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from lowmt.data.corpus import Corpus
from lowmt.data.normalization import compose_unicode, normalize_rows
from lowmt.data.storage import read_tsv
from lowmt.filters.leakage import KEY, ROW, LeakDetector, build_row_keys, read_normalized_batches

MIN_SIMILARITY = 0.7  # the Dice coefficient of two sentences' sets of word bigrams
MIN_SHARED_FRACTION = MIN_SIMILARITY / (2 - MIN_SIMILARITY)  # of either set, at that coefficient
# In a script that is written without spaces, each letter counts as a word.
UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
WORD = rf"{UNSPACED_LETTER}|[\p{{L}}\p{{M}}\p{{N}}--{UNSPACED_LETTER}]+"
SLICE_ROWS = 2000  # bounds the memory of a join if the sentences are formulaic
BIGRAMS, SET_ROW, SET_BIGRAMS = "bigrams", "set_row", "set_bigrams"


class Overlap(NamedTuple):
    verbatim_count: int  # of the set's rows, a side of which the leakage filter would find
    near_duplicate_count: int  # of its other rows
    row_count: int


def count_verbatim_rows(evaluation_set: Corpus, training_corpora: Iterable[Corpus]) -> int:
    return len(_find_verbatim_rows(evaluation_set, training_corpora))


def measure_overlap(evaluation_set: Corpus, training_corpora: Sequence[Corpus]) -> Overlap:
    rows = pl.concat(_read_normalized(evaluation_set))
    verbatim_rows = _find_verbatim_rows(evaluation_set, training_corpora)
    matched_rows = set(verbatim_rows)
    for language in evaluation_set.languages:
        index = _build_index(rows[language])
        for corpus in training_corpora:
            for batch in _read_normalized(corpus) if language in corpus.languages else ():
                for texts in batch.select(language).iter_slices(SLICE_ROWS):
                    if new_rows := _find_near_duplicates(index, texts.to_series()):
                        matched_rows |= new_rows
                        index = index.filter(~pl.col(SET_ROW).is_in(new_rows))
    return Overlap(len(verbatim_rows), len(matched_rows) - len(verbatim_rows), len(rows))


def _read_normalized(corpus: Corpus) -> Iterator[pl.DataFrame]:
    return (normalize_rows(rows, corpus.languages) for rows in read_tsv(corpus.text_path, corpus.languages))


def _find_verbatim_rows(evaluation_set: Corpus, training_corpora: Iterable[Corpus]) -> set[int]:
    detector, matched_keys = LeakDetector(read_normalized_batches([evaluation_set])), set[str]()
    for corpus in training_corpora:
        for rows in _read_normalized(corpus):
            matched_keys.update(detector.find_matches(build_row_keys(rows))[KEY].unique())
    set_keys = build_row_keys(pl.concat(_read_normalized(evaluation_set)))
    return set(set_keys.filter(pl.col(KEY).is_in(pl.Series([*matched_keys], dtype=pl.String).implode()))[ROW])


def _hash_bigrams(texts: pl.Series) -> pl.DataFrame:
    """Return the `ROW` and the distinct `BIGRAMS` of each of `texts` that has words, counting its start and end."""
    words = compose_unicode(pl.first()).str.to_lowercase().str.extract_all(WORD).alias(BIGRAMS)
    sentences = texts.to_frame().select(words).with_row_index(ROW).filter(pl.col(BIGRAMS).list.len() > 0)
    tokens = sentences.with_columns(pl.concat_list(BIGRAMS, pl.lit(""))).explode(BIGRAMS)
    # The empty token that ends one sentence also starts the next.
    bigrams = tokens.with_columns(pl.col(BIGRAMS).hash(1) ^ pl.col(BIGRAMS).shift(fill_value="").hash(2))
    return bigrams.group_by(ROW).agg(pl.col(BIGRAMS).unique())


def _build_index(texts: pl.Series) -> pl.DataFrame:
    """Return an inverted index of each text's rarest bigrams: so many that any near-duplicate shares one of them."""
    sentences = _hash_bigrams(texts).rename({ROW: SET_ROW}).with_columns(pl.col(BIGRAMS).alias(SET_BIGRAMS))
    postings = sentences.explode(BIGRAMS)
    ranks = pl.len().over(BIGRAMS).alias("frequency")
    postings = postings.with_columns(ranks).filter(
        pl.col("frequency").rank("ordinal").over(SET_ROW)
        <= (1 - MIN_SHARED_FRACTION) * pl.col(SET_BIGRAMS).list.len() + 1
    )
    return postings.drop("frequency")


def _find_near_duplicates(index: pl.DataFrame, texts: pl.Series) -> set[int]:
    """Return the rows in `index` that are near-duplicates of one of `texts`."""
    sentences = _hash_bigrams(texts)
    pairs = sentences.explode(BIGRAMS).join(index.select(BIGRAMS, SET_ROW), on=BIGRAMS).select(ROW, SET_ROW).unique()
    candidates = pairs.join(sentences, on=ROW).join(index.select(SET_ROW, SET_BIGRAMS).unique(SET_ROW), on=SET_ROW)
    first, second = pl.col(BIGRAMS).list, pl.col(SET_BIGRAMS).list
    similarity = 2 * first.set_intersection(pl.col(SET_BIGRAMS)).list.len() / (first.len() + second.len())
    return set(candidates.filter(similarity >= MIN_SIMILARITY)[SET_ROW])
