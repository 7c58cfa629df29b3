"""The planner's input to the report and the model card. It imports nothing heavy."""

from pathlib import Path

from pydantic import Field

from lowmt.config.settings import Settings
from lowmt.config.systems import SystemConfig
from lowmt.data.corpus import Corpus
from lowmt.models.pretrained.configuration import Provenance
from lowmt.report.improvements import Improvements


class Candidate(Settings):
    """A system that may be selected as `final`."""

    system: SystemConfig = SystemConfig()
    corrections_path: Path | None = None
    training_corpora: list[Corpus] = Field(default_factory=list)  # of its models and their parents
    pretrained_ancestors: list[Provenance] = Field(default_factory=list)  # its base model, and those of its teachers


class TrainedModel(Settings):
    directory: Path
    directions: list[str]
    epochs: float


class ReportContent(Settings):
    directions: list[str]
    candidates: dict[str, dict[str, Candidate]]  # by direction and system
    dev: dict[str, Corpus]  # by direction. Samples are quoted from it, and never from a test set
    dev_translations: dict[str, dict[str, Path]]  # by direction and system
    filtered_corpora: list[Corpus]
    improvements: Improvements
    models: dict[str, TrainedModel]
    graph: dict[str, list[str]]  # each node's parents
    reasons: dict[str, str]
    notices: list[str]
    has_pretrained_model: bool = False
    versions: dict[str, str]
