"""Jobs that write the final outputs: exports, submissions, the report and the plan file."""

from pathlib import Path

from lowmt.data.corpus import Corpus
from lowmt.data.sources import Source
from lowmt.report.content import Candidate, ReportContent
from lowmt.storage.file_names import EXPORT_FILES, MODEL_FILES, TRAINING_HISTORY
from lowmt.workflow.jobs.base import Job, Key, build_patterns
from lowmt.workflow.jobs.data import build_source_key
from lowmt.workflow.jobs.keys import build_corpus_key, build_system_key, omit_empty
from lowmt.workflow.jobs.selection import Selection
from lowmt.workflow.layout import EXPORTS, PLAN_FILE, REPORT, SCORES_JSON, TRANSLATIONS


class ExportJob(Job):
    """Exports the final system of one direction, which is its `name`."""

    operation, revision = "export", 2
    output_patterns = build_patterns(EXPORTS, EXPORT_FILES)

    candidates: dict[str, Candidate]
    memories: list[Corpus]  # in which later entries win
    glossaries: list[Corpus]

    @property
    def selection(self) -> Selection:
        costs = {name: candidate.system.engine_cost for name, candidate in self.candidates.items()}
        return Selection(candidates=list(self.candidates), direction=self.name, engine_costs=costs)

    def build_key(self) -> Key:
        candidates = {
            name: build_system_key(candidate.system, MODEL_FILES)
            | omit_empty(
                corrections=candidate.corrections_path,
                summaries=[corpus.summary_path for corpus in candidate.training_corpora],
                pretrained=[[model.name, model.revision, model.license] for model in candidate.pretrained_ancestors],
            )
            for name, candidate in self.candidates.items()
        }
        return {"scores": SCORES_JSON, "selection": self.selection.build_key(), "candidates": candidates} | omit_empty(
            memories=[*map(build_corpus_key, self.memories)], glossaries=[*map(build_corpus_key, self.glossaries)]
        )


class WriteSubmissionJob(Job):
    operation = "submit"
    output_patterns = (f"{TRANSLATIONS}/{{job}}.xml",)

    source: Source  # in WMT's XML
    corpus: Corpus  # the corpus that `source` was read into
    translation_path: Path
    language: str  # of the translation

    def build_key(self) -> Key:
        return {
            "source": build_source_key(self.source),
            "corpus": build_corpus_key(self.corpus, with_origins=True),
            "translation": self.translation_path,
            "language": self.language,
        }


class WriteReportJob(Job):
    operation = "report"
    output_patterns = (str(REPORT),)

    content: ReportContent

    def build_key(self) -> Key:
        content = self.content
        return {
            "scores": SCORES_JSON,
            "directions": content.directions,
            "corrections": {
                direction: {name: candidate.corrections_path for name, candidate in candidates.items()}
                for direction, candidates in content.candidates.items()
            },
            "dev": {direction: build_corpus_key(corpus) for direction, corpus in content.dev.items()},
            "dev_translations": content.dev_translations,
            "summaries": [corpus.summary_path for corpus in content.filtered_corpora],
            # The other improvements follow from these entries and the hardware, whose change must rerun no job.
            "budget": content.improvements.present_budget,
            "models": [
                [model.directory / TRAINING_HISTORY, model.directions, model.epochs]
                for model in content.models.values()
            ],
            "graph": content.graph,
            "reasons": content.reasons,
            "notices": content.notices,
            "versions": content.versions,
        } | omit_empty(pretrained=content.has_pretrained_model)


class WritePlanJob(Job):
    operation = "write_plan"
    output_patterns = (str(PLAN_FILE),)

    text: str

    def build_key(self) -> Key:
        return {"text": self.text}
