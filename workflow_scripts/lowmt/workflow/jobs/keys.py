"""The parts of a cache key that several jobs share."""

from collections.abc import Iterable

from lowmt.config.systems import KnnSettings, ModelDirectory, SystemConfig
from lowmt.data.corpus import Corpus
from lowmt.languages import split_languages
from lowmt.storage.file_names import DATASTORE_FILES, ENCODED_FILES, ONNX_FILES
from lowmt.training.specification import DatasetConfig
from lowmt.workflow.jobs.base import Key, list_files


def omit_empty(**entries: object) -> Key:
    """Return `entries` without those that are `None`, false or empty, which is their default."""
    return {name: value for name, value in entries.items() if value}


def build_corpus_key(corpus: Corpus, *, with_origins: bool = False) -> Key:
    return {"languages": corpus.languages, "text": corpus.text_path} | omit_empty(
        origins=with_origins and corpus.origins_path
    )


def build_references_key(corpus: Corpus, direction: str) -> Key:
    """Return the key of the set `corpus`, with all its references for `direction`."""
    extra_references = corpus.extra_references.get(split_languages(direction)[1], ())
    return build_corpus_key(corpus) | omit_empty(extra_references=[*map(build_corpus_key, extra_references)])


def build_model_key(model: ModelDirectory, file_names: Iterable[str]) -> Key:
    return {"files": list_files(model.path, file_names)} | omit_empty(
        digest=model.digest, onnx=model.onnx_path and list_files(model.onnx_path, ONNX_FILES)
    )


def build_dataset_key(dataset: DatasetConfig) -> Key:
    files = list_files(dataset.directory, ENCODED_FILES)
    return {"files": files, "languages": dataset.languages, "direction": dataset.direction} | omit_empty(
        tagged=dataset.tagged
    )


def build_system_key(system: SystemConfig, model_files: Iterable[str] | None = None) -> Key:
    """Return the key of `system`, with `model_files` of each model, or by default those that its engine reads."""
    file_names = list(model_files or system.get_engine_entry().model_files)
    key = {"engine": system.engine} | omit_empty(
        models=[build_model_key(model, file_names) for model in system.models],
        decoding=system.decoding.dump_non_defaults(),
        tuned_decoding=system.tuned_decoding_path,
        apertium=system.apertium and {"mode": system.apertium.mode, "digest": system.apertium.digest},
    )
    if knn := system.knn:
        settings = knn.settings.dump_non_defaults() if isinstance(knn.settings, KnnSettings) else knn.settings
        key["knn"] = {"settings": settings, "datastore": list_files(knn.datastore, DATASTORE_FILES)}
    if system.draft_weight is not None:
        key["draft"] = system.draft_weight
    return key
