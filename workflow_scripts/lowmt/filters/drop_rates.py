"""Refuse a corpus that filtering would nearly empty, and warn about a source that loses most of its rows."""

from collections import Counter
from collections.abc import Sequence

from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError
from lowmt.filters.specification import ScoreThreshold
from lowmt.filters.summary import KEPT, FilterSummary

MAX_DROP_RATE = 0.9
REMEDIES = {
    "empty": "Check that `columns:` names the columns that contain the text.",
    "test_leak": "Check that `data.test` does not name the training files.",
    "dev_leak": "Check that `data.dev` does not name the training files.",
    "held_out": "Nearly all of its rows are the same sentence. Add other rows, or set `data.dev`.",
    "shifted": "Look for a missing, extra or split line before that row, and correct it.",
    "reversed": "Swap the sides of those rows.",
    "verse_range": "Check that both files have one verse on each line.",
    "too_long": "Put one sentence on each line (`split: sentences` does it in `data.mono`), or raise `max_words`.",
    "repeats": "If the text is correct, raise `max_repeats`.",
    "length_ratio": "Check that the sides are aligned. If they are, raise `max_ratio`.",
    "untranslated": "Check that the two sides are not the same text.",
}


def check_drop_rates(parents: Sequence[Corpus], thresholds: Sequence[ScoreThreshold], summary: FilterSummary) -> None:
    """Raise if over `MAX_DROP_RATE` of the corpus is dropped, and add a warning if over half of one source is."""
    # The source of a duplicate or a replaced row is still in the corpus, and `keep` sets a drop rate explicitly.
    exempt_reasons = {KEPT, "duplicate", "replaced", *(entry.scorer for entry in thresholds if entry.threshold.keep)}
    for file, counts in [*summary.reason_counts.items(), (None, summary.totals)]:
        dropped = Counter({reason: count for reason, count in counts.items() if reason not in exempt_reasons})
        if dropped.total() <= counts.total() / 2:
            continue
        ((reason, count),) = dropped.most_common(1)
        description = f"{dropped.total():,} of its {counts.total():,} rows, {count:,} of them as `{reason}`"
        if file:
            summary.warnings.append(f"{file} lost {description}.")
        elif dropped.total() > MAX_DROP_RATE * counts.total():
            example = summary.examples[reason][0]
            default_remedy = f"If that is intended, set the fraction to keep: `{{{reason}: {{keep: 0.05}}}}`."
            raise LowmtError(
                f"{parents[0].id} would lose {description}, such as row {example.row:,} of {example.file}. "
                f"{REMEDIES.get(reason, default_remedy)}"
            )
