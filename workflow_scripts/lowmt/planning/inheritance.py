"""Resolve the parents that a model is fine-tuned from, and the vocabulary and architecture that it inherits."""

from collections.abc import Mapping

from lowmt.config.schema import ModelNode
from lowmt.config.settings import Architecture
from lowmt.errors import LowmtError
from lowmt.evaluation.marks import DEV_REFERENCES_MARK, TRANSDUCTIVE_MARK
from lowmt.planning.planned_model import PlannedModel
from lowmt.planning.vocabularies import PlannedVocabulary, VocabularyPlanner


def resolve_parents(
    name: str, node: ModelNode, directions: list[str], models: Mapping[str, list[PlannedModel]]
) -> dict[str, PlannedModel]:
    """Return, for each name in the node's `init`, the model that has all of `directions`."""
    config_key, parent_names = f"models.{name}.init", node.init or []
    parents: dict[str, PlannedModel] = {}
    for parent_name in parent_names:
        candidates = models[parent_name]
        if len(candidates) > 1 or len(parent_names) > 1:
            candidates = [model for model in candidates if set(directions) <= set(model.directions)]
            if not candidates:
                raise LowmtError(
                    f"{config_key}: `{parent_name}` has no single model for all of {', '.join(directions)}. Give this "
                    f"model the same `per` and `directions`, or set `models: {{{parent_name}: {{per: null}}}}`."
                )
        if candidates:
            parents[parent_name] = candidates[0]
    if len(parents) > 1:
        if len(directions) > 1 or any(DEV_REFERENCES_MARK in parent.marks for parent in parents.values()):
            raise LowmtError(
                f"{config_key}: selecting among several parents requires `per: direction`, and a dev set that none "
                "of them was trained on."
            )
        if len({(parent.vocabulary.identity, parent.architecture) for parent in parents.values()}) > 1:
            raise LowmtError(f"{config_key}: these models differ in vocabulary or architecture. Name one of them.")
    return parents


def resolve_vocabulary(
    name: str, node: ModelNode, parent: PlannedModel | None, vocabularies: VocabularyPlanner
) -> PlannedVocabulary:
    config_key = f"models.{name}.vocabulary"
    if parent and node.vocabulary and node.vocabulary != parent.vocabulary.name:
        raise LowmtError(
            f"{config_key}: `{node.vocabulary}` is not the vocabulary of its parent, which has "
            f"`{parent.vocabulary.name}`. A fine-tuned model inherits its vocabulary, so remove this key."
        )
    if parent:
        return parent.vocabulary
    if not vocabularies.config.vocabularies:
        raise LowmtError(f"{config_key}: the recipe has none. Add `vocabularies: {{joint: {{from: clean}}}}`.")
    vocabulary_name = node.vocabulary or next(iter(vocabularies.config.vocabularies))
    if vocabulary_name not in vocabularies.plan.learn_vocabulary:
        raise LowmtError(f"vocabularies.{vocabulary_name}.from: these corpora contain no text. Add `clean`.")
    return vocabularies.by_name[vocabulary_name]


def resolve_architecture(
    name: str, node: ModelNode, parent: PlannedModel | None, default: Architecture
) -> Architecture:
    explicit = node.get_explicit_values(Architecture)
    architecture = (parent.architecture if parent else default).model_copy(update=explicit)
    for key, value in explicit.items():
        if parent and value != getattr(parent.architecture, key):
            raise LowmtError(
                f"models.{name}.{key}: its parent has {getattr(parent.architecture, key)}, and a fine-tuned "
                "model inherits its architecture. Remove this key."
            )
    if parent:
        return architecture
    if architecture.width % architecture.heads:
        raise LowmtError(
            f"models.{name}: `width` ({architecture.width}) must be a multiple of `heads` ({architecture.heads})."
        )
    if architecture.positions == "rotary" and architecture.width // architecture.heads % 2:
        if "positions" not in explicit:  # the preset's choice, which these dimensions cannot have
            return architecture.model_copy(update={"positions": "sinusoidal"})
        raise LowmtError(
            f"models.{name}: with rotary `positions`, `width` ({architecture.width}) must be an even multiple of "
            f"`heads` ({architecture.heads})."
        )
    return architecture


def validate_transductive_model(name: str, directions: list[str], parents: Mapping[str, PlannedModel]) -> None:
    if len(directions) > 1 or any(
        TRANSDUCTIVE_MARK in parent.marks and parent.directions != directions for parent in parents.values()
    ):
        raise LowmtError(
            f"models.{name}: one direction's test sources are the other's references, so a transductive model "
            "must have a single direction. Set `per: direction`, and use its parent's directions."
        )
