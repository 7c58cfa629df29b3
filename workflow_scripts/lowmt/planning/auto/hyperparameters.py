"""Select the number of models and their regularization."""

from lowmt.config.schema import BASELINE
from lowmt.languages import reverse_direction
from lowmt.planning.auto.builder import RecipeBuilder, override_preset
from lowmt.planning.schedule import COPYING_FRACTION, MAX_EPOCHS, estimate_updates_per_epoch

WEIGHT_DECAY_EPOCHS, MIN_WEIGHT_DECAY, MAX_WEIGHT_DECAY = 2.5, 0.05, 0.5
MIN_DROPOUT, MIN_DROPOUT_EPOCHS = 0.1, 12  # beyond those epochs, dropout grows with their square root
AUGMENTED_EPOCH_FRACTION = 0.3  # two models share the time, and each has more text than the parallel corpus
RDROP_WEIGHT = 5


def select_model_count(recipe: RecipeBuilder, main_model: str) -> int:
    """Choose between one shared model and one model per direction, and return the number of models."""
    directions = recipe.config.directions
    # In a direction without synthetic data, a separate student would only repeat its parent's training.
    synthetic_directions = {"distilled": recipe.distilled_directions, "augmented": recipe.monolingual_directions}
    trained_directions = [*directions, *(map(reverse_direction, directions) if main_model == "augmented" else ())]
    if synthetic_directions.get(main_model, directions) == directions and recipe.is_cpu_pair(trained_directions):
        recipe.add_node("models", BASELINE, {"per": "direction"})
        recipe.record_reason("directions", "One model per direction learns as fast, and uses the cores better.")
        return len(directions)
    if len(directions) > 1:
        recipe.record_reason("related languages", "One multilingual model learns all directions, for transfer.")
    return 1


def select_weight_decay(recipe: RecipeBuilder, model_count: int) -> None:
    """Set the timescale of weight decay to a few epochs (Wang and Aitchison, 2024)."""
    training = recipe.preset.training
    if training.optimizer == "muon":
        updates_per_epoch = estimate_updates_per_epoch(recipe.parallel_size, training)
        decay = model_count / (training.learning_rate * WEIGHT_DECAY_EPOCHS * updates_per_epoch)
        decay = round(min(max(decay, MIN_WEIGHT_DECAY), MAX_WEIGHT_DECAY), 2)
        recipe.add_node("models", BASELINE, {"weight_decay": decay})
        recipe.record_reason("weight decay", f"{decay} limits overfitting on a corpus of this size.")


def select_dropout(recipe: RecipeBuilder, main_model: str) -> None:
    """Regularize a long training on real pairs. A `tiny` model lacks the capacity, and a distilled one the epochs."""
    if recipe.size_name in {"tiny", "paper"} or main_model == "distilled":
        return
    fraction = AUGMENTED_EPOCH_FRACTION if main_model == "augmented" else 1
    if recipe.has_gpu and fraction * recipe.estimate_epochs() >= MAX_EPOCHS:
        recipe.add_node("models", BASELINE, {"rdrop": RDROP_WEIGHT})  # a model of the user's own does not get it
        recipe.preset = override_preset(recipe.preset, {"training": {"rdrop": RDROP_WEIGHT}})
        recipe.record_reason("R-Drop", "It doubles the cost of an update, and the model would converge in the budget.")
    epochs = min(fraction * recipe.estimate_epochs(), MAX_EPOCHS)
    dropout = round(MIN_DROPOUT * max(epochs / MIN_DROPOUT_EPOCHS, 1) ** 0.5, 2)
    recipe.add_preset_overrides({"training": {"dropout": dropout}})
    recipe.record_reason("dropout", f"{dropout} suits about {epochs:.0f} epochs.")


def enable_copying(recipe: RecipeBuilder) -> None:
    recipe.add_node("models", BASELINE, {"copying": COPYING_FRACTION})
    recipe.record_reason(
        "copying", f"{COPYING_FRACTION:.0%} of the examples teach where numbers, addresses and names go."
    )
