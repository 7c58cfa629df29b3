"""The keys of the values that work/choices.json pins. They are a stored format.

A key lists the settings that a user changes to get a new value, and nothing that changes with more data, more nodes or
other hardware. Changing an entry would replan every run directory, so a new entry must be omitted at its default value.
"""

from collections.abc import Sequence

from lowmt.config.schema import AUTO, Config, SizeName
from lowmt.config.settings import Training
from lowmt.environments.device import DeviceType
from lowmt.planning.costs import ModelDimensions
from lowmt.workflow.jobs.base import Key


def build_dev_split_key(pair: str) -> Key:
    return {"kind": "dev_split", "pair": pair}


def build_monolingual_text_key(direction: str) -> Key:
    return {"kind": "monolingual_text", "direction": direction}


def build_hub_revision_key(name: str, requested_revision: str | None) -> Key:
    return {"kind": "hub_revision", "name": name, "requested": requested_revision}


def build_pretrained_fraction_key(config: Config) -> Key:
    return {
        "kind": "pretrained_fraction",
        "pretrained": config.pretrained,
        "budget_seconds": config.budget_seconds,
        "directions": config.directions,
    }


def build_auto_key(config: Config, monolingual_directions: Sequence[str], deleted_stages: Sequence[str]) -> Key:
    return {
        "kind": "auto",
        "size": config.size,
        "budget": config.budget,
        "directions": config.directions,
        "apertium": config.apertium,
        "monolingual_directions": list(monolingual_directions),
        "deleted_stages": list(deleted_stages),
    }


def build_size_key(config: Config) -> Key:
    return {
        "kind": "size",
        "budget_seconds": config.budget_seconds,
        "directions": sorted(config.directions),
        "auto": config.recipe == AUTO,
    }


def build_sample_size_key(config: Config, size_name: SizeName, corpus_name: str, direction: str) -> Key:
    return {
        "kind": "sample_size",
        "corpus": corpus_name,
        "direction": direction,
        "size": size_name,
        "budget_seconds": config.budget_seconds,
        "effort": config.corpora[corpus_name].effort,
    }


def build_allocation_key(config: Config, size_name: SizeName, auto_models: Sequence[str], model_name: str) -> Key:
    """Return the entries that determine a model's time. When `auto` adds a model, the budget is allocated again."""
    return {
        "size": size_name,
        "budget_seconds": config.budget_seconds,
        "auto_models": list(auto_models),
        "effort": config.models[model_name].effort,
    }


def build_update_cost_key(dimensions: ModelDimensions, training: Training) -> Key:
    """Return the settings that determine an update's cost. Keying on the estimate would retrain when it changes."""
    return {
        "encoder_layers": dimensions.architecture.encoder_layers,
        "decoder_layers": dimensions.architecture.decoder_layers,
        "width": dimensions.architecture.width,
        "ffn": dimensions.architecture.ffn,
        "vocabulary_size": dimensions.vocabulary_size,
        "batch_tokens": training.batch_tokens,
        "accumulate": training.accumulate,
        "optimizer": training.optimizer,
        "rdrop": training.rdrop > 0,
    }


def build_update_limit_key(allocation_key: Key, cost_key: Key, model_count: int, device: DeviceType) -> Key:
    """Return the key of an update limit. It omits the model's name, so a later copy gets its original's limit."""
    return {
        "kind": "update_limit",
        "allocation": allocation_key,
        "update_cost": cost_key,
        "model_count": model_count,
        "device": device,
    }


def build_schedule_key(
    job_name: str, allocation_key: Key, cost_key: Key, explicit_updates: int | None, schedule: str, preset: Training
) -> Key:
    return {
        "kind": "schedule",
        "model": job_name,
        "allocation": allocation_key,
        "update_cost": cost_key,
        "explicit_updates": explicit_updates,
        "schedule": schedule,
        "preset": {
            "updates": preset.updates,
            "schedule": preset.schedule,
            "warmup": preset.warmup,
            "dropout": preset.dropout,
            "validate_every": preset.validate_every,
        },
    }
