"""Jobs that learn vocabularies, encode corpora and train models."""

from pathlib import Path

from pydantic import Field

from lowmt.config.backends import BACKENDS, DEFAULT_BACKEND, PRETRAINED_BACKEND
from lowmt.config.settings import Architecture, Averaging, Noise, Subwords, Training
from lowmt.config.systems import ModelDirectory
from lowmt.data.corpus import Corpus
from lowmt.models.pretrained.configuration import ImportSpecification
from lowmt.models.transformer.import_specification import CheckpointSpecification
from lowmt.storage.file_names import (
    ENCODED_FILES,
    MODEL_FILES,
    MODEL_MANIFEST,
    MODEL_WEIGHTS,
    ONNX_FILES,
    TORCH_MODEL_FILES,
    VOCABULARY_FILES,
)
from lowmt.training.specification import DatasetConfig, TrainingSpecification, WeightedDatasets, list_directions
from lowmt.workflow.jobs.base import Job, Key, build_patterns
from lowmt.workflow.jobs.keys import build_corpus_key, build_dataset_key, build_model_key, omit_empty
from lowmt.workflow.jobs.selection import Selection
from lowmt.workflow.layout import ENCODED, IMPORTED, MODELS, PRETRAINED, RESULTS, VOCABULARIES


class LearnVocabularyJob(Job):
    operation = "learn_vocabulary"
    output_patterns = build_patterns(VOCABULARIES, VOCABULARY_FILES)

    corpora: list[Corpus]
    subwords: Subwords

    def build_key(self) -> Key:
        return {"corpora": [*map(build_corpus_key, self.corpora)], "subwords": self.subwords.dump_non_defaults()}


class ImportPretrainedJob(Job):
    operation, revision = "import_pretrained", 2
    output_patterns = build_patterns(PRETRAINED, MODEL_FILES)

    specification: ImportSpecification
    digest: str | None = None  # of a model in the user's directory. One from the hub has its revision
    marks: list[str]

    @property
    def model_directory(self) -> Path:
        return PRETRAINED / self.name

    def build_key(self) -> Key:
        specification, provenance = self.specification, self.specification.provenance
        return {
            "model": {"name": provenance.name, "revision": provenance.revision, "digest": self.digest},
            "corpora": [*map(build_corpus_key, specification.corpora)],
            "directions": specification.directions,
            "aliases": specification.language_aliases,
            "tags": specification.explicit_tags,
            "marks": self.marks,
        }

    def get_environment(self, *, on_gpu: bool) -> str:
        return BACKENDS[PRETRAINED_BACKEND].environment


class ImportFairseqJob(Job):
    operation = "import_fairseq"
    output_patterns = build_patterns(IMPORTED, MODEL_FILES)

    specification: CheckpointSpecification
    digests: list[str]  # of the user's files, since Snakemake misses one that an older file replaces
    marks: list[str]

    @property
    def model_directory(self) -> Path:
        return IMPORTED / self.name

    def build_key(self) -> Key:
        files, directions = self.specification.paths, self.specification.directions
        return {"files": files, "digests": self.digests, "directions": directions, "marks": self.marks}

    def get_environment(self, *, on_gpu: bool) -> str:
        return BACKENDS[DEFAULT_BACKEND].environment


class EncodeJob(Job):
    operation, revision = "encode", 2
    output_patterns = build_patterns(ENCODED, ENCODED_FILES)

    corpus: Corpus
    vocabulary: ModelDirectory

    def build_key(self) -> Key:
        return {
            "corpus": build_corpus_key(self.corpus),
            "vocabulary": build_model_key(self.vocabulary, VOCABULARY_FILES),
        }


class ConvertToOnnxJob(Job):
    operation, revision = "convert_to_onnx", 2
    output_patterns = build_patterns(RESULTS / "onnx", ONNX_FILES)

    model: ModelDirectory
    backend: str

    def build_key(self) -> Key:
        return {"model": build_model_key(self.model, TORCH_MODEL_FILES)}

    def get_environment(self, *, on_gpu: bool) -> str:
        return BACKENDS[self.backend].environment


class TrainJob(Job):
    operation, revision = "train", 2
    output_patterns = build_patterns(MODELS, MODEL_FILES)

    backend: str = DEFAULT_BACKEND
    vocabulary: ModelDirectory
    parents: dict[str, ModelDirectory] = Field(default_factory=dict)  # of several, the best on dev is fine-tuned
    noise: Noise | None = None
    data: list[WeightedDatasets]
    dev: list[DatasetConfig]
    architecture: Architecture
    training: Training
    averaging: Averaging = Averaging()
    marks: list[str] = Field(default_factory=list)

    @property
    def datasets(self) -> list[DatasetConfig]:
        return [dataset for entry in self.data for dataset in entry.datasets]

    @property
    def directions(self) -> list[str]:
        return list_directions(self.data)

    @property
    def model_directory(self) -> Path:
        return MODELS / self.name

    def build_key(self) -> Key:
        selection = self._parent_selection.build_key() if len(self.parents) > 1 else None
        # This backend copies the base model's name, revision and licence from the manifest beside the vocabulary.
        base_manifest = self.backend == PRETRAINED_BACKEND and build_model_key(self.vocabulary, [MODEL_MANIFEST])
        return self.build_checkpoint_key() | omit_empty(
            averaging=self.averaging.dump_non_defaults(),
            marks=self.marks,
            parent_selection=selection,
            base_manifest=base_manifest,
        )

    def build_checkpoint_key(self) -> Key:
        """Return the part of the key that determines the checkpoints. The rest only affects the final model."""
        key = {
            "data": [
                {"weight": entry.weight, "datasets": [*map(build_dataset_key, entry.datasets)]} for entry in self.data
            ],
            "dev": [*map(build_dataset_key, self.dev)],
            "vocabulary": build_model_key(self.vocabulary, VOCABULARY_FILES),
            "architecture": self.architecture.dump_non_defaults(),
            "training": self.training.dump_non_defaults(),
        }
        noise = {"noise": self.noise.dump_non_defaults()} if self.noise else {}
        parents = [build_model_key(parent, [MODEL_WEIGHTS]) for parent in self.parents.values()]
        return key | noise | omit_empty(parents=parents, backend=self.backend != DEFAULT_BACKEND and self.backend)

    def get_environment(self, *, on_gpu: bool) -> str:
        return BACKENDS[self.backend].environment

    def resolve_parent(self) -> TrainJob:
        """Return this job with only the best of its `parents` on dev."""
        if len(self.parents) < 2:
            return self
        best = self._parent_selection.select_system()
        return self.model_copy(update={"parents": {best: self.parents[best]}})

    def build_specification(self) -> TrainingSpecification:
        return TrainingSpecification(
            backend=self.backend,
            vocabulary_directory=self.vocabulary.path,
            parent_directory=next((parent.path for parent in self.resolve_parent().parents.values()), None),
            architecture=self.architecture,
            training=self.training,
            noise=self.noise,
            data=self.data,
            dev=self.dev,
        )

    @property
    def _parent_selection(self) -> Selection:
        return Selection(candidates=list(self.parents), direction=self.directions[0])
