"""Divide the budget among a recipe's nodes, and estimate the work that fits in each node's time."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from lowmt.config.engines import ENGINES
from lowmt.config.schema import APERTIUM, Config, SizePreset, SystemNode
from lowmt.config.settings import Training
from lowmt.planning.corpus_size import CorpusSize, sum_sizes
from lowmt.planning.costs import (
    COMPILATION_SECONDS,
    DATASTORE_KEY_FLOPS,
    ONNX_CONVERSION_SECONDS,
    TORCH_START_SECONDS,
    ModelDimensions,
    estimate_import_seconds,
    estimate_onnx_search_seconds,
    estimate_search_flops,
    estimate_stepwise_search_seconds,
    estimate_token_count,
    estimate_update_seconds,
)
from lowmt.planning.data import DataPlanner
from lowmt.planning.directions import group_directions_by_scope, resolve_directions
from lowmt.planning.hardware import ASSUMED_CLUSTER_CPU_GFLOPS, CORE_SCALING_EXPONENT, ResolvedHardware
from lowmt.planning.pretrained_sources import resolve_pretrained_source

# The time outside training: starting jobs, cleaning, translating and scoring.
RUN_OVERHEAD_SECONDS = 45.0
MODEL_OVERHEAD_SECONDS = 25
OVERHEAD_FRACTION = 0.06
MIN_ALLOCATED_FRACTION = 0.25  # of the budget, however large the overhead


@dataclass(frozen=True)
class TimeAllocator:
    config: Config
    hardware: ResolvedHardware
    data: DataPlanner

    def estimate_update_limit(
        self, model_name: str, preset: SizePreset, dimensions: ModelDimensions, training: Training
    ) -> float:
        """Return the updates that fit in the time of each model of the node `model_name`."""
        model_count = max(len(group_directions_by_scope(self.config, model_name)), 1)
        seconds = self._allocate_seconds(self.config.models[model_name].effort, preset) / model_count
        gflops = self.hardware.get_training_gflops(model_count)
        return seconds / estimate_update_seconds(dimensions, training, gflops, self.hardware.device)

    def estimate_line_limit(
        self, corpus_name: str, preset: SizePreset, size: CorpusSize, teacher_dimensions: Mapping[str, ModelDimensions]
    ) -> int:
        """Return the lines of a text of `size` that the node `corpus_name` has time to translate in one direction."""
        node, hardware = self.config.corpora[corpus_name], self.hardware
        seconds = self._allocate_seconds(node.effort, preset) / len(resolve_directions(self.config, node))
        default = ModelDimensions.from_preset(preset)
        apertium_seconds = (
            size.character_count / ENGINES[APERTIUM].characters_per_second / hardware.cores**CORE_SCALING_EXPONENT
        )
        total_seconds = sum(
            apertium_seconds
            if name == APERTIUM
            else self._estimate_translation_seconds(teacher_dimensions.get(name, default), size)
            for name in node.teachers or ()
        )
        return round(size.row_count * seconds / total_seconds)

    def estimate_stepwise_seconds(self, systems: Collection[SystemNode], preset: SizePreset) -> float:
        """Return the time of the ensemble, kNN and draft `systems` for all dev sets, test sets and datastores."""
        stepwise_systems = [
            (system, system.model)
            for system in systems
            if system.model and (len(system.model) > 1 or system.knn or system.draft is not None)
        ]
        datastore_count = len({(models[0], system.knn.corpus) for system, models in stepwise_systems if system.knn})
        dimensions, seconds, job_count = ModelDimensions.from_preset(preset), 0.0, 0
        gflops, device = self.hardware.gflops, self.hardware.device
        for direction in self.config.directions:
            sets = filter(None, (self.data.find_set(name, direction) for name in ("dev", "test")))
            sizes = [self.data.estimate_size(corpus) for corpus in sets]
            for system, models in stepwise_systems:
                seconds += (len(models) + bool(system.knn)) * (
                    estimate_onnx_search_seconds(dimensions, sum_sizes(sizes), gflops)
                    if device == "cpu" and system.engine != "torch"
                    else estimate_stepwise_search_seconds(dimensions, sum_sizes(sizes), gflops, device)
                )
            token_count = estimate_token_count(self.data.estimate_parallel_size(direction))
            seconds += datastore_count * DATASTORE_KEY_FLOPS * token_count * dimensions.parameter_count / (gflops * 1e9)
            job_count += len(stepwise_systems) * len(sizes) + 2 * datastore_count
        model_count = len({name for _, models in stepwise_systems for name in models})
        return seconds + TORCH_START_SECONDS * job_count + ONNX_CONVERSION_SECONDS * model_count

    def _estimate_pretrained_seconds(self, model_name: str) -> float:
        """Return the time to import a pretrained model and to translate the sets with it, or 0 for any other model."""
        if not (value := self.config.models[model_name].pretrained):
            return 0
        dimensions = resolve_pretrained_source(f"models.{model_name}.pretrained", value, self.data.resolver).dimensions
        sets = (self.data.find_set(name, direction) for name in self.data.sets for direction in self.config.directions)
        size = sum_sizes(map(self.data.estimate_size, filter(None, sets)))
        system_count = 1 + sum(system.model == [model_name] for system in self.config.systems.values())
        cpu_gflops = self.hardware.gflops if self.hardware.device == "cpu" else ASSUMED_CLUSTER_CPU_GFLOPS
        seconds = estimate_import_seconds(dimensions, cpu_gflops)
        return seconds + system_count * self._estimate_translation_seconds(dimensions, size)

    def _estimate_translation_seconds(self, dimensions: ModelDimensions, size: CorpusSize) -> float:
        if self.hardware.device == "cuda":
            return estimate_stepwise_search_seconds(dimensions, size, self.hardware.gflops, self.hardware.device)
        return estimate_search_flops(dimensions, size) / (self.hardware.gflops * 1e9)

    def _allocate_seconds(self, effort: float, preset: SizePreset) -> float:
        """Return the time of a node with `effort`: its fraction of the budget after the overhead."""
        config, budget_seconds = self.config, self.config.budget_seconds
        assert budget_seconds is not None
        trained_nodes = {name: node for name, node in config.models.items() if not node.path and node.updates}
        efforts = [node.effort for node in trained_nodes.values()]
        efforts += [node.effort for node in config.corpora.values() if node.translate and not node.transductive]
        model_counts = [len(group_directions_by_scope(config, name)) for name in trained_nodes]
        sequential_count = sum(count / self.hardware.count_concurrent_trainings(count) for count in model_counts)
        model_overhead = MODEL_OVERHEAD_SECONDS + (COMPILATION_SECONDS if self.hardware.device == "cuda" else 0)
        overhead = RUN_OVERHEAD_SECONDS + model_overhead * sequential_count
        overhead += self.estimate_stepwise_seconds(config.systems.values(), preset)
        overhead += sum(map(self._estimate_pretrained_seconds, config.models))
        seconds = max(budget_seconds * (1 - OVERHEAD_FRACTION) - overhead, budget_seconds * MIN_ALLOCATED_FRACTION)
        return seconds * effort / sum(efforts)
