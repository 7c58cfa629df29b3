"""Write an export: all the files that a system needs, in one directory."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import lowmt
from lowmt.config.systems import SystemConfig
from lowmt.data.corpus import Corpus
from lowmt.engines.apertium.portable_mode import export_mode
from lowmt.export.entries import write_entries
from lowmt.export.manifest import (
    APERTIUM_DIRECTORY,
    CORRECTIONS_FILE,
    DATASTORE_DIRECTORY,
    GLOSSARY_FILE,
    MEMORY_FILE,
    ExportManifest,
)
from lowmt.languages import split_languages
from lowmt.storage.digests import compute_digest
from lowmt.storage.file_names import (
    CTRANSLATE2_FILES,
    DATASTORE_FILES,
    EXPORT_MANIFEST,
    ONNX_FILES,
    TORCH_MODEL_FILES,
)


def write_export(
    name: str,
    system: SystemConfig,
    direction: str,
    output_directory: Path,
    corrections_path: Path | None = None,
    memories: Sequence[Corpus] = (),
    glossaries: Sequence[Corpus] = (),
) -> ExportManifest:
    """Replace `output_directory` with an export. The manifest is written last, so it marks a complete one."""
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir(parents=True)
    manifest = ExportManifest(
        lowmt=lowmt.__version__,
        direction=direction,
        system=name,
        engine=system.engine,
        models=len(system.models),
        decoding=system.load_decoding(),
        knn=system.knn and system.knn.load_settings(),
        draft=system.draft_weight,
        corrections=bool(corrections_path),
        memory=bool(memories),
        glossary=bool(glossaries),
    )
    model_files = {*TORCH_MODEL_FILES, *CTRANSLATE2_FILES, *system.get_engine_entry().model_files}
    for model, destination in zip(system.models, manifest.get_model_directories(output_directory), strict=True):
        _copy_files(model_files, model.path, destination)
        if model.onnx_path:
            _copy_files(ONNX_FILES, model.onnx_path, destination)
    if system.knn:
        _copy_files(DATASTORE_FILES, system.knn.datastore, output_directory / DATASTORE_DIRECTORY)
    if system.apertium:
        export_mode(system.apertium, output_directory / APERTIUM_DIRECTORY)
    if corrections_path:
        shutil.copyfile(corrections_path, output_directory / CORRECTIONS_FILE)
    for corpora, file_name in ((memories, MEMORY_FILE), (glossaries, GLOSSARY_FILE)):
        if corpora:
            write_entries(corpora, split_languages(direction), output_directory / file_name)
    paths = (path for path in sorted(output_directory.rglob("*")) if path.is_file())
    digests = {str(path.relative_to(output_directory)): compute_digest(path) for path in paths}
    manifest = manifest.model_copy(update={"files": digests})
    (output_directory / EXPORT_MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    return manifest


def _copy_files(names: Iterable[str], source_directory: Path, destination: Path) -> None:
    destination.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copyfile(source_directory / name, destination / name)
