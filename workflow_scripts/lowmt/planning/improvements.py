"""Find the changes to a config that its next plan would act on, so that the report advises no other."""

import math
from collections.abc import Set
from dataclasses import replace

from lowmt.config.merging import ConfigTree
from lowmt.config.schema import AUTO, PRETRAINED, Config
from lowmt.languages import split_languages
from lowmt.planning.auto.pretrained import MAX_PARTIAL_EPOCH_FRACTION, select_overrides_with_pretrained
from lowmt.planning.budget import MIN_UPDATES, BudgetPlanner
from lowmt.planning.corpus_size import CorpusSize, sum_sizes
from lowmt.planning.costs import estimate_update_seconds
from lowmt.planning.data import DataPlanner
from lowmt.planning.directions import resolve_directions
from lowmt.planning.pin_keys import build_monolingual_text_key
from lowmt.planning.plan import Plan
from lowmt.planning.pretrained import get_fine_tuning_preset
from lowmt.planning.pretrained_sources import (
    ASSUMED_CONFIGURATION,
    compute_pruned_dimensions,
    resolve_pretrained_source,
)
from lowmt.planning.schedule import estimate_updates_per_epoch
from lowmt.planning.time_allocation import MIN_ALLOCATED_FRACTION
from lowmt.report.content import TrainedModel
from lowmt.report.improvements import MIN_EPOCHS, FineTuning, Improvements, LongerTraining, MonolingualText

MIN_UPDATE_FACTOR, MAX_UPDATE_FACTOR = 1.5, 4  # by which an advised budget multiplies a model's updates
BACK_TRANSLATION_BUDGET_FACTORS = (2, 4)
ROUND_MINUTES, ROUND_HOURS = (2, 5, 10, 15, 20, 30, 40), (1, 2, 3, 4, 6, 8, 12, 16)


class DataWithMonolingualText(DataPlanner):
    """Supposes that each language has at least as much monolingual text as parallel text."""

    def estimate_monolingual_size(self, language: str) -> CorpusSize:
        return max(_estimate_advised_size(self, language), super().estimate_monolingual_size(language))


def find_improvements(
    budget: BudgetPlanner, models: dict[str, TrainedModel], base_config: Config, deleted_nodes: Set[str]
) -> Improvements:
    """`budget` is that of the finished plan, and `base_config` is the config before `auto` added its nodes."""
    return Improvements(
        present_budget=budget.config.budget,
        longer_trainings={
            name: training for name, model in models.items() if (training := _find_longer_training(budget, name, model))
        },
        monolingual_text=_find_monolingual_text(budget, base_config, deleted_nodes),
        fine_tuning=None if f"models.{PRETRAINED}" in deleted_nodes else _find_fine_tuning(budget),
    )


def round_up_budget(seconds: float) -> str:
    """Return the shortest round value of `budget`, such as `40m`, that is at least `seconds`."""
    budgets = {60 * count: f"{count}m" for count in ROUND_MINUTES} | {
        3600 * count: f"{count}h" for count in ROUND_HOURS
    }
    return next((budget for limit, budget in budgets.items() if limit >= seconds), f"{math.ceil(seconds / 86_400)}d")


def _find_longer_training(budget: BudgetPlanner, job_name: str, model: TrainedModel) -> LongerTraining | None:
    """Return a larger budget, if the model has few epochs and only the budget limits its updates."""
    plan, budget_seconds = budget.data.plan, budget.config.budget_seconds
    training = plan.train[job_name].training
    max_factor = budget.max_updates.get(job_name, 0) / training.updates
    if not budget_seconds or model.epochs >= MIN_EPOCHS or max_factor < MIN_UPDATE_FACTOR:
        return None
    factor = min(max(MIN_EPOCHS / model.epochs, MIN_UPDATE_FACTOR), MAX_UPDATE_FACTOR, max_factor)
    if training.updates == MIN_UPDATES:  # the budget itself may allow far fewer
        node_name, dimensions = job_name.partition("/")[0], plan.model_dimensions[model.directory]
        factor *= max(
            MIN_UPDATES / budget.allocator.estimate_update_limit(node_name, budget.preset, dimensions, training), 1
        )
    return LongerTraining(budget=round_up_budget(factor * budget_seconds), planned_updates=training.updates)


