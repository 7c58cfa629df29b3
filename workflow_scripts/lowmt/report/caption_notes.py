"""Rewrite the notes of the score table as the sentences of a caption."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lowmt.evaluation import marks
from lowmt.evaluation.scores import ScoreRow

UNCHECKED_TEMPLATE = "The training data of {systems}, %s, was not checked for overlap with this set."
TEMPLATES_BY_MARK = {
    marks.TRANSDUCTIVE_MARK: "The training of {systems} was transductive: it used the text of an evaluation set.",
    marks.DEV_REFERENCES_MARK: "The training data of {systems} includes the dev references.",
    marks.CORRECTED_MARK: "The corrections of {systems} were learned on dev, and cross-validated there.",
    marks.OUTSIDE_SYSTEM_MARK: "The training data of {systems} is unknown.",
    marks.STORED_MODEL_MARK: UNCHECKED_TEMPLATE % "from another run",
    marks.IMPORTED_MODEL_MARK: UNCHECKED_TEMPLATE % "from fairseq",
}


def list_note_sentences(rows: Sequence[ScoreRow]) -> Iterator[str]:
    """Yield one sentence for each seed count and each warning in `rows`, which names the systems that have it."""
    rows_by_seed_count, rows_by_warning = defaultdict[int, list[ScoreRow]](list), defaultdict[str, list[ScoreRow]](list)
    for row in rows:
        if row.replicas and len(row.replicas) > 1:
            rows_by_seed_count[len(row.replicas)].append(row)
        for warning in row.warnings:
            rows_by_warning[warning].append(row)
    for seed_count, selected_rows in rows_by_seed_count.items():
        yield f"The scores of {_format_systems(selected_rows, rows)} are means over {seed_count} seeds."
    if rows_by_seed_count:
        yield "After ± is their sample standard deviation, which the significance test allows for."
    for warning, selected_rows in rows_by_warning.items():
        yield _format_warning(warning, _format_systems(selected_rows, rows))


def _format_warning(warning: str, systems: str) -> str:
    if template := TEMPLATES_BY_MARK.get(warning):
        return template.format(systems=systems)
    if match := re.fullmatch(marks.format_pretrained_mark("(.+)"), warning):
        return f"The pretrained model {match[1]}, which underlies {systems}, may have seen dev and test."
    return f"For {systems}, {warning}."


def _format_systems(selected_rows: Sequence[ScoreRow], rows: Sequence[ScoreRow]) -> str:
    """Name the systems of `selected_rows`, with the direction where a system has other `rows` too."""
    if len(selected_rows) == len(rows) and len({row.system for row in rows}) > 1:
        return "all systems"
    partial_systems = {row.system for row in rows if row not in selected_rows}
    *others, last = dict.fromkeys(
        f"{row.system} ({row.direction})" if row.system in partial_systems else row.system for row in selected_rows
    )
    return f"{', '.join(others)} and {last}" if others else last
