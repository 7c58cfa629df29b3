"""Keep the rows that pass every filter, and record why the others were dropped."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lowmt.config.settings import Rules
from lowmt.data import storage
from lowmt.data.corpus import Corpus
from lowmt.data.normalization import normalize_rows
from lowmt.filters.drop_rates import check_drop_rates
from lowmt.filters.duplicates import DuplicateDetector
from lowmt.filters.exclusions import EXCLUSION_REASONS, describe_misaligned_rows
from lowmt.filters.leakage import LeakDetector, build_row_keys, read_normalized_batches
from lowmt.filters.memory import REPLACED, ReplacementDetector
from lowmt.filters.rules import find_rule_violations
from lowmt.filters.specification import ScoreThreshold
from lowmt.filters.summary import KEPT, FilterSummary, RejectedExample
from lowmt.filters.thresholds import find_failing_rows
from lowmt.filters.training_data import has_text
from lowmt.progress import ProgressReporter
from lowmt.storage.file_names import FILTER_SUMMARY, REJECTED_ROWS

logger = logging.getLogger(__name__)

PREFETCHED_BATCHES = 2
FILTER_REASON = "@filter_reason"
EXAMPLES_PER_REASON = 3
MAX_EXAMPLE_CHARACTERS = 300


class ClassifiedBatch(NamedTuple):
    raw_rows: pl.DataFrame
    normalized_rows: pl.DataFrame
    filter_reasons: pl.Series  # for each row, the first reason to drop it, or else `KEPT`


def filter_corpus(
    parents: Sequence[Corpus],
    rules: Rules | None,
    thresholds: Sequence[ScoreThreshold],
    protected_sets: Mapping[str, Sequence[Corpus]],
    output_directory: Path,
    memories: Sequence[Corpus] = (),
) -> None:
    """Write the normalized rows of `parents` that pass, the rejected rows as read, and a summary.

    `protected_sets` maps a filter reason to the dev or test sets whose sentences are removed under that reason.
    The rows of `memories` follow those of `parents`, and are exempt from `rules` and `thresholds`.
    """
    languages, summary = parents[0].languages, FilterSummary()
    progress, row_count = ProgressReporter("rows filtered"), 0
    with (
        storage.CorpusWriter(output_directory, languages) as writer,
        (output_directory / REJECTED_ROWS).open("wb") as rejected_file,
    ):
        for raw, normalized, reasons in _classify_rows(parents, rules, thresholds, protected_sets, memories, summary):
            writer.write(normalized.filter(reasons == KEPT))
            classified = raw.with_columns(reasons)
            rejected = classified.filter(reasons != KEPT).select(FILTER_REASON, storage.FILE, storage.ROW, *languages)
            storage.write_tsv(rejected, rejected_file)
            _update_summary(summary, classified, rejected)
            row_count += len(raw)
            progress.report(row_count)
    summary.warnings += (warning for parent in parents for warning in describe_misaligned_rows(parent))
    check_drop_rates(parents, thresholds, summary)
    for warning in summary.warnings:
        logger.warning("%s", warning)
    (output_directory / FILTER_SUMMARY).write_text(summary.model_dump_json(indent=1), encoding="utf-8")


def _classify_rows(
    parents: Sequence[Corpus],
    rules: Rules | None,
    thresholds: Sequence[ScoreThreshold],
    protected_sets: Mapping[str, Sequence[Corpus]],
    memories: Sequence[Corpus],
    summary: FilterSummary,
) -> Iterator[ClassifiedBatch]:
    languages, duplicate_detector = parents[0].languages, DuplicateDetector()
    leak_detectors = {reason: LeakDetector(read_normalized_batches(sets)) for reason, sets in protected_sets.items()}
    replacement_detector = ReplacementDetector(memories)
    masks = [(threshold.scorer, find_failing_rows(threshold, parents, summary)) for threshold in thresholds]

    def find_unusable_rows(normalized: pl.DataFrame) -> Iterator[tuple[str, pl.Expr]]:
        yield "empty", ~has_text(languages)
        if leak_detectors:
            row_keys = build_row_keys(normalized.select(languages))
            for reason, detector in leak_detectors.items():
                yield reason, pl.lit(pl.Series(detector.find_leaks(row_keys, len(normalized))))

    def classify_batch(raw: pl.DataFrame, offset: int) -> ClassifiedBatch:
        """Apply every filter but `duplicate`, which depends on the previous batches."""
        normalized = normalize_rows(raw, languages)
        conditions = [*find_unusable_rows(normalized), (REPLACED, replacement_detector.find_replaced_rows())]
        conditions += [(reason, pl.col(storage.KIND) == reason) for reason in EXCLUSION_REASONS]
        conditions += find_rule_violations(rules, normalized, languages).items() if rules else ()
        conditions += [(reason, pl.lit(pl.Series(mask[offset : offset + len(raw)]))) for reason, mask in masks]
        return _apply_conditions(raw, normalized, conditions)

    # Polars and NumPy classify the next batches while Python reads and writes.
    with ThreadPoolExecutor(PREFETCHED_BATCHES) as pool:
        batches = _read_with_offsets(parents)
        for batch in pool.map(lambda arguments: classify_batch(*arguments), batches, buffersize=PREFETCHED_BATCHES):
            if rules:
                kept_indices = (batch.filter_reasons == KEPT).arg_true()
                is_duplicate = duplicate_detector.find_duplicates(batch.normalized_rows.select(languages)[kept_indices])
                batch.filter_reasons.scatter(kept_indices.filter(is_duplicate), "duplicate")
            yield batch
    for raw, is_replaced in replacement_detector.iterate_memory_rows():
        normalized = normalize_rows(raw, languages)
        yield _apply_conditions(raw, normalized, [*find_unusable_rows(normalized), (REPLACED, is_replaced)])


def _apply_conditions(
    raw: pl.DataFrame, normalized: pl.DataFrame, conditions: Sequence[tuple[str, pl.Expr]]
) -> ClassifiedBatch:
    reasons = (pl.when(condition).then(pl.lit(reason)) for reason, condition in conditions)
    first_reason = pl.coalesce(*reasons, pl.lit(KEPT)).alias(FILTER_REASON)
    return ClassifiedBatch(raw, normalized, normalized.select(first_reason).to_series())


def _read_with_offsets(corpora: Sequence[Corpus]) -> Iterator[tuple[pl.DataFrame, int]]:
    """Yield each batch with the index of its first row in the concatenation of `corpora`."""
    offset = 0
    for corpus in corpora:
        for rows in storage.read_rows(corpus.text_path, corpora[0].languages):
            yield rows, offset
            offset += len(rows)


def _update_summary(summary: FilterSummary, classified: pl.DataFrame, rejected: pl.DataFrame) -> None:
    for file, reason, count in classified.group_by(storage.FILE, FILTER_REASON, maintain_order=True).len().iter_rows():
        summary.reason_counts.setdefault(file, Counter())[reason] += count
    first_rows = rejected.group_by(FILTER_REASON, maintain_order=True).head(EXAMPLES_PER_REASON)
    for reason, file, row, *texts in first_rows.iter_rows():
        if len(examples := summary.examples.setdefault(reason, [])) < EXAMPLES_PER_REASON:
            texts = [text[:MAX_EXAMPLE_CHARACTERS] for text in texts]
            examples.append(RejectedExample(file=file, row=row, texts=texts))
