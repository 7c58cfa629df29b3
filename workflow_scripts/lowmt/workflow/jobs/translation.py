"""Jobs that translate text, and that merge and correct the translations."""

from pathlib import Path

from pydantic import Field

from lowmt.config.settings import Decoding
from lowmt.config.systems import SystemConfig
from lowmt.data.corpus import Corpus
from lowmt.storage.file_names import CORPUS_FILES, LENGTH_TUNING_FILES
from lowmt.workflow.jobs.base import Job, Key, ShardedJob, build_patterns
from lowmt.workflow.jobs.keys import build_corpus_key, build_references_key, build_system_key, omit_empty
from lowmt.workflow.layout import CORPORA, RESULTS, TRANSLATIONS

TRANSLATION_PATTERNS = (f"{TRANSLATIONS}/{{job}}.txt",)


class ExtractSourceJob(Job):
    """Writes one language's side alone, so that no reference reaches a translation job."""

    operation = "extract"
    output_patterns = (f"{RESULTS}/sources/{{job}}.txt",)

    corpora: list[Corpus]
    language: str
    sample_size: int | None = None

    def build_key(self) -> Key:
        return {"corpora": [*map(build_corpus_key, self.corpora)], "language": self.language} | omit_empty(
            sample=self.sample_size
        )


class TranslateJob(ShardedJob):
    operation, revision = "translate", 6
    output_patterns = build_patterns(RESULTS / "shards", ["{shard}.txt"])

    source_path: Path
    direction: str
    system: SystemConfig
    candidates: list[Decoding] = Field(default_factory=list)  # if any, a line is a JSON array of their translations

    def build_key(self) -> Key:
        system = build_system_key(self.system)
        key = {"source": self.source_path, "direction": self.direction, "system": system, "shards": self.shard_count}
        return key | omit_empty(candidates=[candidate.dump_non_defaults() for candidate in self.candidates])

    def get_environment(self, *, on_gpu: bool) -> str:
        return self.system.get_engine_entry(on_gpu=on_gpu).environment


class TuneLengthJob(Job):
    operation = "tune_length"
    output_patterns = build_patterns(RESULTS / "tuning", LENGTH_TUNING_FILES)

    candidates: list[Decoding]
    shard_paths: list[Path]  # of their translations of dev
    dev: Corpus
    direction: str
    tokenizer: str | None = None  # BLEU's

    def build_key(self) -> Key:
        return {
            "candidates": [candidate.dump_non_defaults() for candidate in self.candidates],
            "shards": self.shard_paths,
            "dev": build_references_key(self.dev, self.direction),
            "direction": self.direction,
        } | omit_empty(tokenizer=self.tokenizer)


class MergeShardsJob(Job):
    operation = "merge"
    output_patterns = TRANSLATION_PATTERNS

    shard_paths: list[Path]

    def build_key(self) -> Key:
        return {"shards": self.shard_paths}


class SynthesizeJob(Job):
    operation = "synthesise"
    output_patterns = build_patterns(CORPORA, CORPUS_FILES)

    source_path: Path
    source_language: str
    languages: list[str]
    shards_by_teacher: dict[str, list[Path]]

    def build_key(self) -> Key:
        return {
            "source": self.source_path,
            "source_language": self.source_language,
            "languages": self.languages,
            "teachers": list(self.shards_by_teacher.items()),
        }


class LearnCorrectionsJob(Job):
    operation, revision = "learn_corrections", 3
    output_patterns = (f"{RESULTS}/corrections/{{job}}.json",)

    translation_path: Path  # of dev
    dev: Corpus
    direction: str
    excluded_words: list[str]
    keeps_names: bool

    def build_key(self) -> Key:
        key = {"translation": self.translation_path, "dev": build_corpus_key(self.dev), "direction": self.direction}
        return key | omit_empty(never_correct=self.excluded_words, keeps_names=self.keeps_names)


class CorrectJob(Job):
    operation, revision = "correct", 3
    output_patterns = TRANSLATION_PATTERNS

    source_path: Path
    translation_path: Path
    corrections_path: Path

    def build_key(self) -> Key:
        return {"source": self.source_path, "translation": self.translation_path, "corrections": self.corrections_path}
