"""Format results/plan.yaml: the recipe with every value resolved. Used as a recipe, it plans the same jobs."""

import io
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML

from lowmt.config.replicas import Replica
from lowmt.config.schema import Config, CorpusNode, Node, SizeName, SystemNode
from lowmt.config.settings import Decoding
from lowmt.planning.directions import group_directions_by_scope
from lowmt.planning.plan import Plan

HEADER = """\
# The recipe with every value resolved. Each run overwrites this file. To change a value, copy the file beside your
# config, edit the copy, and name it there: `recipe: plan.yaml`. Keys in your config still override it.
# A system or a synthetic corpus has its first model's search settings, unless it sets them. docs/recipes.md lists
# the values that are fixed, such as Adam's betas.
"""


def format_plan_file(config: Config, plan: Plan, size_name: SizeName, reasons: Mapping[str, str]) -> str:
    recipe = {
        "reasons": dict(reasons),
        "size": size_name,
        "apertium": config.apertium,
        "corpora": {name: _dump_corpus(node) | _dump_sample_sizes(name, plan) for name, node in config.corpora.items()},
        "vocabularies": {
            name: _dump_node(node) | (job.subwords.model_dump() if (job := plan.learn_vocabulary.get(name)) else {})
            for name, node in config.vocabularies.items()
        },
        "models": _dump_models(config, plan),
        # An outside system's files stay in the config, as the data does: a URL can hold credentials.
        "systems": {name: _dump_system(node) for name, node in config.systems.items() if node.translations is None},
        "final": config.final,
        "against": config.against,
        "metrics": config.metrics.dump_non_defaults(),
    }
    yaml, stream = YAML(), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 116
    yaml.dump({key: value for key, value in recipe.items() if value}, stream)
    return HEADER + stream.getvalue()


def _dump_node(node: Node) -> dict[str, Any]:
    return node.model_dump(mode="json", exclude_unset=True, exclude={"like", "each"})


def _dump_corpus(node: CorpusNode) -> dict[str, Any]:
    values = _dump_node(node)
    for entry, entry_values in zip(node.filters, values.get("filters", ()), strict=True):
        if entry.rules:
            entry_values["rules"] = entry.rules.model_dump()
    return values


def _dump_system(node: SystemNode) -> dict[str, Any]:
    """Return `node` with its kNN candidates. Its search settings stay unset, since `tune_length` fixes those set."""
    return _dump_node(node) | ({"knn": node.knn.model_dump(mode="json", exclude_none=True)} if node.knn else {})


def _dump_models(config: Config, plan: Plan) -> dict[str, Any]:
    """Return the model nodes. Replicas differ only in their seeds, so the first stands for all."""
    models = {}
    for name, node in config.models.items():
        resolved = _dump_hub_name(name, plan) | _dump_training(name, config, plan)
        if node.task == "translate":
            resolved |= node.model_dump(include={*Decoding.model_fields}, exclude_none=True)
        if not isinstance(node, Replica):
            models[name] = _dump_node(node) | resolved
        elif node.group not in models:
            models[node.group] = _dump_node(node.declaration) | resolved | {"seed": node.declaration.seed}
    return models


def _dump_sample_sizes(name: str, plan: Plan) -> dict[str, Any]:
    jobs = (plan.extract[job_name] for job_name in plan.synthesise if job_name.startswith(f"{name}."))
    sample_sizes = {job.name.partition("/")[2]: job.sample_size for job in jobs if job.sample_size}
    return {"sample": sample_sizes} if sample_sizes else {}


def _dump_hub_name(name: str, plan: Plan) -> dict[str, str]:
    return {"pretrained": plan.pinned_hub_names[name]} if name in plan.pinned_hub_names else {}


def _dump_training(name: str, config: Config, plan: Plan) -> dict[str, Any]:
    """Return the settings that all models of the node `name` share, and under `each`, those that differ."""
    scopes = group_directions_by_scope(config, name)
    jobs = {scope: job for scope in scopes if (job := plan.train.get(f"{name}/{scope}"))}
    if not jobs:
        return {}
    first = next(iter(jobs.values()))
    settings = {scope: job.training.model_dump() for scope, job in jobs.items()}
    shared = {key: value for key, value in first.training if all(other[key] == value for other in settings.values())}
    differences = {
        scope: {key: value for key, value in values.items() if key not in shared} for scope, values in settings.items()
    }
    architecture = {} if first.parents else dict(first.architecture)  # `model_dump` omits some defaults
    options = dict(first.averaging) | dict(first.noise or ())
    return architecture | shared | options | ({"each": differences} if any(differences.values()) else {})
