"""The systems with fixed length settings, which `auto` builds only where a config names them."""

from collections.abc import Iterator
from typing import Any

from lowmt.config.loading import ConfigLayers
from lowmt.config.merging import ConfigTree, merge_trees
from lowmt.planning.auto.nodes import LENGTH_PRESETS

SYSTEM_REFERENCE_KEYS = {"final", "against", "with", "correct", "like"}


def apply_length_presets(overrides: ConfigTree, layers: ConfigLayers) -> ConfigTree:
    """Return `auto`'s `overrides` with the presets that the user's layers name, each built from its tuned system.

    Deleting all presets of a tuned system deletes that system too, unless the user names it.
    """
    deleted_names = {name.removeprefix("systems.") for name in layers.deleted_nodes}
    names = {*layers.get_user_nodes("systems"), *_find_references(layers.user_trees)}
    names -= {*deleted_names, *layers.get_user_nodes("models")}
    for tuned_name, presets in LENGTH_PRESETS.items():
        if not (tuned_node := overrides.get("systems", {}).get(tuned_name)):
            continue
        base_node = {key: value for key, value in tuned_node.items() if key != "tune_length"}
        changes: ConfigTree = {name: base_node | keys for name, keys in presets.items() if name in names}
        if deleted_names >= presets.keys() and tuned_name not in names:
            changes[tuned_name] = None
        reasons = {f"systems.{name}": node and "Your config names this preset." for name, node in changes.items()}
        overrides = merge_trees(overrides, {"systems": changes, "reasons": reasons})
    return overrides


def _find_references(tree: Any, *, is_reference: bool = False) -> Iterator[str]:
    """Yield each string under one of `SYSTEM_REFERENCE_KEYS`, at any depth of `tree`."""
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from _find_references(value, is_reference=key in SYSTEM_REFERENCE_KEYS)
    elif isinstance(tree, list):
        for value in tree:
            yield from _find_references(value, is_reference=is_reference)
    elif is_reference and isinstance(tree, str):
        yield tree
