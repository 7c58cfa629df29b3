"""model.json, the manifest of a stored model."""

from difflib import get_close_matches
from pathlib import Path

from pydantic import Field

from lowmt.config.backends import DEFAULT_BACKEND
from lowmt.config.settings import Architecture, Settings, Training
from lowmt.models.pretrained.configuration import PretrainedManifest
from lowmt.storage.file_names import MODEL_MANIFEST
from lowmt.storage.versioned import load_versioned

FORMAT_VERSION = 2


class ModelManifest(Settings):
    format: int = FORMAT_VERSION
    backend: str = DEFAULT_BACKEND
    directions: list[str]
    pieces: int  # the vocabulary size
    architecture: Architecture
    training: Training
    averaged_updates: list[int]
    marks: list[str]  # caveats such as `transductive`, which the scores of any run that uses the model inherit
    pretrained: PretrainedManifest | None = Field(None, exclude_if=lambda value: value is None)

    def save(self, directory: Path) -> None:
        (directory / MODEL_MANIFEST).write_text(self.model_dump_json(indent=2), encoding="utf-8")


def load_model_manifest(directory: Path) -> ModelManifest:
    return load_versioned(directory / MODEL_MANIFEST, ModelManifest)


def suggest_model_directory(path: Path) -> str:
    """Return a sentence that names the model directories near `path`, which is not one, such as its replicas'."""
    root = next((directory for directory in (path, path.parent, path.parent.parent) if directory.is_dir()), path)
    manifest_paths = (file for depth in range(3) for file in root.glob("*/" * depth + MODEL_MANIFEST))
    if names := get_close_matches(str(path), [str(file.parent) for file in manifest_paths], cutoff=0):
        return f"The nearest models are: {', '.join(sorted(names))}."
    return f"Name a directory that has a {MODEL_MANIFEST}, under results/models of a run that has finished training."
