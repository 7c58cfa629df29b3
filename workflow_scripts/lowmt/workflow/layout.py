"""The paths of results, relative to the run directory."""

from pathlib import Path

from lowmt.data.corpus import Corpus
from lowmt.languages import split_languages

RESULTS, WORK, RESOURCES = Path("results"), Path("work"), Path("resources")
SCORES_TSV, SCORES_JSON = RESULTS / "scores.tsv", RESULTS / "scores.json"
SCORES_LATEX, SCORES_MARKDOWN = RESULTS / "scores.tex", RESULTS / "scores.md"
REPORT, PLAN_FILE, CLEANING_SUMMARY = RESULTS / "report.html", RESULTS / "plan.yaml", RESULTS / "cleaning.txt"
CORPORA, FILTERS, VOCABULARIES = RESULTS / "corpora", RESULTS / "filters", RESULTS / "vocabularies"
ENCODED, MODELS, DATASTORES = RESULTS / "encoded", RESULTS / "models", RESULTS / "datastores"
TRANSLATIONS, METRICS, EXPORTS = RESULTS / "translations", RESULTS / "metrics", RESULTS / "export"
PRETRAINED, IMPORTED = RESULTS / "pretrained", RESULTS / "imported"
TENSORBOARD_LOGS = Path("logs/tensorboard")


def get_corpus(corpus_id: str, languages: list[str] | None = None) -> Corpus:
    """Return the corpus `<name>/<key>`. Its columns are `languages`, or by default all those of its key."""
    return Corpus(directory=CORPORA / corpus_id, languages=languages or split_languages(corpus_id.partition("/")[2]))


def get_scorer_directory(scorer: str, corpus: Corpus) -> Path:
    return FILTERS / scorer / corpus.key


def get_translation_path(system: str, direction: str, set_name: str) -> Path:
    return TRANSLATIONS / system / direction / f"{set_name}.txt"


def get_metrics_path(system: str, direction: str, set_name: str) -> Path:
    return METRICS / system / direction / f"{set_name}.json"
