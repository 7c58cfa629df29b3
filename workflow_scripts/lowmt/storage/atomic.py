"""Atomic file writes: a file is either complete or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

TOKEN_BYTES = 6
PARTIAL_SUFFIX = ".partial"


def sync_file(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which is synced and renamed to `path` if the block succeeds.

    Each writer has its own temporary path, so of several concurrent ones, the last to finish wins.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"{path.name}.{token_hex(TOKEN_BYTES)}{PARTIAL_SUFFIX}")
    try:
        yield temporary_path
        sync_file(temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text_atomically(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def delete_partial_files(directory: Path) -> None:
    """Delete the temporary files that killed writers left in `directory`. The caller must hold its lock."""
    for temporary_path in directory.glob(f"*{PARTIAL_SUFFIX}"):
        temporary_path.unlink()
