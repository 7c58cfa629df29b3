"""The resolved configuration of a translation system: its engine, and the files and settings that the engine loads."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Self

from pydantic import Field

from lowmt.config.engines import ENGINES, EngineEntry, Feature, select_engine
from lowmt.config.settings import Decoding, KnnCandidates, Settings


class ModelDirectory(Settings):
    """The directory of a model or of a vocabulary."""

    path: Path
    digest: str | None = None  # set for a directory outside this run, to detect a change of its content
    onnx_path: Path | None = None  # the directory of the model's ONNX graphs, where that is not `path`


class KnnSettings(Settings):
    k: int
    weight: float
    temperature: float
    reach: float | None = None

    @classmethod
    def iterate_grid(cls, candidates: KnnCandidates) -> Iterator[Self]:
        """Yield every combination of the values in `candidates`."""
        grid = candidates.model_dump(exclude_none=True)
        return (cls(**dict(zip(grid, values, strict=True))) for values in product(*grid.values()))


class KnnConfig(Settings):
    datastore: Path
    settings: KnnSettings | Path  # fixed values, or the file that tuning writes

    def load_settings(self) -> KnnSettings:
        if isinstance(self.settings, Path):
            return KnnSettings.model_validate_json(self.settings.read_bytes())
        return self.settings


class ApertiumConfig(Settings):
    mode: str
    pairs: Path | None = None  # a directory of compiled pairs, or `None` for the installed ones
    digest: str = ""  # of the mode file and its dictionaries


class SystemConfig(Settings):
    """A system in one direction."""

    explicit_engine: str | None = None
    models: list[ModelDirectory] = Field(default_factory=list)
    decoding: Decoding = Decoding()
    tuned_decoding_path: Path | None = None  # the file that length tuning writes, which replaces `decoding`
    knn: KnnConfig | None = None
    apertium: ApertiumConfig | None = None
    draft_weight: float | None = None  # if set, Apertium's output is a draft for the models

    @property
    def features(self) -> set[Feature]:
        is_used: dict[Feature, bool] = {
            "model": bool(self.models),
            "ensemble": len(self.models) > 1,
            "knn": self.knn is not None,
            "draft": self.draft_weight is not None,
            "apertium": self.apertium is not None and self.draft_weight is None,
        }
        return {feature for feature in is_used if is_used[feature]}

    @property
    def engine(self) -> str:
        return self.explicit_engine or select_engine(self.features)

    @property
    def engine_cost(self) -> int:
        """The number of components that each translation runs, and that an export must ship."""
        return len(self.models) + bool(self.knn) + bool(self.apertium)

    def load_decoding(self) -> Decoding:
        path = self.tuned_decoding_path
        return Decoding.model_validate_json(path.read_bytes()) if path else self.decoding

    def get_engine_entry(self, *, on_gpu: bool = False) -> EngineEntry:
        entry = ENGINES[self.engine]
        return ENGINES[entry.gpu_engine] if on_gpu and entry.gpu_engine else entry
