"""The recipe that `auto` is building, and the inputs of its decisions."""

import math
from collections.abc import Sequence, Set

from lowmt.config.merging import ConfigTree, merge_trees
from lowmt.config.schema import BASELINE, SizePreset
from lowmt.languages import reverse_direction, split_languages
from lowmt.planning.auto.nodes import OPTIONAL_NODES, STAGE_NODES
from lowmt.planning.budget import BudgetPlanner
from lowmt.planning.corpus_size import sum_sizes
from lowmt.planning.costs import ModelDimensions
from lowmt.planning.pin_keys import build_monolingual_text_key
from lowmt.planning.schedule import DEFAULT_EPOCHS, MAX_EPOCHS, MIN_CONVERGENCE_UPDATES, estimate_updates_per_epoch

MIN_MONOLINGUAL_RATIO = 0.25  # of monolingual to parallel characters. Less text adds too little
MIN_MULTI_STAGE_SECONDS = 600  # each further stage takes a minute just to start and to score


class RecipeBuilder:
    def __init__(self, budget: BudgetPlanner, deleted_nodes: Set[str]) -> None:
        """`budget` is that of auto.yaml alone, which allocates all the time to one model."""
        self.budget, self.config, self.data = budget, budget.config, budget.data
        self.size_name, self.preset = budget.size_name, budget.preset
        self.overrides: ConfigTree = {}
        self.deleted_stages = [stage for stage, nodes in STAGE_NODES.items() if deleted_nodes & nodes]
        self.budget_seconds = self.config.budget_seconds or math.inf
        self.parallel_size = sum_sizes(map(self.data.estimate_parallel_size, self.config.directions))
        self.monolingual_directions = self._pin_monolingual_directions()

    @property
    def distilled_directions(self) -> list[str]:
        """The directions in which a model is distilled from Apertium."""
        if self.budget_seconds < MIN_MULTI_STAGE_SECONDS or "distilled" in self.deleted_stages:
            return []
        return [direction for direction in self.config.directions if direction in self.config.apertium]

    @property
    def has_gpu(self) -> bool:
        return self.budget.hardware.device == "cuda"

    @property
    def concurrent_model_count(self) -> int:
        """The models that would train side by side: one for each direction of a pair on a CPU."""
        return len(self.config.directions) if self.is_cpu_pair(self.config.directions) else 1

    def estimate_updates(self, preset: SizePreset) -> float:
        """Return the updates that fit in the budget at `preset`, summed over the concurrent models."""
        hardware, dimensions = self.budget.hardware, ModelDimensions.from_preset(preset)
        speedup = hardware.get_training_gflops(self.concurrent_model_count) / hardware.gflops
        return speedup * self.budget.allocator.estimate_update_limit(BASELINE, preset, dimensions, preset.training)

    def estimate_epochs(self) -> float:
        """Return the epochs over the parallel text that fit in the budget.

        Without a budget, a CPU gets the default. A GPU gets any number, unless one model could not converge in its
        maximum of updates.
        """
        training = self.preset.training
        updates_per_epoch = estimate_updates_per_epoch(self.parallel_size, training)
        if self.config.budget_seconds is not None:
            return self.estimate_updates(self.preset) / max(updates_per_epoch, MIN_CONVERGENCE_UPDATES / MAX_EPOCHS)
        if not self.has_gpu:
            return DEFAULT_EPOCHS
        epochs = training.updates / updates_per_epoch
        return epochs if epochs < MAX_EPOCHS else math.inf

    def is_cpu_pair(self, directions: Sequence[str]) -> bool:
        """Return whether `directions` are both directions of one pair, and the device is the CPU."""
        pair_directions = {directions[0], reverse_direction(directions[0])}
        return not self.has_gpu and set(directions) == pair_directions

    def add_node(self, section: str, name: str, node: ConfigTree, reason: str | None = None) -> None:
        assert f"{section}.{name}" in OPTIONAL_NODES or name in getattr(self.config, section)
        self.add_overrides({section: {name: node}})
        if reason:
            self.record_reason(f"{section}.{name}", reason)

    def add_overrides(self, overrides: ConfigTree) -> None:
        self.overrides = merge_trees(self.overrides, overrides)

    def add_preset_overrides(self, overrides: ConfigTree) -> None:
        """Change the preset of the selected size, which every model without a parent starts from."""
        self.add_overrides({"sizes": {self.size_name: overrides}})
        self.preset = override_preset(self.preset, overrides)

    def record_reason(self, subject: str, reason: str) -> None:
        self.add_overrides({"reasons": {subject: reason}})

    def _pin_monolingual_directions(self) -> list[str]:
        """Return the directions with enough monolingual target text. More parallel text does not remove one."""
        directions, state = [], self.budget.state
        for direction in self.config.directions:
            character_count = self.data.estimate_monolingual_size(split_languages(direction)[1]).character_count
            key = build_monolingual_text_key(direction)
            if (
                character_count
                > MIN_MONOLINGUAL_RATIO * self.data.estimate_parallel_size(direction).character_count
                > 0
            ):
                state.pin_value(key, value=True)
            if character_count and state.is_pinned(key):
                directions.append(direction)
        return directions


def override_preset(preset: SizePreset, overrides: ConfigTree) -> SizePreset:
    return SizePreset.model_validate(merge_trees(preset.model_dump(exclude_unset=True), overrides))
