"""The rows of a memory in a filtered corpus, where they replace the older pairs that have the same source."""

from collections.abc import Iterator, Sequence

import polars as pl

from lowmt.data import storage
from lowmt.data.corpus import Corpus
from lowmt.data.normalization import compose_unicode, compute_sentence_keys, normalize_rows
from lowmt.filters.training_data import has_text

REPLACED = "replaced"  # the filter reason


class ReplacementDetector:
    """The first language of each of `memories` is its source."""

    def __init__(self, memories: Sequence[Corpus]) -> None:
        self._memories = [
            (memory.languages, pl.concat(storage.read_rows(memory.text_path, memory.languages))) for memory in memories
        ]
        self._source_keys = {
            languages[0]: normalize_rows(rows, languages)
            .filter(has_text(languages))
            .select(compute_sentence_keys(pl.col(languages[0])))
            .to_series()
            for languages, rows in self._memories
        }

    def find_replaced_rows(self) -> pl.Expr:
        """Return whether a memory has a normalized row's source, in any case, spacing or punctuation."""
        matches = (
            compute_sentence_keys(pl.col(language)).is_in(keys.implode())
            for language, keys in self._source_keys.items()
        )
        return pl.any_horizontal(False, *matches)

    def iterate_memory_rows(self) -> Iterator[tuple[pl.DataFrame, pl.Expr]]:
        """Yield each memory's rows, and whether a later row has a normalized row's source."""
        for languages, rows in self._memories:
            yield rows, ~pl.when(has_text(languages)).then(compose_unicode(pl.col(languages[0]))).is_last_distinct()
