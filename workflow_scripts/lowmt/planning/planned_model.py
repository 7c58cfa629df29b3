"""What the planner knows about a model, whether it is trained in this run or stored by another."""

from dataclasses import dataclass, field

from lowmt.config.settings import Architecture
from lowmt.config.systems import ModelDirectory
from lowmt.data.corpus import Corpus
from lowmt.models.pretrained.configuration import Family, Provenance
from lowmt.planning.vocabularies import PlannedVocabulary


@dataclass(frozen=True)
class PlannedModel:
    """One set of weights. A node with `per` has several."""

    directory: ModelDirectory
    directions: list[str]
    vocabulary: PlannedVocabulary
    backend: str
    architecture: Architecture
    marks: frozenset[str]
    training_corpora: dict[str, Corpus] = field(default_factory=dict)  # of it and of its ancestors, by id
    pretrained_family: Family | None = None  # of the base model that it derives from
    provenance: Provenance | None = None  # of that base model
