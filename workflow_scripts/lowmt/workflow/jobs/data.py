"""Jobs that fetch, read and filter text."""

from pathlib import Path

from lowmt.config.scorers import SCORERS, ScorerEntry
from lowmt.config.settings import ReadOptions, Rules
from lowmt.data.corpus import Corpus
from lowmt.data.sources import Source, SourceFile
from lowmt.filters.specification import ScoreThreshold
from lowmt.storage.file_names import CORPUS_FILES, FILTER_SUMMARY, REJECTED_ROWS, SCORER_FILES
from lowmt.workflow.jobs.base import Job, Key, ShardedJob, build_patterns, list_files
from lowmt.workflow.jobs.keys import build_corpus_key, omit_empty
from lowmt.workflow.layout import CLEANING_SUMMARY, CORPORA, FILTERS, RESOURCES, get_scorer_directory


class FetchJob(Job):
    operation = "fetch"
    output_patterns = (f"{RESOURCES}/{{job}}",)

    label: str  # the URL without its credentials, which no job may contain: Snakemake stores and prints params

    def build_key(self) -> Key:
        return {"download": self.name}  # a digest of the URL and the checksum


class ReadCorpusJob(Job):
    operation, revision = "read", 3
    output_patterns = build_patterns(CORPORA, CORPUS_FILES)

    sources: list[Source]
    is_evaluation_set: bool = False

    def build_key(self) -> Key:
        return {"sources": [*map(build_source_key, self.sources)]} | omit_empty(evaluation_set=self.is_evaluation_set)

    @property
    def inputs(self) -> list[Path]:
        """The source files. The key has their digests instead of their paths, so a project directory can move."""
        return [file.path for source in self.sources for file in source.files]


def build_source_key(source: Source) -> Key:
    options = ReadOptions(**source.get_explicit_values(ReadOptions)).dump_non_defaults()
    return {"languages": source.languages, "files": [*map(_build_file_key, source.files)], **options}


def _build_file_key(file: SourceFile) -> Key:
    encoding = file.encoding != "utf-8" and file.encoding
    return {"label": file.label, "digest": file.digest} | omit_empty(
        encoding=encoding, member=file.member, language=file.language, fields=file.field_indices
    )


class HoldOutJob(Job):
    operation, revision = "hold_out", 2
    output_patterns = build_patterns(CORPORA, CORPUS_FILES)

    train: Corpus
    test_sets: list[Corpus]
    pivot_language: str
    fraction: float
    memories: list[Corpus]

    def build_key(self) -> Key:
        return {
            "train": build_corpus_key(self.train, with_origins=True),
            "test_sets": [*map(build_corpus_key, self.test_sets)],
            "pivot_language": self.pivot_language,
            "fraction": self.fraction,
        } | omit_empty(memories=[*map(build_corpus_key, self.memories)])


class ScorerJob(Job):
    scorer: str

    @property
    def scorer_entry(self) -> ScorerEntry:
        return SCORERS[self.scorer]

    def get_environment(self, *, on_gpu: bool) -> str:
        return self.scorer_entry.environment

    def build_scorer_key(self) -> Key:
        hub_model = self.scorer_entry.hub_model
        return {"scorer": self.scorer} | omit_empty(model_revision=hub_model and hub_model.revision)


class FitScorerJob(ScorerJob):
    operation, revision = "fit", 2
    output_patterns = build_patterns(FILTERS, SCORER_FILES)

    languages: list[str]
    training_corpora: list[Corpus]

    def build_key(self) -> Key:
        corpora = [build_corpus_key(corpus, with_origins=True) for corpus in self.training_corpora]
        return self.build_scorer_key() | {"languages": self.languages, "training_corpora": corpora}


class ScoreCorpusJob(ScorerJob, ShardedJob):
    operation, revision = "score", 2
    output_patterns = build_patterns(FILTERS, ["{shard}.npy"])

    corpus: Corpus

    @property
    def scorer_directory(self) -> Path:
        return get_scorer_directory(self.scorer, self.corpus)

    def build_key(self) -> Key:
        return self.build_scorer_key() | {
            "corpus": build_corpus_key(self.corpus, with_origins=True),
            "scorer_files": list_files(self.scorer_directory, SCORER_FILES),
            "shards": self.shard_count,
        }


class FilterCorpusJob(Job):
    operation, revision = "filter", 2
    output_patterns = build_patterns(CORPORA, [*CORPUS_FILES, REJECTED_ROWS, FILTER_SUMMARY])

    parents: list[Corpus]
    rules: Rules | None
    thresholds: list[ScoreThreshold]
    protected_sets: dict[str, list[Corpus]]  # by filter reason, the sets whose sentences are removed
    compared_corpora: list[Corpus]  # unfiltered corpora, whose sources must agree in language order
    unchecked_origins: list[str]  # of the sources with `check_alignment: false`
    memories: list[Corpus]

    def build_key(self) -> Key:
        thresholds = [
            {"scorer": entry.scorer, "calibration": entry.calibration_path, "scores": entry.score_paths}
            | entry.threshold.dump_non_defaults()
            for entry in self.thresholds
        ]
        return {
            "parents": [build_corpus_key(parent, with_origins=True) for parent in self.parents],
            "rules": self.rules and self.rules.dump_non_defaults(),
            "thresholds": thresholds,
            "protected_sets": [[reason, *map(build_corpus_key, sets)] for reason, sets in self.protected_sets.items()],
        } | omit_empty(
            compared_corpora=[build_corpus_key(corpus, with_origins=True) for corpus in self.compared_corpora],
            unchecked_origins=self.unchecked_origins,
            memories=[build_corpus_key(corpus, with_origins=True) for corpus in self.memories],
        )


class SummarizeCleaningJob(Job):
    operation = "summarise_cleaning"
    output_patterns = (str(CLEANING_SUMMARY),)

    corpora: list[Corpus]

    def build_key(self) -> Key:
        return {"summaries": [corpus.summary_path for corpus in self.corpora]}
