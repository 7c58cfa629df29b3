"""Add the pretrained model that the config names, and divide the budget between it and the other nodes."""

from collections.abc import Callable, Set
from dataclasses import replace
from typing import NamedTuple

from lowmt.config.merging import ConfigTree, merge_trees
from lowmt.config.schema import BASELINE, PRETRAINED, Config, ModelNode
from lowmt.planning.auto.builder import RecipeBuilder
from lowmt.planning.auto.nodes import CLEAN, PRETRAINED_LENGTH_TUNED, TUNED_SEARCH, UNTUNED
from lowmt.planning.auto.selection import select_auto_overrides
from lowmt.planning.budget import MIN_UPDATES, BudgetPlanner
from lowmt.planning.corpus_size import sum_sizes
from lowmt.planning.pin_keys import build_auto_key, build_pretrained_fraction_key
from lowmt.planning.pretrained import get_fine_tuning_preset
from lowmt.planning.pretrained_sources import resolve_pretrained_source
from lowmt.planning.schedule import MIN_CONVERGENCE_UPDATES, estimate_updates_per_epoch
from lowmt.planning.time_allocation import MODEL_OVERHEAD_SECONDS, RUN_OVERHEAD_SECONDS

MAX_FRACTION = 0.9  # the rest trains a model from scratch, for comparison
MAX_PARTIAL_EPOCH_FRACTION = 0.5  # with time for under one epoch, a model from scratch may be the better one
FINE_TUNING_OVERRIDES: ConfigTree = {
    "models": {UNTUNED: {"like": PRETRAINED, "updates": 0}},
    "systems": {PRETRAINED_LENGTH_TUNED: {"model": PRETRAINED} | TUNED_SEARCH},
    "reasons": {
        f"models.{UNTUNED}": "It shows what fine-tuning gains.",
        f"systems.{PRETRAINED_LENGTH_TUNED}": "A fine-tuned model can repeat itself too. Dev selects the length.",
    },
}


class BudgetSplit(NamedTuple):
    fine_tuning_fraction: float  # of the training time
    other_seconds: float  # the budget of the other nodes


def select_overrides_with_pretrained(
    config: Config, start_plan: Callable[[Config], BudgetPlanner], deleted_nodes: Set[str]
) -> ConfigTree:
    """Return the keys to merge over auto.yaml. The other stages are selected for the time that fine-tuning leaves."""
    budget = start_plan(config)
    if not config.pretrained or f"models.{PRETRAINED}" in deleted_nodes:
        return select_auto_overrides(budget, deleted_nodes)
    node: ConfigTree = {"data": {CLEAN: 1}}
    reasons = {f"models.{PRETRAINED}": "Your config names this model, so it is fine-tuned."}
    if config.budget_seconds is None or f"models.{BASELINE}" in deleted_nodes:
        overrides = select_auto_overrides(budget, deleted_nodes)
    else:
        split = _pin_budget_split(budget)
        if split.fine_tuning_fraction and not _has_pinned_overrides(budget, deleted_nodes):
            budget = start_plan(config.model_copy(update={"budget": f"{split.other_seconds:.0f}s"}))
        overrides = select_auto_overrides(budget, deleted_nodes)
        if fraction := split.fine_tuning_fraction:
            node["effort"] = round(_sum_efforts(overrides) * fraction / (1 - fraction), 3)
            reason = f"Your config names this model. Fine-tuning it gets {fraction:.0%} of the training time."
        else:
            node["updates"] = 0
            reason = f"It is not fine-tuned: on this hardware, the budget allows under {MIN_UPDATES} updates."
        reasons = {f"models.{PRETRAINED}": reason}
    overrides = merge_trees(overrides, {"models": {PRETRAINED: node}, "reasons": reasons})
    return overrides if "updates" in node else merge_trees(overrides, FINE_TUNING_OVERRIDES)


def list_auto_models(overrides: ConfigTree) -> list[str]:
    """Return the models of `overrides` that are part of every pin key. Adding a pretrained one changes no key."""
    return [name for name in overrides.get("models", ()) if name not in {PRETRAINED, UNTUNED}]


def _has_pinned_overrides(budget: BudgetPlanner, deleted_nodes: Set[str]) -> bool:
    """Return whether an earlier plan selected the other nodes for the whole budget. They then keep their numbers."""
    recipe = RecipeBuilder(budget, deleted_nodes)
    return budget.state.is_pinned(build_auto_key(recipe.config, recipe.monolingual_directions, recipe.deleted_stages))


def _pin_budget_split(budget: BudgetPlanner) -> BudgetSplit:
    """Return the split. One without fine-tuning is not pinned, so that faster hardware can still fine-tune."""
    key, split = build_pretrained_fraction_key(budget.config), _split_budget(budget)
    if split.fine_tuning_fraction or budget.state.is_pinned(key):
        return BudgetSplit(*budget.state.pin_value(key, split))
    return split


def _split_budget(budget: BudgetPlanner) -> BudgetSplit:
    config, data = budget.config, budget.data
    assert config.pretrained
    assert config.budget_seconds
    source = resolve_pretrained_source(PRETRAINED, config.pretrained, data.resolver)
    preset = get_fine_tuning_preset(source.configuration.family, source.configuration.architecture)
    node = ModelNode(pretrained=config.pretrained)
    models = {PRETRAINED: node, UNTUNED: node.model_copy(update={"updates": 0})}
    allocator = replace(budget.allocator, config=config.model_copy(update={"models": models}))
    update_limit = allocator.estimate_update_limit(PRETRAINED, budget.preset, source.dimensions, preset.training)
    size = sum_sizes(map(data.estimate_parallel_size, config.directions))
    updates_per_epoch = estimate_updates_per_epoch(size, preset.training)
    updates = max(preset.max_epochs * updates_per_epoch, MIN_CONVERGENCE_UPDATES)
    max_fraction = MAX_FRACTION if update_limit * MAX_FRACTION >= updates_per_epoch else MAX_PARTIAL_EPOCH_FRACTION
    if update_limit * max_fraction < MIN_UPDATES:
        return BudgetSplit(0, config.budget_seconds)
    fraction = round(min(max(updates / update_limit / MAX_FRACTION, 0.01), max_fraction), 2)
    overhead = RUN_OVERHEAD_SECONDS + MODEL_OVERHEAD_SECONDS
    return BudgetSplit(fraction, (1 - fraction) * config.budget_seconds + fraction * overhead)


def _sum_efforts(overrides: ConfigTree) -> float:
    models = {BASELINE: {}} | overrides.get("models", {})
    corpus_efforts = (node.get("effort", 0) for node in overrides.get("corpora", {}).values())
    return sum(node.get("effort", 1) for node in models.values()) + sum(corpus_efforts)
