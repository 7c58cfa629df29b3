"""export.json, the manifest of an export. It names no outside path and no command."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from lowmt.config.engines import ENGINES
from lowmt.config.settings import Decoding, Settings
from lowmt.config.systems import ApertiumConfig, KnnConfig, KnnSettings, ModelDirectory, SystemConfig
from lowmt.errors import LowmtError
from lowmt.storage.digests import compute_digest
from lowmt.storage.file_names import EXPORT_MANIFEST
from lowmt.storage.versioned import load_versioned

FORMAT_VERSION = 2
DATASTORE_DIRECTORY, APERTIUM_DIRECTORY, CORRECTIONS_FILE = "datastore", "apertium", "corrections.json"
MEMORY_FILE, GLOSSARY_FILE = "memory.tsv", "glossary.tsv"

type RelativePath = Annotated[str, Field(pattern=r"^(\w[\w.@-]*/){0,2}\w[\w.@-]*$")]


class ExportManifest(Settings):
    format: int = FORMAT_VERSION
    lowmt: str  # the version that wrote it
    direction: str
    system: str  # its name in scores.tsv
    engine: str  # a key of `ENGINES`
    models: int = 0
    decoding: Decoding = Decoding()
    knn: KnnSettings | None = None
    draft: float | None = None  # the weight of Apertium's translation
    corrections: bool = False
    memory: bool = False
    glossary: bool = False
    files: dict[RelativePath, str] = Field(default_factory=dict)  # with their digests

    @property
    def uses_apertium(self) -> bool:
        return self.draft is not None or "apertium" in ENGINES[self.engine].required_features

    def get_model_directories(self, directory: Path) -> list[Path]:
        """Return each model's directory. A single model is in `directory` itself, where CTranslate2 expects it."""
        return [directory] if self.models == 1 else [directory / "models" / str(index) for index in range(self.models)]

    def build_system_config(self, directory: Path, apertium: ApertiumConfig | None) -> SystemConfig:
        return SystemConfig(
            explicit_engine=self.engine,
            models=[ModelDirectory(path=path) for path in self.get_model_directories(directory)],
            decoding=self.decoding,
            knn=self.knn and KnnConfig(datastore=directory / DATASTORE_DIRECTORY, settings=self.knn),
            apertium=apertium,
            draft_weight=self.draft,
        )


def load_export_manifest(directory: Path) -> ExportManifest:
    """Load the manifest in `directory`, and verify the digest of every file that it lists."""
    if not (directory / EXPORT_MANIFEST).is_file():
        raise LowmtError(f"{directory} is not an export: it has no {EXPORT_MANIFEST}. {_suggest_export(directory)}")
    manifest = load_versioned(directory / EXPORT_MANIFEST, ExportManifest)
    if manifest.engine not in ENGINES:
        raise LowmtError(f"{directory} needs the engine `{manifest.engine}`, which this lowmt lacks. Update it.")
    for name, expected_digest in manifest.files.items():
        if not (directory / name).is_file() or compute_digest(directory / name) != expected_digest:
            raise LowmtError(f"{directory / name} is missing or has changed. Copy the export's whole directory again.")
    return manifest


def _suggest_export(directory: Path) -> str:
    patterns = (f"{prefix}*/{EXPORT_MANIFEST}" for prefix in ("", "export/", "results/export/"))
    manifests = [path for pattern in patterns for path in directory.glob(pattern)]
    manifests = manifests or sorted(directory.parent.glob(f"*/{EXPORT_MANIFEST}"))
    return f"Did you mean {manifests[0].parent}?" if manifests else "Name a directory such as `results/export/en-mni`."
