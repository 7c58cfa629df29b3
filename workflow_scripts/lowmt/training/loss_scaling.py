"""Dynamic loss scaling, which keeps fp16 gradients in range, and the detection of a diverged training.

`torch.amp.GradScaler` keeps part of its state in Python, where a CUDA graph cannot update it.
"""

import torch
from torch import Tensor

from lowmt.environments.device import Device

INITIAL_SCALE, MIN_SCALE = 128.0, 1e-4  # as in fairseq, whose loss is also a sum over tokens
GROWTH_FACTOR = 2 ** (1 / 1000)  # so about one update in 1,000 overflows, and is skipped


class LossScaler:
    """The scale is 1 in any precision but fp16. There, a single non-finite gradient means divergence."""

    def __init__(self, device: Device) -> None:
        self.is_enabled = device.precision == "float16"
        self.scale = torch.tensor(INITIAL_SCALE if self.is_enabled else 1.0, device=device.type)
        self.has_diverged = torch.tensor(False, device=device.type)

    def load_scale(self, scale: float | None) -> None:
        if self.is_enabled and scale:
            self.scale.fill_(scale)

    def get_scale(self) -> float | None:
        return self.scale.item() if self.is_enabled else None

    def update_scale(self, is_finite: Tensor) -> None:
        """Adapt to whether the latest gradient `is_finite`, without synchronizing."""
        if self.is_enabled:
            self.scale *= torch.where(is_finite, GROWTH_FACTOR, 0.5)
        self.has_diverged |= self.scale < MIN_SCALE if self.is_enabled else ~is_finite
