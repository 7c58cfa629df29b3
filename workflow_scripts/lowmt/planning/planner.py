"""Build the plan from config files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lowmt.config.loading import ConfigLayers
from lowmt.config.replicas import expand_replicas, list_replica_groups
from lowmt.config.schema import AUTO, PRETRAINED, Config
from lowmt.planning.auto.nodes import OPTIONAL_NODES, prune_unused_nodes
from lowmt.planning.auto.presets import apply_length_presets
from lowmt.planning.auto.pretrained import list_auto_models, select_overrides_with_pretrained
from lowmt.planning.budget import BudgetPlanner
from lowmt.planning.corpora import CorpusPlanner
from lowmt.planning.data import DataPlanner
from lowmt.planning.dependencies import build_recipe_graph, sort_nodes
from lowmt.planning.evaluation import plan_evaluation
from lowmt.planning.hardware import ResolvedHardware
from lowmt.planning.improvements import find_improvements
from lowmt.planning.models import ModelPlanner
from lowmt.planning.plan import Plan
from lowmt.planning.plan_file import format_plan_file
from lowmt.planning.reports import plan_final_outputs
from lowmt.planning.sources import SourceResolver
from lowmt.planning.state import PlanState
from lowmt.planning.synthetic import plan_synthetic_corpus
from lowmt.planning.systems import SystemPlanner
from lowmt.planning.vocabularies import VocabularyPlanner
from lowmt.workflow.jobs.data import FetchJob
from lowmt.workflow.jobs.reports import WritePlanJob
from lowmt.workflow.profile import Profile


def make_plan(
    files: Sequence[Path],
    overrides: Mapping[str, Any],
    *,
    cores: int | None = None,
    profile: Profile | None = None,
    may_fetch: bool = False,
) -> tuple[Plan, PlanState]:
    """Return the plan for the config `files` and `overrides` in the working directory, and the state to save."""
    layers = ConfigLayers(files, overrides)
    is_auto = layers.recipe_name == AUTO
    config = base_config = layers.build_config(include_user_nodes=not is_auto)
    state = PlanState(replan=config.replan)
    hardware = ResolvedHardware(config.hardware, state, cores, profile or Profile())
    resolver = SourceResolver(layers.base_directory, state, may_fetch)

    def start_plan(config: Config, auto_models: Sequence[str] = ()) -> BudgetPlanner:
        plan = Plan(
            device=hardware.device,
            cores=hardware.cores,
            gflops=hardware.gflops,
            gpu_ids=[gpu.id for gpu in hardware.local_gpus],
            gpu_description=hardware.describe_gpu() if hardware.device == "cuda" else None,
            budget_seconds=config.budget_seconds,
            replica_groups=list_replica_groups(config),
        )
        return BudgetPlanner(config, hardware, DataPlanner(config, plan, resolver), auto_models)

    untrained_nodes = layers.deleted_nodes | layers.replaced_models
    auto_overrides = select_overrides_with_pretrained(config, start_plan, untrained_nodes) if is_auto else {}
    if auto_overrides:
        auto_overrides = apply_length_presets(auto_overrides, layers)
        config = prune_unused_nodes(layers.build_config(auto_overrides, OPTIONAL_NODES), layers)
    config = expand_replicas(config)
    budget = start_plan(config, list_auto_models(auto_overrides))
    plan, graph = budget.data.plan, build_recipe_graph(config, budget.data)
    systems = _plan_nodes(budget, graph)
    plan_evaluation(systems)
    plan.notices = list(dict.fromkeys(plan.notices))
    if plan.train and layers.is_plan_file and not budget.reasons:
        budget.notices.append(
            f"{layers.recipe_name} sets every value, so `size` and `budget` change no model. Edit that file."
        )
    if replaced_name := layers.find_replaced_pretrained_name():
        budget.notices.append(
            f"{layers.recipe_name} has the settings for {replaced_name}, and they now apply to {config.pretrained}. "
            "Its `learning_rate` and `updates` may not suit that model. Edit them, or use a built-in recipe."
        )
    reasons = budget.data.reasons | budget.reasons | config.reasons
    improvements = find_improvements(budget, systems.models.trained_models, base_config, untrained_nodes)
    is_untuned = is_auto and PRETRAINED in config.models and not config.models[PRETRAINED].updates
    if is_untuned and improvements.fine_tuning and (required_budget := improvements.fine_tuning.budget):
        budget.notices.append(
            f"{config.pretrained} is only scored untuned. Fine-tuning needs a GPU, or `budget: {required_budget}`."
        )
    plan_final_outputs(systems, graph, reasons, improvements)
    plan.add_job(WritePlanJob(text=format_plan_file(config, plan, budget.size_name, reasons)))
    for name, download in resolver.downloads.items():
        plan.add_job(FetchJob(name=name, label=download.label))
    # These notices are added after the report is planned, so that a change of device reruns no job.
    plan.notices = [*plan.notices, *dict.fromkeys([*hardware.list_notices(), *budget.notices])]
    for job in plan.fit.values() if may_fetch else ():
        if hub_model := job.scorer_entry.hub_model:
            hub_model.fetch()
    return plan, state


def _plan_nodes(budget: BudgetPlanner, graph: dict[str, list[str]]) -> SystemPlanner:
    corpora = CorpusPlanner(budget.data)
    vocabularies = VocabularyPlanner(corpora, budget.preset.vocabulary)
    models = ModelPlanner(vocabularies, budget)
    systems = SystemPlanner(models)
    for section, name in (node.split(".", 1) for node in sort_nodes(budget.config, graph)):
        match section:
            case "corpora":
                node = budget.config.corpora[name]
                corpora.add_corpus(name, node, plan_synthetic_corpus(name, systems) if node.translate else None)
            case "vocabularies":
                vocabularies.add_vocabulary(name)
            case "models":
                models.add_models(name)
                systems.add_model_system(name)
            case "systems" if budget.config.systems[name].translations is None:
                systems.add_system(name)
    return systems
