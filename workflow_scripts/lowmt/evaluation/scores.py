"""The scores of one system on one set, and the table of all scores."""

import csv
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter, computed_field

TSV_COLUMNS = (
    *("system", "direction", "set", "bleu", "chrf", "bleu_signature", "chrf_signature", "note"),
    *("bleu_ci", "chrf_ci", "against", "bleu_p", "chrf_p", "overlap", "verbatim_overlap"),
)
# Each of these follows only if a row has a value for it.
OPTIONAL_TSV_COLUMNS = ("ter", "ter_signature", "ter_ci", "ter_p", "bleu_sd", "chrf_sd", "ter_sd")
METRIC_LABELS = {"bleu": "BLEU", "chrf": "chrF++", "ter": "TER"}
ERROR_RATES = {"ter"}  # for which lower is better

OMIT_NONE = Field(exclude_if=lambda value: value is None)  # so that a run without the feature keeps its file contents


class Scores(BaseModel):
    system: str
    direction: str
    set: str
    bleu: float
    chrf: float
    ter: Annotated[float | None, OMIT_NONE] = None
    bleu_signature: str
    chrf_signature: str
    ter_signature: Annotated[str | None, OMIT_NONE] = None
    # Of the same bootstrap samples for every system, so that they can be compared in pairs.
    bleu_samples: list[float] = Field(default_factory=list)
    chrf_samples: list[float] = Field(default_factory=list)
    selected_system: str | None = None  # for `final`
    replicas: Annotated[list[str] | None, OMIT_NONE] = None  # if the scores are the means of these systems'
    warnings: list[str] = Field(default_factory=list)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def note(self) -> str:
        mean_note = f"mean of {len(self.replicas)} seed{'s' * (len(self.replicas) > 1)}" if self.replicas else None
        return "; ".join(filter(None, [self.selected_system, mean_note, *self.warnings]))


class Comparison(BaseModel):
    bleu_ci: float | None = None  # half of the 95% confidence interval
    chrf_ci: float | None = None
    ter_ci: Annotated[float | None, OMIT_NONE] = None
    against: str | None = None
    bleu_p: float | None = None  # `None` where the translation is identical to that of `against`, or of a replica of it
    chrf_p: float | None = None
    ter_p: Annotated[float | None, OMIT_NONE] = None
    # Percentages of the set's rows that are in the training text, or `None` if nothing is trained.
    overlap: float | None = None  # verbatim or as a near-duplicate
    verbatim_overlap: float | None = None


class MetricResult(NamedTuple):
    score: float
    interval: float | None
    deviation: float | None
    p_value: float | None
    signature: str


class ScoreRow(Comparison, Scores):
    """One row of the score table."""

    # The sample standard deviations over two or more `replicas`.
    bleu_sd: Annotated[float | None, OMIT_NONE] = None
    chrf_sd: Annotated[float | None, OMIT_NONE] = None
    ter_sd: Annotated[float | None, OMIT_NONE] = None

    def get_result(self, metric: str) -> MetricResult:
        return MetricResult(*(getattr(self, metric + suffix) for suffix in ("", "_ci", "_sd", "_p", "_signature")))


OPTIONAL_SCORES = TypeAdapter[Scores | None](Scores | None)  # a metrics file, `null` if no row has a reference
COMPARISON_BY_SYSTEM = TypeAdapter(dict[str, Comparison])
SCORE_TABLE = TypeAdapter(list[ScoreRow])


def load_scores(path: Path) -> Scores:
    return Scores.model_validate_json(path.read_bytes())


def list_metrics(rows: Sequence[Scores]) -> list[str]:
    """Return the names of the metrics that all of `rows` have."""
    return [metric for metric in METRIC_LABELS if rows and all(getattr(row, metric) is not None for row in rows)]


def write_score_table(
    results: Sequence[tuple[Path, Path]],
    tsv_path: Path,
    json_path: Path,
    replica_groups: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Join each of `results`, a metrics file and its comparison file. The TSV is for people, and the JSON for code.

    The mean of each of `replica_groups` follows its last replica.
    """
    rows_by_key: dict[tuple[Path, str], ScoreRow] = {}
    for metrics_path, comparison_path in results:
        if not (scores := OPTIONAL_SCORES.validate_json(metrics_path.read_bytes())):
            continue
        comparisons = COMPARISON_BY_SYSTEM.validate_json(comparison_path.read_bytes())
        rows_by_key[comparison_path, scores.system] = ScoreRow(**dict(scores), **dict(comparisons[scores.system]))
        for name, replicas in (replica_groups or {}).items():
            keys = [(comparison_path, replica) for replica in replicas]
            if all(key in rows_by_key for key in keys) and scores.system in replicas:
                rows_by_key[comparison_path, name] = _average_rows(
                    name, map(rows_by_key.__getitem__, keys), comparisons[name]
                )
    rows = [*rows_by_key.values()]
    json_path.write_bytes(SCORE_TABLE.dump_json(rows, indent=1, exclude={"__all__": {"bleu_samples", "chrf_samples"}}))
    optional_columns = (name for name in OPTIONAL_TSV_COLUMNS if any(getattr(row, name) is not None for row in rows))
    columns = [*TSV_COLUMNS, *optional_columns]
    with tsv_path.open("w", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_format_cell(column, getattr(row, column)) for column in columns] for row in rows)


def load_score_table(json_path: Path) -> list[ScoreRow]:
    return SCORE_TABLE.validate_json(json_path.read_bytes())


def _average_rows(name: str, replica_rows: Iterable[ScoreRow], comparison: Comparison) -> ScoreRow:
    rows = list(replica_rows)
    fields: dict[str, Any] = {"system": name, "replicas": [row.system for row in rows], **dict(comparison)}
    for metric in list_metrics(rows):
        scores = [getattr(row, metric) for row in rows]
        fields |= {metric: statistics.fmean(scores), f"{metric}_sd": statistics.stdev(scores) if rows[1:] else None}
    return rows[0].model_copy(update=fields)


def _format_cell(column: str, value: str | float | None) -> str | None:
    return f"{value:.{3 if column.endswith('_p') else 2}f}" if isinstance(value, float) else value
