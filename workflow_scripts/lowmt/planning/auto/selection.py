"""Run the decisions of `auto` in order, and pin their result."""

from collections.abc import Set

from lowmt.config.merging import ConfigTree
from lowmt.config.schema import APERTIUM, BASELINE
from lowmt.planning.auto.builder import RecipeBuilder
from lowmt.planning.auto.hyperparameters import (
    enable_copying,
    select_dropout,
    select_model_count,
    select_weight_decay,
)
from lowmt.planning.auto.model_size import select_model_size
from lowmt.planning.auto.synthetic_stages import add_back_translation, add_distillation
from lowmt.planning.auto.systems import add_corrected_systems, add_systems
from lowmt.planning.budget import BudgetPlanner
from lowmt.planning.pin_keys import build_auto_key


def select_auto_overrides(budget: BudgetPlanner, deleted_nodes: Set[str]) -> ConfigTree:
    """Return the keys to merge over auto.yaml. They are pinned, so more data alone invalidates no result."""
    recipe = RecipeBuilder(budget, deleted_nodes)
    if f"models.{BASELINE}" in deleted_nodes:
        reason = "Your config deletes it or gives it a `path`, so `auto` adds no model and tunes none of yours."
        recipe.record_reason(f"models.{BASELINE}", reason)
        add_corrected_systems(recipe, APERTIUM)
        return recipe.overrides
    select_model_size(recipe)
    main_model = add_distillation(recipe) or add_back_translation(recipe) or BASELINE
    select_dropout(recipe, main_model)
    select_weight_decay(recipe, select_model_count(recipe, main_model))
    enable_copying(recipe)
    add_systems(recipe, main_model)
    for stage in recipe.deleted_stages:
        recipe.record_reason(stage, "Skipped, with its dependents: your config deletes it, or one of its nodes.")
    recipe.record_reason("denoising", "Skipped: it would take time from the parallel text. The recipe `indic` has it.")
    if any(recipe.data.estimate_size(corpus, "lexicon").row_count for corpus in recipe.data.training["train"].values()):
        recipe.record_reason("word lists", "Their rows are trained on like any other pair.")
    key = build_auto_key(recipe.config, recipe.monolingual_directions, recipe.deleted_stages)
    return budget.state.pin_value(key, recipe.overrides)
