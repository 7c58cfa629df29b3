"""A training's directory: its latest full state, and the weights of its best validations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lowmt.config.settings import KEPT_CHECKPOINTS
from lowmt.models.tensor_files import Weights, load_tensor_file, save_tensor_file
from lowmt.training.batching import SamplerState
from lowmt.training.history import Validation, select_best_validations

type OptimizerStates = list[dict[str, Any]]


@dataclass
class TrainingProgress:
    update: int = 0
    sampler_state: SamplerState = field(default_factory=SamplerState)
    seconds: float = 0.0
    history: list[Validation] = field(default_factory=list)


class TrainingState(NamedTuple):
    progress: TrainingProgress
    weights: Weights
    optimizer_states: OptimizerStates
    loss_scale: float | None = None  # of a training in fp16


class CheckpointDirectory:
    def __init__(self, path: Path) -> None:
        self.path, self.state_path, self.history_path = path, path / "state.pt", path / "history.pt"

    @property
    def is_finished(self) -> bool:
        return self.history_path.exists()

    def get_weights_path(self, update: int) -> Path:
        return self.path / f"update-{update}.pt"

    def save_state(self, state: TrainingState) -> None:
        """Save in an order that leaves a complete state, with all its best weights, wherever the job is killed."""
        progress = state.progress
        best_updates = [validation.update for validation in select_best_validations(progress.history, KEPT_CHECKPOINTS)]
        if progress.update in best_updates:
            save_tensor_file(self.get_weights_path(progress.update), model=state.weights)
        save_tensor_file(
            self.state_path,
            update=progress.update,
            model=state.weights,
            history=[tuple(validation) for validation in progress.history],
            optimizer=state.optimizer_states,
            loss_scale=state.loss_scale,
            place=tuple(progress.sampler_state),
            seconds=progress.seconds,
        )
        for path in set(self.path.glob("update-*.pt")).difference(map(self.get_weights_path, best_updates)):
            path.unlink()

    def load_state(self) -> TrainingState | None:
        if not self.state_path.exists():
            return None
        stored = load_tensor_file(self.state_path)
        history = [Validation(*row) for row in stored["history"]]
        progress = TrainingProgress(stored["update"], SamplerState(*stored["place"]), stored["seconds"], history)
        return TrainingState(progress, stored["model"], stored["optimizer"], stored.get("loss_scale"))

    def mark_finished(self) -> None:
        """Keep the history and delete the rest of the state, which is three times the model's size."""
        if not self.is_finished:
            save_tensor_file(self.history_path, history=load_tensor_file(self.state_path)["history"])
        self.state_path.unlink(missing_ok=True)

    def load_history(self) -> list[Validation]:
        return [Validation(*row) for row in load_tensor_file(self.history_path)["history"]]

    def average_weights(self, updates: Sequence[int]) -> Weights:
        totals: Weights = {}
        for update in updates:
            for name, tensor in load_tensor_file(self.get_weights_path(update))["model"].items():
                totals[name] = totals.get(name, 0) + tensor.double()
        return {name: (total / len(updates)).float() for name, total in totals.items()}
