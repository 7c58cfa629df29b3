"""Write the scores as tables for a paper, in LaTeX and in Markdown."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from lowmt.config.schema import COPY, FINAL
from lowmt.evaluation.scores import ERROR_RATES, METRIC_LABELS, ScoreRow, list_metrics
from lowmt.report.caption_notes import list_note_sentences
from lowmt.report.significance_marks import (
    BETTER_MARK,
    WORSE_MARK,
    format_mark_legend,
    format_values_by_direction,
    get_signed_score,
    select_significance_mark,
)
from lowmt.report.templating import escape_markdown

MAX_DIRECTIONS = 2  # in one table, which then fits the width of a page
COLUMN_CHARACTERS, GAP_CHARACTERS = 50, 2  # what fits one of a page's two columns, and the gap between two cells
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
# The typewriter font's own bar, since `\textbar` takes a math font's. A line may end after it, without justification.
SIGNATURE_BAR_DEFINITION = r"\def\sigbar{\symbol{124}\nobreak\hfil\allowbreak\hfilneg}"
LATEX_REPLACEMENTS = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "↓": r"$\downarrow$"}
    | {BETTER_MARK: r"$^\dagger$", WORSE_MARK: r"$^\ddagger$", NO_BREAK_SPACE: "~"}
)


class ScoreCell(NamedTuple):
    score: str = "–"
    suffix: str = ""  # its standard deviation and its significance mark
    is_best: bool = False


@dataclass(frozen=True)
class PaperTable:
    set_name: str
    rows_by_direction: dict[str, dict[str, ScoreRow]]  # and then by system

    @property
    def rows(self) -> list[ScoreRow]:
        return [row for rows in self.rows_by_direction.values() for row in rows.values()]

    @property
    def metric_labels(self) -> list[str]:
        return [METRIC_LABELS[metric] + "↓" * (metric in ERROR_RATES) for metric in list_metrics(self.rows)]

    def build_cells(self) -> dict[str, list[ScoreCell]]:
        """Return each system's cells, for each direction and then each metric."""
        metrics = list_metrics(self.rows)
        return {
            system: [
                _build_cell(rows, system, metric) for rows in self.rows_by_direction.values() for metric in metrics
            ]
            for system in dict.fromkeys(row.system for row in self.rows)
        }

    def format_caption(self, escape: Callable[[str], str], format_code: Callable[[str], str]) -> str:
        rows = self.rows
        sentences = [
            f"Scores on {self.set_name}. The best of each column is bold.",
            format_mark_legend(rows, NO_BREAK_SPACE),
            f"The row {COPY} scores the untranslated source." * any(row.system == COPY for row in rows),
            *list_note_sentences(rows),
        ]
        signatures = []
        for metric in list_metrics(rows):
            by_direction = {escape(row.direction): format_code(row.get_result(metric).signature) for row in rows}
            signatures.append(f"{METRIC_LABELS[metric]}: {format_values_by_direction(by_direction)}")
        return (
            f"{escape(' '.join(filter(None, sentences)))} sacreBLEU's signatures are, for {'; for '.join(signatures)}."
        )


def write_paper_tables(rows: Sequence[ScoreRow], latex_path: Path, markdown_path: Path) -> None:
    tables = [*_build_tables(rows)]
    header = "% Needs \\usepackage{booktabs}.\n"
    latex_path.write_text("\n".join([header, *map(_format_latex, tables)]), encoding="utf-8")
    markdown_path.write_text("\n".join(map(_format_markdown, tables)), encoding="utf-8")


def escape_latex(text: str) -> str:
    ligature_free = re.sub(r"(?<=-)(?=-)|(?<=[!?])(?=`)", "{}", text.translate(LATEX_REPLACEMENTS))
    return ligature_free.replace(ScoreCell().score, "--")


def _build_tables(rows: Sequence[ScoreRow]) -> Iterator[PaperTable]:
    """Yield the tables of each set, without `final`, which repeats a row, and with replicas only as their mean."""
    hidden_systems = {FINAL, *(replica for row in rows for replica in row.replicas or ())}
    for set_name in dict.fromkeys(row.set for row in rows):
        rows_by_direction = defaultdict[str, dict[str, ScoreRow]](dict)
        for row in rows:
            if row.set == set_name and (row.system not in hidden_systems or row.system == row.against):
                rows_by_direction[row.direction][row.system] = row
        for directions in batched(rows_by_direction.items(), MAX_DIRECTIONS, strict=False):
            yield PaperTable(set_name, dict(directions))


