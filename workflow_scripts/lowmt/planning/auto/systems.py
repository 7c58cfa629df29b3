"""Add the candidate systems: an ensemble, a draft system, corrected systems, a tuned output length and kNN-MT."""

from lowmt.config.schema import APERTIUM, BASELINE, SystemNode
from lowmt.planning.auto.builder import MIN_MULTI_STAGE_SECONDS, RecipeBuilder
from lowmt.planning.auto.nodes import (
    CLEAN,
    CORRECTED_SYSTEMS,
    ENSEMBLE_SEEDS,
    KNN_TUNED,
    LENGTH_TUNED,
    MAX_ENSEMBLE_SIZE,
    TUNED_SEARCH,
)
from lowmt.planning.schedule import MAX_EPOCHS

MAX_KNN_BUDGET_FRACTION = 0.3
MAX_KNN_CHARACTERS = 20_000_000
KNN_DISTANCES = [3, 6, 12, 25, 50, 100, 200, 400]
KNN_NODE = {
    "corpus": CLEAN,
    "weight": [0, 0.3, 0.6, 0.9],
    "temperature": KNN_DISTANCES,
    "reach": [*KNN_DISTANCES, 10_000],
}
DRAFT_WEIGHT = 0.6


def add_systems(recipe: RecipeBuilder, main_model: str) -> None:
    members = _add_ensemble(recipe, main_model)
    if main_model == "distilled":
        reason = "It follows Apertium's translation, and lets the model edit it, mainly at unknown words."
        recipe.add_node("systems", "patched", {"model": members, "draft": DRAFT_WEIGHT}, reason)
    add_corrected_systems(recipe, APERTIUM, *(["patched"] if main_model == "distilled" else ()))
    if recipe.distilled_directions != recipe.config.directions:
        reason = "A small model repeats itself, and its output may be too long or too short. Dev selects the length."
        recipe.add_node("systems", LENGTH_TUNED, {"model": main_model} | TUNED_SEARCH, reason)
    _add_knn_system(recipe, main_model)


def add_corrected_systems(recipe: RecipeBuilder, *system_names: str) -> None:
    """If Apertium has a dev set, correct `system_names` on it, and make Apertium the baseline of significance tests."""
    config = recipe.config
    if any(direction in config.apertium and recipe.data.find_set("dev", direction) for direction in config.directions):
        recipe.add_overrides({"against": APERTIUM})
        recipe.record_reason("against", "Gains are tested against Apertium, which needs no training.")
        for name in system_names:
            reason = "Apertium's spelling and vocabulary may differ from yours, and dev shows where."
            recipe.add_node("systems", CORRECTED_SYSTEMS[name], {"correct": name}, reason)


def _add_ensemble(recipe: RecipeBuilder, main_model: str) -> list[str]:
    """Add an ensemble if one model cannot use the whole budget. Return its members, or else `main_model` alone."""
    if "ensemble" in recipe.deleted_stages:
        return [main_model]
    epochs = recipe.estimate_epochs()
    member_count = int(min(epochs / MAX_EPOCHS, MAX_ENSEMBLE_SIZE)) if main_model == BASELINE else 1
    member_count = min(member_count, int(min(recipe.budget_seconds / MIN_MULTI_STAGE_SECONDS, MAX_ENSEMBLE_SIZE)) + 1)
    if member_count < 2:
        recipe.record_reason("ensemble", "Skipped: one model can use the whole budget, and gains more than two would.")
        return [main_model]
    members = [main_model, *list(ENSEMBLE_SEEDS)[: member_count - 1]]
    for name in members[1:]:
        node = {"like": main_model, "seed": ENSEMBLE_SEEDS[name]}
        recipe.add_node("models", name, node, "Another seed, for the ensemble.")
    reason = f"One model needs at most {MAX_EPOCHS} epochs, and the budget allows that for {member_count}."
    recipe.add_node("systems", "ensemble", {"model": members} | TUNED_SEARCH, reason)
    return members


def _add_knn_system(recipe: RecipeBuilder, model: str) -> None:
    system = {"model": model, "knn": KNN_NODE} | TUNED_SEARCH
    seconds = recipe.budget.allocator.estimate_stepwise_seconds([SystemNode.model_validate(system)], recipe.preset)
    parallel_sizes = map(recipe.data.estimate_parallel_size, recipe.config.directions)
    if model == "distilled":
        recipe.record_reason("kNN", "Skipped: the time goes to editing Apertium's translations.")
    elif seconds > MAX_KNN_BUDGET_FRACTION * recipe.budget_seconds:
        recipe.record_reason(
            "kNN", f"Skipped: it would take about {seconds / recipe.budget_seconds:.0%} of the budget."
        )
    elif max(size.character_count for size in parallel_sizes) > MAX_KNN_CHARACTERS:
        recipe.record_reason("kNN", "Skipped: with this much text, its datastores would take many gigabytes.")
    else:
        recipe.add_node("systems", KNN_TUNED, system, "A datastore retrieves rare phrases that a small model misses.")