def _find_fine_tuning(budget: BudgetPlanner) -> FineTuning:
    """Return what an epoch of `pretrained` needs, or else of NLLB-600M, even if the overhead takes most of the time."""
    config, hardware = budget.config, budget.hardware
    if not config.budget_seconds:
        return FineTuning(needs_auto_recipe=config.recipe != AUTO)
    configuration = ASSUMED_CONFIGURATION
    if config.pretrained:
        configuration = resolve_pretrained_source(PRETRAINED, config.pretrained, budget.data.resolver).configuration
    training = get_fine_tuning_preset(configuration.family, configuration.architecture).training
    size = sum_sizes(map(budget.data.estimate_parallel_size, config.directions))
    updates = max(estimate_updates_per_epoch(size, training), MIN_UPDATES / MAX_PARTIAL_EPOCH_FRACTION)
    dimensions = compute_pruned_dimensions(configuration)
    seconds = updates * estimate_update_seconds(dimensions, training, hardware.gflops, hardware.device)
    seconds /= MIN_ALLOCATED_FRACTION
    return FineTuning(
        needs_auto_recipe=config.recipe != AUTO,
        budget=round_up_budget(seconds) if seconds > config.budget_seconds else None,
    )


def _find_monolingual_text(
    budget: BudgetPlanner, base_config: Config, deleted_nodes: Set[str]
) -> dict[str, MonolingualText]:
    config, data, improvements = budget.config, budget.data, {}
    unused_directions = [direction for direction in config.directions if not _trains_on_target_text(config, direction)]
    is_auto = config.recipe == AUTO
    budgets = (
        _find_back_translation_budgets(budget, base_config, deleted_nodes) if is_auto and unused_directions else {}
    )
    for direction in config.directions:
        language, is_used = split_languages(direction)[1], direction not in unused_directions
        has_enough = data.estimate_monolingual_size(language).row_count and (
            is_used or budget.state.is_pinned(build_monolingual_text_key(direction))
        )
        sentence_count = None if has_enough else _estimate_advised_size(data, language).row_count
        required_budget = None if is_used else budgets.get(direction)
        if (is_used or direction in budgets) and (sentence_count or required_budget):
            improvements[direction] = MonolingualText(sentence_count=sentence_count, budget=required_budget)
    return improvements


def _estimate_advised_size(data: DataPlanner, language: str) -> CorpusSize:
    directions = (direction for direction in data.config.directions if split_languages(direction)[1] == language)
    return max(map(data.estimate_parallel_size, directions), default=CorpusSize(0, 0))


def _trains_on_target_text(config: Config, direction: str) -> bool:
    """Return whether a model denoises `data.mono`, or learns `direction` from its back-translation."""

    def reaches_monolingual_text(name: str, *, is_target_side: bool) -> bool:
        if not (node := config.corpora.get(name)):
            return is_target_side and name == "mono"
        is_target_side |= node.translate == "back" and direction in resolve_directions(config, node)
        return any(reaches_monolingual_text(parent, is_target_side=is_target_side) for parent in node.parents)

    return any(
        reaches_monolingual_text(name, is_target_side=model.task == "denoise")
        for model in config.models.values()
        for name in model.data
    )


def _find_back_translation_budgets(
    budget: BudgetPlanner, base_config: Config, deleted_nodes: Set[str]
) -> dict[str, str | None]:
    """Run `auto` with enough monolingual text, and return the budget with which it back-translates for each direction.

    None is the present budget. A direction is missing if no budget within reach suffices.
    """
    state = budget.state.copy()  # so that these trials pin nothing
    hardware = replace(budget.hardware, state=state)
    resolver = replace(budget.data.resolver, state=state, may_fetch=False)
    plan = Plan(device=hardware.device, cores=hardware.cores, gflops=hardware.gflops)
    data = DataWithMonolingualText(base_config, plan, resolver)
    present_seconds = base_config.budget_seconds
    larger_budgets = [
        round_up_budget(factor * present_seconds) for factor in BACK_TRANSLATION_BUDGET_FACTORS if present_seconds
    ]
    for trial_budget in [None, *larger_budgets]:
        config = base_config.model_copy(update={"budget": trial_budget or base_config.budget})
        overrides = select_overrides_with_pretrained(
            config, lambda config: BudgetPlanner(config, hardware, data), deleted_nodes
        )
        if directions := _list_back_translated_directions(overrides):
            return dict.fromkeys(directions, trial_budget)
    return {}


def _list_back_translated_directions(overrides: ConfigTree) -> list[str]:
    corpora = overrides.get("corpora", {}).values()
    return [direction for node in corpora if node.get("translate") == "back" for direction in node["directions"]]
