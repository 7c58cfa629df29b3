"""Jobs that score translations and select the final one."""

from pathlib import Path

from pydantic import Field

from lowmt.data.corpus import Corpus
from lowmt.data.sources import Source
from lowmt.workflow.jobs.base import Job, Key
from lowmt.workflow.jobs.data import build_source_key
from lowmt.workflow.jobs.keys import build_corpus_key, build_references_key, omit_empty
from lowmt.workflow.jobs.selection import Selection
from lowmt.workflow.jobs.translation import TRANSLATION_PATTERNS
from lowmt.workflow.layout import (
    METRICS,
    RESULTS,
    SCORES_JSON,
    SCORES_LATEX,
    SCORES_MARKDOWN,
    SCORES_TSV,
    get_translation_path,
)


class ReadTranslationJob(Job):
    """Reads an outside system's translation of one set."""

    operation = "read_translation"
    output_patterns = TRANSLATION_PATTERNS

    sources: list[Source]
    trailing_blank_count: int  # of the empty translations that end the file

    def build_key(self) -> Key:
        return {"sources": [*map(build_source_key, self.sources)], "trailing_blank_count": self.trailing_blank_count}

    @property
    def inputs(self) -> list[Path]:
        return [file.path for source in self.sources for file in source.files]


class SelectFinalJob(Job):
    operation = "select"
    output_patterns = TRANSLATION_PATTERNS

    selection: Selection
    set_name: str

    @property
    def translation_paths(self) -> dict[str, Path]:
        direction = self.selection.direction
        return {system: get_translation_path(system, direction, self.set_name) for system in self.selection.candidates}

    def build_key(self) -> Key:
        return {"translations": self.translation_paths, "selection": self.selection.build_key()}


class EvaluateJob(Job):
    operation, revision = "evaluate", 3
    output_patterns = (f"{METRICS}/{{job}}.json",)

    system: str
    direction: str
    references: Corpus
    tokenizer: str | None = None  # of BLEU. By default, it is selected from the references
    extra_metrics: list[str] = Field(default_factory=list)
    training_corpora: list[Corpus]  # those that this set's sentences were not removed from
    selection: Selection | None  # for `final`
    marks: dict[str, list[str]]  # by system

    @property
    def translation_path(self) -> Path:
        return get_translation_path(self.system, self.direction, self.references.name)

    def build_key(self) -> Key:
        return {
            "system": self.system,
            "direction": self.direction,
            "set": self.references.name,
            "translation": self.translation_path,
            "references": build_references_key(self.references, self.direction),
        } | omit_empty(
            training_corpora=[*map(build_corpus_key, self.training_corpora)],
            selection=self.selection and self.selection.build_key(),
            marks=self.marks,
            tokenizer=self.tokenizer,
            extra_metrics=self.extra_metrics,
        )


class CompareSystemsJob(Job):
    operation, revision = "compare", 2
    output_patterns = (f"{RESULTS}/comparisons/{{job}}.json",)

    systems: list[str]
    baseline: str
    direction: str
    references: Corpus
    tokenizer: str | None = None  # of BLEU. By default, it is selected from the references
    extra_metrics: list[str] = Field(default_factory=list)
    replica_groups: dict[str, list[str]] = Field(default_factory=dict)  # whose means are compared too
    trained_systems: list[str] = Field(default_factory=list)  # which vary by seed in a test against a mean
    training_corpora: list[Corpus]  # whose overlap with `references` is measured

    @property
    def translation_paths(self) -> dict[str, Path]:
        return {system: get_translation_path(system, self.direction, self.references.name) for system in self.systems}

    def build_key(self) -> Key:
        return {
            "references": build_references_key(self.references, self.direction),
            "translations": list(self.translation_paths.items()),
            "baseline": self.baseline,
            "direction": self.direction,
        } | omit_empty(
            tokenizer=self.tokenizer,
            extra_metrics=self.extra_metrics,
            replica_groups=self.replica_groups,
            trained_systems=self.trained_systems,
            training_corpora=[*map(build_corpus_key, self.training_corpora)],
        )


class TabulateScoresJob(Job):
    operation = "tabulate_scores"
    output_patterns = tuple(map(str, [SCORES_TSV, SCORES_JSON, SCORES_LATEX, SCORES_MARKDOWN]))

    results: list[tuple[Path, Path]]  # each row's metrics file and comparison file
    translation_paths: list[Path]  # so that the table also requests the translations of sets without references
    replica_groups: dict[str, list[str]] = Field(default_factory=dict)

    def build_key(self) -> Key:
        return {"results": self.results, "translations": self.translation_paths} | omit_empty(
            replica_groups=self.replica_groups
        )
