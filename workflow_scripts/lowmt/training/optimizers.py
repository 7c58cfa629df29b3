"""A model's optimizers. Their step takes its varying values as tensors, so that a CUDA graph can replay it."""

import torch
from torch import Tensor

from lowmt.config.settings import Training
from lowmt.models.base import TranslationModel
from lowmt.training.checkpoints import OptimizerStates
from lowmt.training.muon import Muon

ADAM_BETAS = (0.9, 0.98)


class Optimizers:
    """AdamW for the embeddings, the output projection, biases and norms, and Muon or AdamW for the hidden matrices."""

    def __init__(self, model: TranslationModel, training: Training, dtype: torch.dtype) -> None:
        embeddings = dict.fromkeys(model.list_embedding_parameters())  # a tied matrix counts once
        others = [parameter for parameter in model.parameters() if parameter not in embeddings]
        matrices, boost = [parameter for parameter in others if parameter.ndim == 2], training.embedding_boost
        adam_groups = [
            {"params": [parameter for parameter in others if parameter.ndim < 2], "weight_decay": 0.0},
            {
                "params": [*embeddings],
                "lr": training.learning_rate * boost,
                "weight_decay": training.weight_decay / boost,
            },
        ]
        muon = []
        if training.optimizer == "muon":
            muon.append(Muon(matrices, training.learning_rate, training.weight_decay, dtype))
        else:
            adam_groups.append({"params": matrices, "weight_decay": training.weight_decay})
        self.device = next(model.parameters()).device
        is_cuda = self.device.type == "cuda"
        adam = torch.optim.AdamW(adam_groups, training.learning_rate, ADAM_BETAS, fused=True, capturable=is_cuda)
        self.optimizers = [adam, *muon]
        self.peak_learning_rates = [group["lr"] for optimizer in self.optimizers for group in optimizer.param_groups]

    def step(self, learning_rate_factor: Tensor, is_finite: Tensor) -> None:
        """Step at this fraction of the peak learning rates. Unless the gradient `is_finite`, change nothing."""
        groups = (group for optimizer in self.optimizers for group in optimizer.param_groups)
        for group, peak_learning_rate in zip(groups, self.peak_learning_rates, strict=True):
            group["lr"] = peak_learning_rate * learning_rate_factor
        for optimizer in self.optimizers:
            optimizer.found_inf = (~is_finite).float()  # the attribute by which `torch.amp` skips a fused step
            optimizer.step()

    def allocate_states(self) -> None:
        """Create the states by a skipped step. A graph that captured their creation would reset them at each replay."""
        self.step(torch.zeros((), device=self.device), is_finite=torch.tensor(False, device=self.device))

    def list_state_tensors(self) -> list[Tensor]:
        states = (state for optimizer in self.optimizers for state in optimizer.state.values())
        return [tensor for state in states for tensor in state.values()]

    def get_states(self) -> OptimizerStates:
        return [{"state": optimizer.state_dict()["state"]} for optimizer in self.optimizers]

    def load_states(self, states: OptimizerStates) -> None:
        """Load the moments of each parameter. The hyperparameters follow from the settings and the update count."""
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state["state"]})
