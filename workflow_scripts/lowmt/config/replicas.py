"""Expand each model with a list of seeds into replicas, and resolve the references to its name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from lowmt.config.schema import Config, ModelNode, SystemNode
from lowmt.config.settings import Settings
from lowmt.errors import LowmtError

# A model that differs from its `like` in one of these has another role than an ablation, and its own schedule.
ROLE_KEYS = ("task", "init", "pretrained", "directions", "per", "effort")

type ReplicaNames = Mapping[str, Mapping[int, str]]
"""By model and then by seed."""


class DerivedModel(ModelNode):
    schedule_from: str | None  # the model whose planned schedule it gets, unless it has other `updates`


class Replica(DerivedModel):
    group: str  # the name of the model with the list of seeds
    declaration: ModelNode  # that model's node


def expand_replicas(config: Config) -> Config:
    """Return `config` with a `Replica` for each seed in a list, and with the replicas' names in other nodes."""
    names = {
        name: {seed: f"{name}_{seed}" for seed in node.seed}
        for name, node in config.models.items()
        if isinstance(node.seed, list) and node.updates and not node.path
    }
    models: dict[str, ModelNode] = {}
    for name in config.models:
        if name in names:
            models |= _build_replicas(name, config, names)
        elif name not in models:
            models[name] = _build_single_model(name, config, names)
    corpora = {
        name: _replace_names(node, teachers=_select_replicas(node.teachers, names))
        for name, node in config.corpora.items()
    }
    systems = {name: _expand_system(node, names) for name, node in config.systems.items()}
    return _replace_names(
        config, models=models, corpora=corpora, systems=systems, final=_list_replicas(config.final, names)
    )


def list_replica_groups(config: Config) -> dict[str, list[str]]:
    """Return the names of the replicas of each model that had a list of seeds."""
    groups = defaultdict[str, list[str]](list)
    for name, node in config.models.items():
        if isinstance(node, Replica):
            groups[node.group].append(name)
    return dict(groups)


def get_pin_name(config: Config, name: str) -> str:
    """Return the name that the pins of model `name` have. A first replica keeps those from before it had seeds."""
    return next((group for group, replicas in list_replica_groups(config).items() if replicas[0] == name), name)


def _find_schedule_source(name: str, config: Config, names: ReplicaNames) -> str | None:
    """Return the model that `name` is an ablation of, if it or any model that it inherits from has replicas."""
    node = config.models[name]
    if not node.like or not (template := config.models.get(node.like)):
        return None
    is_ablation = all(getattr(node, key) == getattr(template, key) for key in ROLE_KEYS)
    if is_ablation and (name in names or node.like in names or _find_schedule_source(node.like, config, names)):
        return _select_replica(node.like, names)
    return None


def _build_single_model(name: str, config: Config, names: ReplicaNames) -> ModelNode:
    node = config.models[name]
    seed = {"seed": node.seed[0]} if isinstance(node.seed, list) else {}  # it is not trained, so any will do
    node = _replace_names(node, init=_select_replicas(node.init, names)).model_copy(update=seed)
    if schedule_from := _find_schedule_source(name, config, names):
        return DerivedModel.model_construct(node.model_fields_set, schedule_from=schedule_from, **dict(node))
    return node


def _build_replicas(group: str, config: Config, names: ReplicaNames) -> dict[str, Replica]:
    node, replicas = config.models[group], dict[str, Replica]()
    for scope, training in node.each.items():
        if "seed" in training.model_fields_set:
            raise LowmtError(f"models.{group}.each.{scope}.seed would give all replicas one seed. Remove it.")
    schedule_from = _find_schedule_source(group, config, names)
    for seed, name in names[group].items():
        # `auto` defines the members of its ensemble as exact replicas.
        if name in config.models and config.models[name] != node.model_copy(update={"like": group, "seed": seed}):
            raise LowmtError(f"models.{group}.seed: its replica `{name}` has another model's name. Rename that model.")
        values: dict[str, Any] = dict(node) | {"seed": seed, "init": _select_replicas(node.init, names, seed)}
        replicas[name] = Replica.model_construct(
            node.model_fields_set,
            group=group,
            declaration=node,
            schedule_from=next(iter(replicas), schedule_from),
            **values,
        )
    return replicas


def _expand_system(node: SystemNode, names: ReplicaNames) -> SystemNode:
    """Make an ensemble of a model's replicas, except with a datastore, which belongs to one model."""
    return _replace_names(
        node,
        model=(_select_replicas if node.knn else _list_replicas)(node.model, names),
        correct=node.correct and _select_replica(node.correct, names),
    )


def _replace_names[T: Settings](node: T, **values: object) -> T:
    """Return `node` with those of `values` that are set, so that its other keys do not become explicit."""
    return node.model_copy(update={key: value for key, value in values.items() if value})


def _select_replica(name: str, names: ReplicaNames, seed: int = -1) -> str:
    """Return the replica of `name` that has `seed`, or else its first, or `name` itself if it has no replicas."""
    replicas = names.get(name, {})
    return replicas.get(seed) or next(iter(replicas.values()), name)


def _select_replicas(references: Sequence[str] | None, names: ReplicaNames, seed: int = -1) -> list[str] | None:
    return [_select_replica(name, names, seed) for name in references] if references else None


def _list_replicas(references: Sequence[str] | None, names: ReplicaNames) -> list[str] | None:
    """Return `references`, with all of a model's replicas in place of its name, each once."""
    if not references or names.keys().isdisjoint(references):
        return list(references) if references else None
    replicas = (names[name].values() if name in names else [name] for name in references)
    return list(dict.fromkeys(chain.from_iterable(replicas)))
