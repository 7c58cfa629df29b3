"""Versioned torch files, which are written atomically and cannot run code when loaded."""

import pickle
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from lowmt.errors import LowmtError
from lowmt.storage.atomic import write_atomically
from lowmt.storage.versioned import check_format_version

FORMAT_VERSION = 1

type Weights = dict[str, torch.Tensor]


def load_plain_values(path: Path, substitutes: Sequence[tuple[type, str]] = ()) -> dict[str, Any]:
    """Load tensors, plain values and fairseq's `Namespace`. Each class in `substitutes` replaces the named global."""
    try:
        with torch.serialization.safe_globals([Namespace, *substitutes]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError, RuntimeError, EOFError:
        raise LowmtError(f"{path} is damaged, or holds more than weights. Copy it again, or retrain it.") from None


def load_tensor_file(path: Path) -> dict[str, Any]:
    content = load_plain_values(path)
    check_format_version(path, content["format"], FORMAT_VERSION)
    return content


def save_tensor_file(path: Path, **content: Any) -> None:
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        torch.save({"format": FORMAT_VERSION, **content}, file)
