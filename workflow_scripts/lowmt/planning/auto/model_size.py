"""Select the model's dimensions and vocabulary size: the largest that the text and the budget can train."""

from typing import NamedTuple

from lowmt.config.merging import ConfigTree
from lowmt.config.schema import SizeName, SizePreset
from lowmt.planning.auto.builder import RecipeBuilder, override_preset
from lowmt.planning.costs import ModelDimensions

MIN_TOKENS_PER_PARAMETER = 3.5  # an estimate of where a smaller model learns more in the same time
VOCABULARY_SIZE_FACTOR = 1.7  # multiplies the square root of the character count
MIN_VOCABULARY_SIZE, MAX_VOCABULARY_SIZES = 1000, {"tiny": 4000, "small": 8000, "base": 16_000}
MAX_DISTILLED_VOCABULARY_SIZE = 2000  # short pieces let a model spell unseen words


class ModelSize(NamedTuple):
    name: SizeName  # the preset that `architecture` and `training` override
    min_characters: int  # of parallel text, per side
    architecture: ConfigTree
    training: ConfigTree
    needs_budget_on_cpu: bool = False  # without a budget, it would train for days


# In ascending order. The hidden layers' rate falls with about width^0.75, and the embeddings' stays at 0.018.
MODEL_SIZES = [
    ModelSize("tiny", 0, {}, {}),
    ModelSize("small", 300_000, {"width": 192}, {"learning_rate": 0.0075, "embedding_boost": 2.4}),
    ModelSize("small", 500_000, {}, {}),
    ModelSize(
        "small",
        1_500_000,
        {"encoder_layers": 6, "decoder_layers": 3, "ffn": 1024},
        {"batch_tokens": 4096},
        needs_budget_on_cpu=True,
    ),
    ModelSize("base", 8_000_000, {}, {"learning_rate": 0.003, "embedding_boost": 6}, needs_budget_on_cpu=True),
]


def select_model_size(recipe: RecipeBuilder) -> None:
    """Set the size and its preset. A `size` in the config keeps its dimensions, and `paper` all of its preset."""
    if recipe.config.size == "paper":
        return
    size = ModelSize(recipe.config.size, 0, {}, {}) if recipe.config.size else _find_largest_size(recipe)
    recipe.size_name, recipe.preset = size.name, recipe.config.sizes[size.name]
    recipe.add_overrides({"size": size.name})
    recipe.add_preset_overrides(_build_preset_overrides(recipe, size))
    condition = ", where most words are copied or respelled" if recipe.distilled_directions else ""
    character_count = 2 * recipe.data.total_parallel_size.character_count
    recipe.record_reason(
        "vocabulary", f"{recipe.preset.vocabulary.size:,} pieces suit {character_count:,} characters{condition}."
    )


def _find_largest_size(recipe: RecipeBuilder) -> ModelSize:
    selected, obstacle = MODEL_SIZES[0], None
    for size in MODEL_SIZES[1:]:
        if obstacle := _find_obstacle(recipe, size):
            break
        selected = size
    architecture = _build_preset(recipe, selected).architecture
    dimensions = f"{architecture.encoder_layers} + {architecture.decoder_layers} layers of width {architecture.width}"
    recipe.record_reason("size", f"{dimensions}. {obstacle or 'The text and the budget suffice for the largest size.'}")
    return selected


def _find_obstacle(recipe: RecipeBuilder, size: ModelSize) -> str | None:
    """Return why the run cannot train a model of `size`, or None if it can."""
    if recipe.data.total_parallel_size.character_count < size.min_characters:
        return f"A larger model needs {size.min_characters:,} characters of parallel text per side."
    if recipe.config.budget_seconds is None:
        is_too_slow = size.needs_budget_on_cpu and not recipe.has_gpu
        return "A larger model needs a GPU, or a long `budget`." if is_too_slow else None
    preset = _build_preset(recipe, size)
    tokens_per_update = preset.training.batch_tokens * preset.training.accumulate
    token_count = recipe.estimate_updates(preset) * tokens_per_update / recipe.concurrent_model_count
    if token_count < MIN_TOKENS_PER_PARAMETER * ModelDimensions.from_preset(preset).parameter_count:
        return "The budget is too short for a larger model to learn more."
    return None


def _build_preset(recipe: RecipeBuilder, size: ModelSize) -> SizePreset:
    return override_preset(recipe.config.sizes[size.name], _build_preset_overrides(recipe, size))


def _build_preset_overrides(recipe: RecipeBuilder, size: ModelSize) -> ConfigTree:
    character_count = 2 * recipe.data.total_parallel_size.character_count
    piece_count = max(500 * round(VOCABULARY_SIZE_FACTOR * character_count**0.5 / 500), MIN_VOCABULARY_SIZE)
    max_piece_count = MAX_DISTILLED_VOCABULARY_SIZE if recipe.distilled_directions else MAX_VOCABULARY_SIZES[size.name]
    return {
        "vocabulary": {"size": min(piece_count, max_piece_count)},
        "architecture": size.architecture | {"positions": "rotary"},
        "training": size.training,
    }
