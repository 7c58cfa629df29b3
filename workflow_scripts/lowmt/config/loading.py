"""Read config files, merge them over their recipe, and validate the result against the schema."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lowmt.config.merging import (
    NODE_SECTIONS,
    ConfigTree,
    expand_like_references,
    merge_trees,
    remove_overridden_scope_keys,
    validate_deletions,
)
from lowmt.config.schema import AUTO, BASELINE, PRETRAINED, Config
from lowmt.config.validation_errors import KeyPath, find_key_path, list_validation_messages
from lowmt.config.yaml_file import read_yaml
from lowmt.errors import LowmtError, suggest_name
from lowmt.places import ROOT

CONFIG_DIRECTORY = ROOT / "config"
# A node with one of these is a full definition.
DEFINING_KEYS = {"from", "data", "model", "correct", "engine", "translations", "like"}


class ConfigLayers:
    """The user's config files and overrides, and the recipe that they name."""

    def __init__(self, files: Sequence[Path], overrides: Mapping[str, Any]) -> None:
        contents = [(file, read_yaml(file)) for file in files]
        self.main_path = next(
            (file for file, tree in reversed(contents) if "data" in tree), files[-1] if files else Path("config")
        )
        self.base_directory = self.main_path.absolute().parent  # of relative paths
        self.user_trees = [*(tree for _, tree in contents), dict(overrides)]
        self.recipe_name = next((str(tree["recipe"]) for tree in reversed(self.user_trees) if tree.get("recipe")), AUTO)
        self.recipe_path = _find_recipe(self.recipe_name, self.main_path)
        self.is_plan_file = "reasons" in read_yaml(self.recipe_path)  # the recipe is a copy of results/plan.yaml
        self._pretrained_name = next(
            (tree[PRETRAINED] for tree in reversed(self.user_trees) if PRETRAINED in tree), None
        )

    @property
    def deleted_nodes(self) -> set[str]:
        """The nodes whose last mention is `null`, as `section.name`."""
        last_mentions = {
            f"{section}.{name}": node
            for section in NODE_SECTIONS
            for nodes in self._list_section_layers(section)
            for name, node in nodes.items()
        }
        return {name for name, node in last_mentions.items() if node is None}

    @property
    def replaced_models(self) -> set[str]:
        """The nodes, as `models.name`, to which the user gives a `path` that the recipe does not give them."""
        user_nodes, recipe_nodes = self.get_user_nodes("models"), read_yaml(self.recipe_path).get("models")
        return {f"models.{name}" for name in _list_path_nodes(user_nodes) - _list_path_nodes(recipe_nodes)}

    def get_user_nodes(self, section: str) -> ConfigTree:
        """Return the nodes of `section` in the user's layers, without the recipe's."""
        return reduce(merge_trees, self._list_section_layers(section), {})

    def find_replaced_pretrained_name(self) -> str | None:
        """Return the recipe's `models.pretrained.pretrained`, if the user's top-level key names another model."""
        match read_yaml(self.recipe_path), self.get_user_nodes("models"), self._pretrained_name:
            case _, {"pretrained": {"pretrained": _}}, _:
                return None
            case {"models": {"pretrained": {"pretrained": str(recipe_name)}}}, _, str(user_name):
                # A plan file adds `@commit` to the user's name, and that commit stays.
                return None if user_name in {recipe_name, recipe_name.rpartition("@")[0]} else recipe_name
        return None

    def build_config(
        self,
        auto_overrides: ConfigTree | None = None,
        optional_nodes: Collection[str] = (),
        *,
        include_user_nodes: bool = True,
    ) -> Config:
        """Merge the size presets, the recipe, `auto_overrides` and the user's layers, in that order.

        The user may delete or redefine any of `optional_nodes`, whether or not `auto_overrides` has it.
        """
        merged = merge_trees({"sizes": read_yaml(CONFIG_DIRECTORY / "sizes.yaml")}, self._read_recipe())
        merged = self._remove_redefined_nodes(merge_trees(merged, auto_overrides or {}), optional_nodes)
        for name in self.replaced_models if include_user_nodes else ():  # a trained model inherits no key
            merged = merge_trees(merged, {"models": {name.partition(".")[2]: None}})
        if self.is_plan_file:  # which lacks the nodes that this config deleted
            optional_nodes = self.deleted_nodes
        try:
            for tree in self.user_trees:
                if not include_user_nodes:
                    tree = {key: value for key, value in tree.items() if key not in {*NODE_SECTIONS, "final"}}
                if auto_overrides and tree.get("models", {}) is None:
                    raise LowmtError(f"models has no value. To train nothing, write `models: {{{BASELINE}: null}}`.")
                validate_deletions(merged, tree, optional_nodes)
                merged = merge_trees(remove_overridden_scope_keys(merged, tree), tree)
            self._apply_pretrained_key(merged)
            for section in NODE_SECTIONS:
                expand_like_references(section, merged.get(section))
        except LowmtError as error:
            raise LowmtError(f"{self.main_path.name}: {error}") from None
        return self._validate_tree(merged)

    def _read_recipe(self) -> ConfigTree:
        """Return the recipe, with the user's top-level `pretrained` in each model that has the replaced name."""
        recipe = read_yaml(self.recipe_path)
        if replaced_name := self.find_replaced_pretrained_name():
            for node in recipe["models"].values():
                if isinstance(node, dict) and node.get(PRETRAINED) == replaced_name:
                    node[PRETRAINED] = self._pretrained_name
        return recipe

    def _apply_pretrained_key(self, merged: ConfigTree) -> None:
        """Copy the top-level `pretrained`, in place, to the model of that name."""
        match merged:
            case {"pretrained": str(name), "models": {"pretrained": dict(node)}}:
                node.setdefault(PRETRAINED, name)
            case {"pretrained": str()} if self.recipe_name != AUTO and f"models.{PRETRAINED}" not in self.deleted_nodes:
                raise LowmtError(
                    f"pretrained: the recipe `{self.recipe_name}` has no model for it. Use `auto` or `distill`, or "
                    f"add `models: {{{PRETRAINED}: {{data: clean}}}}`."
                )

    def _validate_tree(self, merged: ConfigTree) -> Config:
        try:
            return Config.model_validate(merged)
        except ValidationError as error:
            lines = (self._format_error(*entry) for entry in list_validation_messages(error, merged))
            raise LowmtError("\n".join(dict.fromkeys(lines))) from None

    def _format_error(self, key_path: KeyPath, message: str) -> str:
        is_user_key = any(find_key_path(key_path[:2], tree) == key_path[:2] for tree in self.user_trees)
        file_name = (self.main_path if is_user_key else self.recipe_path).name
        return ": ".join(filter(None, [file_name, ".".join(map(str, key_path)), message]))

    def _list_section_layers(self, section: str) -> list[ConfigTree]:
        return [tree[section] for tree in self.user_trees if isinstance(tree.get(section), dict)]

    def _remove_redefined_nodes(self, tree: ConfigTree, optional_nodes: Collection[str]) -> ConfigTree:
        """Return `tree` without the `optional_nodes` that the user defines in full, so that they inherit no key."""
        for section in NODE_SECTIONS:
            for name, node in self.get_user_nodes(section).items():
                if f"{section}.{name}" in optional_nodes and isinstance(node, dict) and DEFINING_KEYS & node.keys():
                    tree = merge_trees(tree, {section: {name: None}, "reasons": {f"{section}.{name}": None}})
        return tree


def _list_path_nodes(nodes: Any) -> set[str]:
    names = nodes if isinstance(nodes, dict) else ()  # schema validation reports any other type
    return {name for name in names if isinstance(nodes[name], dict) and nodes[name].get("path")}


def _find_recipe(name: str, config_path: Path) -> Path:
    built_in_recipes = {path.stem: path for path in (CONFIG_DIRECTORY / "recipes").glob("*.yaml")}
    path = built_in_recipes.get(name, config_path.parent / name)
    if not path.is_file():
        hint = suggest_name(name, built_in_recipes)
        raise LowmtError(f"{config_path.name}: recipe: `{name}` is neither a recipe nor a file. {hint}")
    return path
