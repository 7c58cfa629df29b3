"""The score table and warnings that a run prints in the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tabulate import tabulate

from lowmt.config.schema import APERTIUM, COPY
from lowmt.evaluation.scores import METRIC_LABELS, ScoreRow, list_metrics
from lowmt.report.assessment import Assessment
from lowmt.report.score_groups import ScoresBySystem, group_scores_by_set
from lowmt.report.significance_marks import format_mark_legend, select_significance_mark


def format_score_summary(
    rows: list[ScoreRow], directions: Sequence[str], warnings: Sequence[str], paths: Mapping[str, Path]
) -> str:
    warning_lines = "\n".join(f"Warning: {warning}" for warning in [*_find_score_warnings(rows, directions), *warnings])
    return "\n\n".join(
        filter(None, [_format_score_table(rows), _format_legend(rows), warning_lines, format_paths(paths)])
    )


def format_paths(paths: Mapping[str, Path]) -> str:
    rows = [(label, path.absolute()) for label, path in paths.items() if path.exists() and path.stat().st_size]
    return tabulate(rows, tablefmt="plain")


def _format_score_table(rows: list[ScoreRow]) -> str:
    metrics = list_metrics(rows)
    scores = {direction: group_scores_by_set(rows, direction) for direction in {row.direction for row in rows}}
    cells = [
        [
            row.direction,
            row.set,
            row.system,
            *(_format_score(row, metric, scores[row.direction][row.set]) for metric in metrics),
            "" if row.overlap is None else f"{row.overlap:5.1f}%",
            row.note,
        ]
        for row in rows
    ]
    headers = ["direction", "set", "system", *(METRIC_LABELS[metric] for metric in metrics), "overlap", "note"]
    return tabulate(cells, headers, preserve_whitespace=True, disable_numparse=True)


def _format_score(row: ScoreRow, metric: str, scores: ScoresBySystem) -> str:
    result, mark = row.get_result(metric), select_significance_mark(row, metric, scores)
    interval = "" if result.interval is None else f" ±{result.interval:.1f}"
    deviation = "" if result.deviation is None else f" (sd {result.deviation:.1f})"
    return f"{result.score:5.1f}{interval}{deviation}{mark}"


def _format_legend(rows: list[ScoreRow]) -> str:
    lines = []
    if any(row.bleu_ci is not None for row in rows):
        lines.append("± is half of the 95% confidence interval over the set's rows.")
    if any(row.bleu_sd is not None for row in rows):
        lines.append("sd is the standard deviation over seeds, which scores.tex and scores.md print after ±.")
    return "\n".join(filter(None, [*lines, format_mark_legend(rows)]))


def _find_score_warnings(rows: list[ScoreRow], directions: Sequence[str]) -> Iterator[str]:
    for direction in directions:
        scores_by_set = group_scores_by_set(rows, direction)
        for set_name, scores in scores_by_set.items():
            if not Assessment(scores).is_better_than_copy:
                yield (
                    f"On the {direction} {set_name} set, `final` does no better than copying the source. "
                    "It needs more text or time."
                )
        if APERTIUM in (dev := scores_by_set.get("dev", {})) and dev[APERTIUM].bleu <= dev[COPY].bleu:
            yield f"On {direction}, Apertium does no better than copying the source. Check its mode's direction."
