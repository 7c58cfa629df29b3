"""The summary that a run prints when it succeeds."""

from pathlib import Path

from lowmt.config.schema import FINAL
from lowmt.evaluation.scores import load_score_table
from lowmt.filters.summary import FilterSummary
from lowmt.planning.plan import Plan
from lowmt.planning.resources import estimate_resources
from lowmt.progress import format_duration
from lowmt.report.terminal_summary import format_paths, format_score_summary
from lowmt.storage.file_names import TRAINING_HISTORY
from lowmt.training.history import read_history
from lowmt.workflow import layout

OVERRUN_FACTOR = 2  # of the plan's estimate


def format_run_summary(plan: Plan, start_time: float) -> str:
    """Return the scores if this run wrote them, or else the cleaning summary if it wrote that."""

    def is_new(path: Path) -> bool:
        return path.exists() and path.stat().st_mtime >= start_time

    if is_new(layout.SCORES_JSON):
        paths = {
            "Report": layout.REPORT,
            "For `lowmt translate`": layout.EXPORTS,
            "Translations": layout.TRANSLATIONS / FINAL,
            "Scores": layout.SCORES_TSV,
            "For a paper": layout.SCORES_LATEX,
            "Cleaning": layout.CLEANING_SUMMARY,
            "Plan": layout.PLAN_FILE,
        }
        warnings = [*_list_filter_warnings(plan), *_list_overrun_warnings(plan)]
        return format_score_summary(load_score_table(layout.SCORES_JSON), list(plan.export), warnings, paths)
    if is_new(layout.CLEANING_SUMMARY):
        paths = {"This table": layout.CLEANING_SUMMARY, "Corpora": layout.CORPORA}
        return f"{layout.CLEANING_SUMMARY.read_text(encoding='utf-8')}\n{format_paths(paths)}"
    return ""


def _list_filter_warnings(plan: Plan) -> list[str]:
    corpora = (corpus for corpus in map(layout.get_corpus, plan.filter) if corpus.summary_path.exists())
    return [f"{corpus.id}: {warning}" for corpus in corpora for warning in FilterSummary.load(corpus).warnings]


def _list_overrun_warnings(plan: Plan) -> list[str]:
    """Return a warning if training exceeded both the budget and `OVERRUN_FACTOR` times the plan's estimate."""
    actual_seconds = expected_seconds = 0.0
    for name, job in plan.train.items():
        if (job.model_directory / TRAINING_HISTORY).exists():
            actual_seconds += read_history(job.model_directory)[-1].seconds / plan.training_concurrency[name]
            expected_seconds += estimate_resources(job, plan).seconds / plan.training_concurrency[name]
    if not plan.budget_seconds or actual_seconds <= max(plan.budget_seconds, OVERRUN_FACTOR * expected_seconds):
        return []
    return [
        f"Training took {format_duration(actual_seconds)}, and the plan expected {format_duration(expected_seconds)}. "
        f"Unless other work slowed it, `hardware: {{gflops: {plan.gflops * expected_seconds / actual_seconds:.0f}}}` "
        "keeps later runs within their budget. In this directory, it also requires one run with "
        "`--config replan=true`, which retrains the models."
    ]
