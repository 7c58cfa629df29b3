"""The marks of a score that differs significantly from its baseline's, and their legend."""

from collections.abc import Iterable, Mapping

from lowmt.evaluation.scores import ERROR_RATES, ScoreRow
from lowmt.report.assessment import SIGNIFICANCE_LEVEL
from lowmt.report.score_groups import ScoresBySystem

BETTER_MARK, WORSE_MARK = "†", "‡"


def get_signed_score(row: ScoreRow, metric: str) -> float:
    """Return the score of `row`, negated for an error rate, so that higher is better."""
    return row.get_result(metric).score * (-1 if metric in ERROR_RATES else 1)


def select_significance_mark(row: ScoreRow, metric: str, scores: ScoresBySystem) -> str:
    """Return the mark of `row`, or "". `scores` are those of its direction and set."""
    p_value, baseline = row.get_result(metric).p_value, scores.get(row.against or "")
    if not baseline or p_value is None or p_value >= SIGNIFICANCE_LEVEL:
        return ""
    difference = get_signed_score(row, metric) - get_signed_score(baseline, metric)
    return BETTER_MARK * (difference > 0) + WORSE_MARK * (difference < 0)


def format_mark_legend(rows: Iterable[ScoreRow], space: str = " ") -> str:
    """Return a sentence that explains the marks, or "" if no row has a baseline. `space` surrounds its `<`."""
    if not (baselines := format_values_by_direction({row.direction: row.against for row in rows if row.against})):
        return ""
    threshold = space.join(["p", "<", str(SIGNIFICANCE_LEVEL)])
    return (
        f"{BETTER_MARK} is better and {WORSE_MARK} is worse than {baselines}, at {threshold} by paired bootstrap "
        "resampling."
    )


def format_values_by_direction(values_by_direction: Mapping[str, str]) -> str:
    """Return the value that all directions share, or else each value followed by its direction."""
    if len(values := set(values_by_direction.values())) == 1:
        return values.pop()
    return " and ".join(f"{value} ({direction})" for direction, value in values_by_direction.items())
