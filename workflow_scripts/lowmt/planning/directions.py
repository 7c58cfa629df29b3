"""Resolve a node's directions, and group them by the model that learns them."""

from typing import Literal

from lowmt.config.schema import Config, CorpusNode, ModelNode
from lowmt.languages import reverse_direction, split_languages


def resolve_directions(config: Config, node: CorpusNode | ModelNode) -> list[str]:
    """Return the directions of `node`, with the aliases `reversed`, `both` and `from_pivot` expanded."""
    reversed_directions, pivot = [*map(reverse_direction, config.directions)], _find_pivot_language(config)
    aliases = {
        "reversed": reversed_directions,
        "both": config.directions + reversed_directions,
        "from_pivot": [direction for direction in config.directions if split_languages(direction)[0] == pivot],
    }
    entries = node.directions or config.directions
    return list(dict.fromkeys(direction for entry in entries for direction in aliases.get(entry, [entry])))


def group_directions_by_scope(config: Config, model_name: str) -> dict[str, list[str]]:
    """Return the directions of each model that a node trains, by scope: the name of that model's directory."""
    node, per = config.models[model_name], _resolve_per(config, model_name)
    scopes: dict[str, list[str]] = {}
    for direction in () if node.path or not node.updates else resolve_directions(config, node):
        pair = reverse_direction(direction) if reverse_direction(direction) in scopes else direction
        scopes.setdefault({"direction": direction, "pair": pair, None: "shared"}[per], []).append(direction)
    return scopes


def _find_pivot_language(config: Config) -> str:
    """Return the language that occurs in the most pairs. Ties go to the one that `data.train` names first."""
    languages = [language for key in config.data.train or config.directions for language in split_languages(key)]
    return max(languages, key=languages.count)


def _resolve_per(config: Config, model_name: str, visited: tuple[str, ...] = ()) -> Literal["direction", "pair"] | None:
    """Return the node's `per`. A node with several directions inherits it from a parent that has all of them."""
    node = config.models[model_name]
    if node.task == "denoise":  # it has no directions to split by
        return None
    parent, directions = next(iter(node.init or ()), ""), set(resolve_directions(config, node))
    if node.per or len(directions) == 1 or parent not in config.models or parent in visited:
        return node.per
    is_covered = directions <= {*resolve_directions(config, config.models[parent])}
    return _resolve_per(config, parent, (*visited, model_name)) if is_covered else None
