"""Hold a dev set out of the training text by content hash, so that the split is stable when rows are added."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from lowmt.config.settings import Rules
from lowmt.data import storage
from lowmt.data.corpus import Corpus
from lowmt.data.normalization import compute_sentence_keys, normalize_rows, normalize_texts
from lowmt.data.sampling import hash_to_unit_interval
from lowmt.errors import LowmtError
from lowmt.filters.leakage import LeakDetector, build_row_keys, find_contained_rows, read_normalized_batches
from lowmt.filters.rules import find_rule_violations
from lowmt.filters.training_data import has_text

PIVOT_KEY = "@key"


def hold_out_dev_set(
    train: Corpus,
    test_sets: Sequence[Corpus],
    pivot_language: str,
    fraction: float,
    output_directory: Path,
    memories: Sequence[Corpus] = (),
) -> None:
    """Write the clean trusted rows of `train` whose `pivot_language` sentence hashes below `fraction`.

    A row that shares a sentence with one of `memories` is left out, since a memory is always trained on.
    """
    languages, leak_detector = train.languages, LeakDetector(read_normalized_batches([*test_sets, *memories]))
    batches = []
    for rows in storage.read_rows(train.text_path, languages):
        keys = normalize_texts(rows[pivot_language]).to_frame().select(compute_sentence_keys(pl.first())).to_series()
        sampled = rows.with_columns(keys.alias(PIVOT_KEY)).filter(pl.Series(hash_to_unit_interval(keys) < fraction))
        normalized = normalize_rows(sampled, languages)
        is_leak = leak_detector.find_leaks(build_row_keys(normalized.select(languages)), len(normalized))
        violations = find_rule_violations(Rules(), normalized, languages).values()
        is_clean = has_text(languages) & ~pl.any_horizontal(pl.Series(is_leak), *violations)
        batches.append(sampled.filter(normalized.select(is_clean & (pl.col(storage.KIND) == "trusted")).to_series()))
    dev = pl.concat(batches).unique(PIVOT_KEY, keep="first", maintain_order=True)
    if memories and not dev.is_empty():
        dev = dev.filter(~find_contained_rows(normalize_rows(dev, languages).select(languages), memories))
    if dev.is_empty():
        raise LowmtError(
            f"data.train.{train.key} has too few clean rows to hold a dev set out. Check that {train.text_path} "
            f"holds your two languages. If it does, add more rows{' than `data.memory` has' * bool(memories)}, or give "
            "`data.dev`."
        )
    with storage.CorpusWriter(output_directory, languages) as writer:
        writer.write(dev)
