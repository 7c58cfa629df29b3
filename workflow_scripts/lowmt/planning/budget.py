"""Resolve and pin the values that follow from the budget: the size preset, training schedules and sample sizes."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from lowmt.config.replicas import DerivedModel, get_pin_name
from lowmt.config.schema import AUTO, Config, SizeName
from lowmt.config.settings import Training
from lowmt.planning import pin_keys
from lowmt.planning.corpus_size import CorpusSize
from lowmt.planning.costs import ModelDimensions
from lowmt.planning.data import DataPlanner
from lowmt.planning.directions import group_directions_by_scope
from lowmt.planning.hardware import ResolvedHardware
from lowmt.planning.schedule import (
    MIN_CONVERGENCE_UPDATES,
    TrainingPreset,
    derive_schedule,
    estimate_updates_per_epoch,
)
from lowmt.planning.size_selection import select_size
from lowmt.planning.time_allocation import TimeAllocator

MIN_UPDATES = 50
MIN_SAMPLE_SIZE = 500


class BudgetPlanner:
    def __init__(
        self, config: Config, hardware: ResolvedHardware, data: DataPlanner, auto_models: Sequence[str] = ()
    ) -> None:
        """`auto_models` names the model nodes that the recipe `auto` added or changed."""
        self.config, self.hardware, self.state, self.data = config, hardware, hardware.state, data
        self.auto_models = auto_models
        self.allocator = TimeAllocator(config, hardware, data)
        self.schedules: dict[str, dict[str, Any]] = {}  # by job name
        self.notices: list[str] = []
        self.reasons: dict[str, str] = {}
        self.max_updates: dict[str, float] = {}  # with any budget, by training job. One that sets `updates` has none
        self.size_name = config.size or self._resolve_size_name()
        self.preset = config.sizes[self.size_name]

    def resolve_training(
        self, name: str, scope: str, dimensions: ModelDimensions, size: CorpusSize, preset: TrainingPreset | None = None
    ) -> tuple[Training, float]:
        """Return a model's settings and epoch count. Explicit values override pinned ones, and those the preset."""
        node, device, job_name = self.config.models[name], self.hardware.device, f"{name}/{scope}"
        explicit = node.get_explicit_values(Training) | node.each.get(scope, Training()).get_explicit_values(Training)
        template = node.schedule_from if isinstance(node, DerivedModel) else None
        inherited = self.schedules.get(f"{template}/{scope}") if template else None
        if inherited and "updates" not in explicit:
            self.max_updates[job_name] = self.max_updates.get(f"{template}/{scope}", 0)
            self.reasons[job_name] = (
                f"It gets the {inherited['updates']:,} updates of {template}, so that their scores are comparable."
            )
        if inherited and explicit.get("updates") in {None, inherited["updates"]}:
            explicit = inherited | explicit
        preset = preset or TrainingPreset(self.preset.training)
        training = preset.training.model_copy(update=explicit)
        updates_per_epoch = estimate_updates_per_epoch(size, training)
        key = pin_keys.build_schedule_key(
            f"{get_pin_name(self.config, name)}/{scope}",
            pin_keys.build_allocation_key(self.config, self.size_name, self.auto_models, name),
            pin_keys.build_update_cost_key(dimensions, training),
            explicit.get("updates"),
            training.schedule,
            preset.training,
        )
        if not self.state.is_pinned(key):
            updates = explicit.get("updates") or self._resolve_updates(
                name, dimensions, training, updates_per_epoch, preset
            )
            schedule = derive_schedule(updates, updates_per_epoch, preset)
            self.state.pin_value(key, {"rows": size.row_count, "device": device, "training": schedule})
        pinned = self.state.get_pinned_value(key)
        if not 1 / 2 <= size.row_count / pinned["rows"] <= 2 or pinned["device"] != device:
            self.notices.append(
                f"models.{name} was planned for {pinned['rows']:,} rows on {pinned['device']}, and now has "
                f"{size.row_count:,} on {device}. To plan it again, run once with `--config replan=true`."
            )
        training = training.model_copy(update=pinned["training"] | explicit)
        self.schedules[job_name] = {name: getattr(training, name) for name in pinned["training"]}
        epochs = training.updates / updates_per_epoch
        if "updates" not in explicit:
            self.max_updates[job_name] = _estimate_max_updates(preset, updates_per_epoch)
            is_budget_limited = self.config.budget_seconds and epochs < preset.max_epochs * 0.99
            limit = "Its fraction of the budget allows" if is_budget_limited else "Its training data needs"
            self.reasons[job_name] = f"{limit} {training.updates:,} updates, or about {epochs:,.1f} epochs."
        return training, epochs

    def resolve_sample_size(
        self, corpus_name: str, direction: str, size: CorpusSize, teacher_dimensions: Mapping[str, ModelDimensions]
    ) -> int | None:
        """Return the lines that a synthetic corpus translates for `direction`, or None without a budget."""
        if self.config.budget_seconds is None:
            return None
        return self.state.pin_value(
            pin_keys.build_sample_size_key(self.config, self.size_name, corpus_name, direction),
            max(
                self.allocator.estimate_line_limit(corpus_name, self.preset, size, teacher_dimensions), MIN_SAMPLE_SIZE
            ),
        )

    def _resolve_size_name(self) -> SizeName:
        if not self.data.total_parallel_size.character_count or not self.config.models:
            return "tiny"  # no model is trained, so there is nothing to pin
        size_name, reason = select_size(self.allocator)
        pinned = self.state.pin_value(pin_keys.build_size_key(self.config), {"size": size_name, "reason": reason})
        self.reasons["size"] = pinned["reason"]
        return cast(SizeName, pinned["size"])

    def _resolve_updates(
        self,
        name: str,
        dimensions: ModelDimensions,
        training: Training,
        updates_per_epoch: float,
        preset: TrainingPreset,
    ) -> int:
        if self.config.budget_seconds is None:
            if training.schedule == "inverse_sqrt":  # this schedule has no final update, so early stopping ends it
                return training.updates
            is_auto_on_gpu = self.config.recipe == AUTO and self.hardware.device == "cuda"
            epochs = preset.max_epochs if is_auto_on_gpu else preset.default_epochs
            return round(min(max(epochs * updates_per_epoch, MIN_CONVERGENCE_UPDATES), training.updates))
        key = pin_keys.build_update_limit_key(
            pin_keys.build_allocation_key(self.config, self.size_name, self.auto_models, name),
            pin_keys.build_update_cost_key(dimensions, training),
            len(group_directions_by_scope(self.config, name)),
            self.hardware.device,
        )
        limit = self.state.pin_value(key, self.allocator.estimate_update_limit(name, self.preset, dimensions, training))
        return round(max(min(limit, _estimate_max_updates(preset, updates_per_epoch)), MIN_UPDATES))


def _estimate_max_updates(preset: TrainingPreset, updates_per_epoch: float) -> float:
    """Return the updates until convergence, or the preset's own maximum if that is lower."""
    return min(max(preset.max_epochs * updates_per_epoch, MIN_CONVERGENCE_UPDATES), preset.training.updates)
