"""Select the size preset for a config that names none. The recipe `auto` has a selection of its own."""

import math

from lowmt.config.schema import SizeName, SizePreset
from lowmt.config.settings import Training
from lowmt.planning.costs import ModelDimensions
from lowmt.planning.time_allocation import TimeAllocator

MIN_SMALL_CHARACTERS, MIN_BASE_CHARACTERS = 500_000, 20_000_000  # per side
MIN_SMALL_UPDATES = 700  # with time for fewer, `tiny` learns more


def select_size(allocator: TimeAllocator) -> tuple[SizeName, str]:
    """Return the preset's name and the reason for it."""
    config, character_count = allocator.config, allocator.data.total_parallel_size.character_count
    if character_count < MIN_SMALL_CHARACTERS:
        return "tiny", f"The parallel text has under {MIN_SMALL_CHARACTERS:,} characters per side, too few for `small`."
    updates = _estimate_max_updates(allocator, config.sizes["small"])
    if updates < MIN_SMALL_UPDATES:
        return "tiny", f"The budget allows a `small` model only {updates:,.0f} updates, so `tiny` learns more."
    if allocator.hardware.device == "cuda" and character_count > MIN_BASE_CHARACTERS:
        return "base", "The run has a GPU, and the parallel text has over 20 million characters per side."
    return "small", "The text and the budget suffice for it. `base` requires a GPU and 20 million characters per side."


def _estimate_max_updates(allocator: TimeAllocator, preset: SizePreset) -> float:
    """Return the highest update limit of any model at `preset`. Each model gets only a fraction of the budget."""
    config, limits = allocator.config, []
    for name, node in config.models.items():
        if config.budget_seconds and not node.path and not node.pretrained:
            training = preset.training.model_copy(update=node.get_explicit_values(Training))
            limits.append(allocator.estimate_update_limit(name, preset, ModelDimensions.from_preset(preset), training))
    return max(limits, default=math.inf)