def _build_cell(rows: dict[str, ScoreRow], system: str, metric: str) -> ScoreCell:
    if not (row := rows.get(system)):
        return ScoreCell()
    result, best_score = row.get_result(metric), max(get_signed_score(other, metric) for other in rows.values())
    deviation = "" if result.deviation is None else f" ± {result.deviation:.1f}"
    is_best = round(get_signed_score(row, metric), 1) == round(best_score, 1)
    return ScoreCell(f"{result.score:.1f}", deviation + select_significance_mark(row, metric, rows), is_best)


def _fits_one_column(table: PaperTable) -> bool:
    """Estimate from its character counts whether `table` fits one column of a two-column page."""
    cells_by_system = table.build_cells()
    widths = [max(map(len, ["System", *cells_by_system]))]
    labels = table.metric_labels * len(table.rows_by_direction)
    for label, *cells in zip(labels, *cells_by_system.values(), strict=True):
        cell_width = max(len(cell.score) for cell in cells) + max(len(cell.suffix) for cell in cells)
        widths.append(max(cell_width, len(label) + 1))  # a label's capitals are wider than digits
    return sum(width + GAP_CHARACTERS for width in widths) <= COLUMN_CHARACTERS


def _format_latex(table: PaperTable) -> str:
    """Each cell takes two columns, for its score and its suffix, so that the scores align on the decimal point."""
    labels, directions = [*map(escape_latex, table.metric_labels)], [*map(escape_latex, table.rows_by_direction)]
    width, caption = 2 * len(labels), table.format_caption(escape_latex, _format_latex_signature)
    environment = "table" if _fits_one_column(table) else "table*"

    def format_row(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        rf"\begin{{{environment}}}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        SIGNATURE_BAR_DEFINITION,
        rf"\begin{{tabular}}{{l*{{{len(labels) * len(directions)}}}{{r@{{}}l}}}}",
        r"\toprule",
        format_row("", *(rf"\multicolumn{{{width}}}{{c}}{{{direction}}}" for direction in directions)),
        " ".join(
            rf"\cmidrule(lr){{{2 + index * width}-{1 + (index + 1) * width}}}" for index in range(len(directions))
        ),
        format_row("System", *(rf"\multicolumn{{2}}{{c}}{{{label}}}" for label in labels * len(directions))),
        r"\midrule",
        *(
            format_row(escape_latex(system), *map(_format_latex_cell, cells))
            for system, cells in table.build_cells().items()
        ),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption[{{Scores on {escape_latex(table.set_name)}}}]{{{caption}}}",
        rf"\label{{tab:scores-{table.set_name}-{next(iter(table.rows_by_direction))}}}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _format_latex_cell(cell: ScoreCell) -> str:
    score, suffix = escape_latex(cell.score), escape_latex(cell.suffix).replace(" ", r"\,")
    return rf"\textbf{{{score}}}&{suffix}" if cell.is_best else f"{score}&{suffix}"


def _format_latex_signature(signature: str) -> str:
    return rf"\texttt{{{r'\sigbar{}'.join(map(escape_latex, signature.split('|')))}}}"


def _format_markdown_cell(cell: ScoreCell) -> str:
    score = escape_markdown(cell.score)
    return (f"**{score}**" if cell.is_best else score) + escape_markdown(cell.suffix)


def _format_markdown(table: PaperTable) -> str:
    labels = [f"{direction} {label}" for direction in table.rows_by_direction for label in table.metric_labels]
    rows = [
        ["System", *map(escape_markdown, labels)],
        [":--", *["--:"] * len(labels)],
        *(
            [escape_markdown(system), *map(_format_markdown_cell, cells)]
            for system, cells in table.build_cells().items()
        ),
    ]
    caption = table.format_caption(escape_markdown, "`{}`".format)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows) + f"\n{caption}\n"
