"""Read the options and tensor shapes of a fairseq checkpoint without torch, which the planner lacks."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

from lowmt.errors import LowmtError
from lowmt.models.transformer.fairseq_options import STACKS

# fairseq's training statistics hold these. Each is loaded as a `Placeholder`, and its module is never imported.
STATISTICS_GLOBALS = (
    *(f"numpy.{core}.multiarray.{name}" for core in ("core", "_core") for name in ("_reconstruct", "scalar")),
    *("numpy.dtype", "numpy.ndarray"),
    *(f"fairseq.meters.{name}Meter" for name in ("Average", "Stopwatch", "Time")),
)
TORCH_MODULES = {"torch", "torch._utils", "_codecs"}  # `weights_only` decides on their members, in the import job
LEGACY_SIGNATURE = pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2)  # torch's magic number before its zip format


class Placeholder:
    """Replaces an object that the import does not need. It discards its arguments and its state."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


STATISTICS_SUBSTITUTES = [(Placeholder, name) for name in STATISTICS_GLOBALS]  # for `weights_only`


class CheckpointHeader(NamedTuple):
    options: dict[str, Any]  # of the model and the task, by the names of fairseq's flags, without those that are `None`
    shapes: dict[str, tuple[int, ...]]  # by parameter name


class _NamespacePlaceholder:
    """Replaces `argparse.Namespace`."""


class _HeaderUnpickler(pickle.Unpickler):
    """Imports nothing, and loads each tensor as its shape."""

    def find_class(self, module: str, name: str) -> Any:
        match full_name := f"{module}.{name}":
            case "argparse.Namespace":
                return _NamespacePlaceholder
            case "collections.OrderedDict":
                return OrderedDict
            case "torch._utils._rebuild_tensor_v2":
                return lambda storage, offset, shape, *_: shape
            case _ if module in TORCH_MODULES or full_name in STATISTICS_GLOBALS:
                return Placeholder
        raise LowmtError(f"refers to {full_name!r}, so loading it could run code. Save it with only `args` and `model`")

    def persistent_load(self, storage_id: object) -> None:
        return None


def read_checkpoint_header(path: Path, label: str) -> CheckpointHeader:
    """Raise `LowmtError`, which starts with `label`, unless `path` is a checkpoint of tensors and plain values."""
    try:
        content = _load_pickle(path)
        return CheckpointHeader(_get_options(content), {name: tuple(shape) for name, shape in content["model"].items()})
    except LowmtError as error:
        raise LowmtError(f"{label} {error}.") from None
    except OSError as error:
        raise LowmtError(f"{label} cannot be read: {error.strerror}.") from None
    except Exception:  # unpickling malformed data can raise any exception
        raise LowmtError(f"{label} is truncated, or is not a fairseq checkpoint. Copy it again.") from None


def _load_pickle(path: Path) -> Any:
    with path.open("rb") as file:
        if file.read(len(LEGACY_SIGNATURE)) == LEGACY_SIGNATURE:
            raise LowmtError(
                "has the format of torch 1.5 or older, which cannot be loaded without running code. If you trust it, "
                "convert it with `torch.save(torch.load(path, weights_only=False), new_path)`"
            )
        with zipfile.ZipFile(file) as archive:
            (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
            with archive.open(name) as member:
                return _HeaderUnpickler(member).load()


def _get_options(content: dict[str, Any]) -> dict[str, Any]:
    """Return the options in `args`, up to fairseq 0.10, or in `cfg`, whose sections hydra nests by stack."""
    sections = {"arch": content["args"]} if content.get("args") else None
    sections = sections or {"arch": content["cfg"]["model"], "task": content["cfg"]["task"]}
    options: dict[str, Any] = {}
    for name_option, section in sections.items():
        values = dict(section if isinstance(section, dict) else vars(section))
        values |= {f"{stack}_{key}": value for stack in STACKS for key, value in (values.get(stack) or {}).items()}
        values[name_option] = values.get(name_option) or values.get("_name")
        options |= {key: value for key, value in values.items() if value is not None}
    return options
