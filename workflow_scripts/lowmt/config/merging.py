"""Merge config trees: overrides, deletions by `null`, and inheritance by `like`."""

from collections.abc import Collection
from typing import Any

from lowmt.config.data_schema import DataConfig
from lowmt.config.graph import require_name, sort_topologically
from lowmt.config.schema import Config, CorpusNode, KnnNode, ModelNode, SystemNode, VocabularyNode
from lowmt.errors import LowmtError, suggest_name

NODE_SECTIONS = ("corpora", "vocabularies", "models", "systems")
SCHEMA_KEYS = {
    field.alias or name
    for section in (Config, DataConfig, KnnNode, CorpusNode, ModelNode, SystemNode, VocabularyNode)
    for name, field in section.model_fields.items()
}

type ConfigTree = dict[str, Any]


def merge_trees(base: ConfigTree, overrides: ConfigTree) -> ConfigTree:
    """Return `base` with `overrides` applied: mappings merge, other values replace, and `null` deletes."""
    merged = dict(base)
    for key, value in overrides.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = merge_trees(merged[key] if isinstance(merged.get(key), dict) else {}, value)
        else:
            merged[key] = value
    return merged


def validate_deletions(
    base: Any, overrides: ConfigTree, optional_nodes: Collection[str], key_path: tuple[str, ...] = ()
) -> None:
    """Reject `null` on a key that is neither in `base` nor in `optional_nodes`, since it would hide a typo."""
    existing = base if isinstance(base, dict) else {}
    for key, value in overrides.items():
        config_key = ".".join([*key_path, str(key)])
        if isinstance(value, dict):
            validate_deletions(existing.get(key), value, optional_nodes, (*key_path, str(key)))
        elif value is None and key not in existing and config_key not in optional_nodes:
            if len(key_path) == 1 and key_path[0] in NODE_SECTIONS:
                hints = (f"It belongs under `{name}`." for name in NODE_SECTIONS if f"{name}.{key}" in optional_nodes)
                hint = next(hints, suggest_name(str(key), existing))
                raise LowmtError(f"{config_key}: the recipe has no such node to delete. {hint}")
            if key not in SCHEMA_KEYS:
                hint = suggest_name(str(key), SCHEMA_KEYS, "")
                raise LowmtError(f"{config_key} has no value. Set one, or remove the key. {hint}".strip())


def remove_overridden_scope_keys(base: ConfigTree, overrides: ConfigTree) -> ConfigTree:
    """Return `base` without the keys under a model's `each` that `overrides` sets for the whole model."""
    match base, overrides:
        case {"models": dict(base_models)}, {"models": dict(override_models)}:
            for name, node in override_models.items():
                match base_models.get(name), node:
                    case {"each": dict(scopes)}, dict():
                        deletions = dict.fromkeys(scopes, dict.fromkeys(node))
                        base = merge_trees(base, {"models": {name: {"each": deletions}}})
    return base


def expand_like_references(section: str, nodes: Any) -> None:
    """Fill in, in place, the keys that each of `nodes` inherits through `like`."""
    if not isinstance(nodes, dict) or not all(isinstance(node, dict) for node in nodes.values()):
        return  # schema validation reports it
    templates = {name: str(node["like"]) for name, node in nodes.items() if "like" in node}
    for name, template in templates.items():
        require_name(f"{section}.{name}.like", template, nodes)
    graph = {f"{section}.{name}": [f"{section}.{template}"] for name, template in templates.items()}
    for name in (node.partition(".")[2] for node in sort_topologically(graph)):
        if name in templates:
            nodes[name] = nodes[templates[name]] | nodes[name]
