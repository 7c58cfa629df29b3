"""Write results/report.html, a self-contained page."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from lowmt.config.schema import COPY, FINAL
from lowmt.config.scorers import SCORERS
from lowmt.data.storage import read_tsv
from lowmt.engines.corrections.table import Corrections
from lowmt.evaluation.scores import METRIC_LABELS, ScoreRow, list_metrics, load_score_table
from lowmt.filters.summary import KEPT, FilterSummary
from lowmt.languages import split_languages
from lowmt.models.pretrained.configuration import Provenance
from lowmt.progress import format_duration
from lowmt.report import charts
from lowmt.report.assessment import SIGNIFICANCE_LEVEL, Assessment, build_assessment
from lowmt.report.content import ReportContent
from lowmt.report.recommendations import list_recommendations
from lowmt.report.samples import Sample, draw_samples
from lowmt.report.score_groups import ScoresBySystem, group_scores_by_set
from lowmt.report.templating import render_template
from lowmt.storage.versioned import load_versioned
from lowmt.training.history import read_history

MAX_SAMPLE_SYSTEMS = 3
FILTER_REASON_DESCRIPTIONS = {
    "empty": "a side is empty",
    "test_leak": "contains a test sentence",
    "dev_leak": "contains a dev sentence",
    "held_out": "held out as dev, or shares a sentence with such a row",
    "replaced": "the memory has a newer translation of its source",
    "shifted": "in a range of rows where one side is shifted by some rows",
    "reversed": "in a range of rows where the sides are swapped",
    "verse_range": "one side contains several verses",
    "too_long": "too long",
    "repeats": "one word is repeated many times",
    "length_ratio": "one side is much longer",
    "untranslated": "both sides are the same",
    **{name: entry.rejection_reason for name, entry in SCORERS.items()},
    "duplicate": "a duplicate",
}


@dataclass(frozen=True)
class DirectionResult:
    """The template's values for one direction."""

    direction: str
    source_language: str
    target_language: str
    assessment: Assessment
    dev_row_count: int
    was_selected_on_dev: bool
    pretrained_ancestors: list[Provenance]
    corrections: Mapping[str, str]
    recommendations: list[str]
    rows_by_set: dict[str, list[ScoreRow]]  # without `final`, which repeats another row
    score_chart: Markup
    samples: list[Sample]


def write_report(
    content: ReportContent, scores_path: Path, seconds_by_stage: dict[str, float], output_path: Path
) -> None:
    score_rows = load_score_table(scores_path)
    metrics = list_metrics(score_rows)
    summaries = {corpus.id: FilterSummary.load(corpus) for corpus in content.filtered_corpora}
    results = [
        _build_direction_result(content, direction, scores_by_set, summaries)
        for direction in content.directions
        if (scores_by_set := group_scores_by_set(score_rows, direction))
    ]
    render_template(
        "report.html",
        output_path,
        content=content,
        results=results,
        filter_summaries=summaries,
        learning_curve_charts=_plot_learning_curves_by_node(content),
        recipe_chart=charts.plot_recipe_graph(content.graph),
        duration_chart=charts.plot_durations(seconds_by_stage),
        total_duration=format_duration(sum(seconds_by_stage.values())),
        metrics=metrics,
        has_replicas=any(row.replicas for row in score_rows),
        signatures=dict.fromkeys(
            (metric, row.get_result(metric).signature) for metric in metrics for row in score_rows
        ),
        METRIC_LABELS=METRIC_LABELS,
        KEPT=KEPT,
        FILTER_REASON_DESCRIPTIONS=FILTER_REASON_DESCRIPTIONS,
        SIGNIFICANCE_LEVEL=SIGNIFICANCE_LEVEL,
    )


def _build_direction_result(
    content: ReportContent,
    direction: str,
    scores_by_set: dict[str, ScoresBySystem],
    summaries: dict[str, FilterSummary],
) -> DirectionResult:
    source_language, target_language = split_languages(direction)
    assessment, first_set = build_assessment(scores_by_set), next(iter(scores_by_set))
    selected_system, dev = assessment.final.selected_system or COPY, content.dev.get(direction)
    corrections_path = content.candidates[direction][selected_system].corrections_path
    rows_by_set = {
        name: [row for row in scores.values() if row.system != FINAL] for name, scores in scores_by_set.items()
    }
    sample_paths = _select_sample_translations(
        content.dev_translations.get(direction, {}), scores_by_set[first_set], selected_system, assessment.final.against
    )
    return DirectionResult(
        direction=direction,
        source_language=source_language,
        target_language=target_language,
        assessment=assessment,
        dev_row_count=sum(map(len, read_tsv(dev.text_path, dev.languages))) if dev else 0,
        was_selected_on_dev=len(content.candidates[direction]) > 1,
        pretrained_ancestors=content.candidates[direction][selected_system].pretrained_ancestors,
        corrections=load_versioned(corrections_path, Corrections).words if corrections_path else {},
        recommendations=list_recommendations(content, direction, selected_system, summaries),
        rows_by_set=rows_by_set,
        score_chart=charts.plot_scores(rows_by_set[first_set], selected_system),
        samples=draw_samples(dev, direction, sample_paths) if dev else [],
    )


def _select_sample_translations(
    paths: Mapping[str, Path], scores: ScoresBySystem, selected_system: str, baseline: str | None
) -> dict[str, Path]:
    """Return up to `MAX_SAMPLE_SYSTEMS` of `paths`: the selected system, the baseline, and then the best by BLEU."""
    ranking = sorted(paths, key=lambda system: (system != selected_system, -scores[system].bleu))
    ranking[1:] = sorted(ranking[1:], key=lambda system: system != baseline)
    return {system: paths[system] for system in ranking[:MAX_SAMPLE_SYSTEMS]}


def _plot_learning_curves_by_node(content: ReportContent) -> dict[str, Markup]:
    """Return one chart for each model node: losses with different vocabularies or dev sets are not comparable."""
    curves_by_node = defaultdict[str, dict[str, list[tuple[int, float]]]](dict)
    for name, model in content.models.items():
        node, scope = name.split("/")
        curves_by_node[node][scope] = [(entry.update, entry.dev_loss) for entry in read_history(model.directory)]
    return {node: charts.plot_learning_curves(curves) for node, curves in curves_by_node.items()}
