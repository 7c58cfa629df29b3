"""Load a checkpoint for a stock fairseq command, so that no code from the file runs.

`weights_only` alone is not enough: many of fairseq's architectures, tasks and criteria pass stored options to `eval`.
"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.dataclass.utils import overwrite_args_by_name
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.models.transformer import TransformerModel
from omegaconf import OmegaConf

from lowmt.errors import LowmtError
from lowmt.models.tensor_files import load_plain_values
from lowmt.models.transformer.checkpoint_header import STATISTICS_SUBSTITUTES, Placeholder
from lowmt.models.transformer.fairseq_checkpoints import CRITERION, build_training_state
from lowmt.models.transformer.fairseq_options import format_option

# The options that select code, or that reach `eval`, with the values that may be stored.
ALLOWED_VALUES: dict[str, list[str]] = {
    "arch": [name for name, model_class in ARCH_MODEL_REGISTRY.items() if model_class is TransformerModel],
    "task": ["translation"],
    "criterion": ["cross_entropy", CRITERION],
    "adaptive_softmax_cutoff": [],
}
NAME_OPTIONS = {"model": "arch", "task": "task", "criterion": "criterion"}  # what `_name` is in each section of `cfg`


def load_checkpoint(
    path: str, arg_overrides: dict[str, Any] | None = None, load_on_all_ranks: bool = False
) -> dict[str, Any]:
    """Replace `checkpoint_utils.load_checkpoint_to_cpu`, and validate the stored options before fairseq reads them."""
    checkpoint = load_plain_values(Path(path), STATISTICS_SUBSTITUTES)
    if "format" in checkpoint and "args" in checkpoint:  # lowmt 0.1.0 had no training state, and a task of its own
        checkpoint = build_training_state() | checkpoint
        vars(checkpoint["args"]).update(task="translation", criterion=CRITERION)
    for name, value in _list_checked_options(checkpoint, path):
        if value is not None and value not in ALLOWED_VALUES[name]:
            raise LowmtError(
                f"{path} was trained with {format_option(name, value)}, which `lowmt fairseq` does not load, since "
                "fairseq could run code from the file. If you trust it, use your own installation of fairseq."
            )
    _delete_array_meters(checkpoint)
    if checkpoint.get("args") is not None:
        vars(checkpoint["args"]).update(arg_overrides or {})
    if checkpoint.get("cfg") is not None:
        checkpoint["cfg"] = OmegaConf.create(checkpoint["cfg"], flags={"allow_objects": True})
        overwrite_args_by_name(checkpoint["cfg"], arg_overrides or {})
    return checkpoint_utils._upgrade_state_dict(checkpoint)


def _list_checked_options(checkpoint: dict[str, Any], path: str) -> Iterator[tuple[str, object]]:
    """Yield each stored value of the options in `ALLOWED_VALUES`, from both `args` and `cfg`."""
    sections = [] if checkpoint.get("args") is None else [("arch", checkpoint["args"])]
    if checkpoint.get("cfg") is not None:
        config = _get_section_values(checkpoint["cfg"], path)
        sections += [(option, config[key]) for key, option in NAME_OPTIONS.items() if config.get(key) is not None]
    for name_option, section in sections:
        values = _get_section_values(section, path)
        if not (values.get("_name") or values.get(name_option)):  # fairseq would take it from a nested section
            raise LowmtError(f"{path} does not record its {format_option(name_option)}. Save it with fairseq-train.")
        yield name_option, values.get("_name")
        yield from ((name, values.get(name)) for name in ALLOWED_VALUES)


def _get_section_values(section: object, path: str) -> dict[str, Any]:
    """Return a mapping of options. Any other value, such as an interpolation, could resolve to unchecked ones."""
    if type(section) is dict:
        return section
    if type(section) is Namespace:
        return vars(section)
    raise LowmtError(f"{path} has options that are not a mapping, so it is not a fairseq checkpoint. Copy it again.")


def _delete_array_meters(checkpoint: dict[str, Any]) -> None:
    """Delete the meters of `--eval-bleu`, whose arrays were loaded as placeholders. Each validation recreates them."""
    for meters in checkpoint.get("extra_state", {}).get("metrics", {}).values():
        meters[:] = [
            (*head, state)
            for *head, state in meters
            if not any(isinstance(value, Placeholder) for value in state.values())
        ]
