"""Measure each direction's ratio of target tokens to source tokens.

A vocabulary that is learned on the run's text keeps it near 1. A pretrained model's may have a piece for each word of
one language, and only the characters of another.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import polars as pl

from lowmt.data.corpus import Corpus
from lowmt.data.sampling import sample_rows
from lowmt.data.storage import read_tsv
from lowmt.storage.file_names import SPELLING_TABLE
from lowmt.tokenization.tokenizer import LENGTH_RATIOS_KEY, Tokenizer

MAX_SAMPLE_ROWS = 2000


def write_length_ratios(corpora: Sequence[Corpus], texts: Mapping[str, pl.Series], directory: Path) -> None:
    """Add the ratio between each two languages of `texts` to the vocabulary in `directory`."""
    tokenizer, ratios = Tokenizer(directory), {language: dict[str, float]() for language in texts}
    for source, target in combinations(texts, 2):
        if len(rows := sample_pairs(corpora, [source, target], MAX_SAMPLE_ROWS)):
            source_rate, target_rate = (_count_tokens(tokenizer, rows[name], name) for name in (source, target))
        else:  # assume that a translation has as many characters as its source
            samples = {name: texts[name].head(MAX_SAMPLE_ROWS) for name in (source, target)}
            source_rate, target_rate = (
                _count_tokens(tokenizer, sample, name) / max(sum(map(len, sample)), 1)
                for name, sample in samples.items()
            )
        ratios[source][target], ratios[target][source] = target_rate / source_rate, source_rate / target_rate
    path = directory / SPELLING_TABLE
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {LENGTH_RATIOS_KEY: ratios}, indent=1))


def sample_pairs(corpora: Sequence[Corpus], languages: Sequence[str], row_count: int) -> pl.DataFrame:
    """Return at most `row_count` rows of those `corpora` that are parallel in `languages`."""
    matching = (corpus for corpus in corpora if set(corpus.languages) == set(languages))
    batches = (batch for corpus in matching for batch in read_tsv(corpus.text_path, corpus.languages))
    return sample_rows(batches, list(languages), row_count)


def _count_tokens(tokenizer: Tokenizer, texts: pl.Series, language: str) -> float:
    return max(sum(map(len, tokenizer.encode(texts, language))), 1)
