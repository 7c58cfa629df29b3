"""Expand a source's path or glob to the files that it matches."""

import glob
import re
from os.path import expanduser  # unlike Path.expanduser, it leaves `~data` unchanged
from pathlib import Path

from lowmt.errors import LowmtError, suggest_name

WILDCARD_PATTERN = r"(\*\*/|\*|\?|\[[^\]]+\])"
EXCEL_LOCK_PREFIX = "~$"
MISSING_FILE_HINT = (
    "Relative paths start at the config file's directory. Put the file there, or give a URL or `mtdata:ID`. "
    "In an example config, the comment above the path says where to get the file."
)

type Captures = tuple[str, ...]
"""The text that each wildcard matched. Files of two languages with equal captures form one source."""


def expand_pattern(config_key: str, pattern: str, base_directory: Path) -> dict[Captures, str]:
    """Return the file names that `pattern` matches in `base_directory`, or raise `LowmtError` if there are none."""
    expanded = str(Path(expanduser(pattern)))
    path = base_directory / expanded
    if path.is_file():
        return {(): pattern}
    if path.is_dir():
        raise LowmtError(
            f"{config_key}: {pattern} is a directory. Name its files with a glob, such as `{pattern}/*.tsv`."
        )
    names = [
        name
        for name in sorted(glob.glob(expanded, root_dir=base_directory, recursive=True))  # noqa: PTH207
        if (base_directory / name).is_file() and not Path(name).name.startswith(EXCEL_LOCK_PREFIX)
    ]
    if not names:
        siblings = [sibling.name for sibling in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggest_name(path.name, siblings, fallback=MISSING_FILE_HINT)
        raise LowmtError(f"{config_key}: there is no file {path}. {hint}")
    parts = re.split(WILDCARD_PATTERN, expanded)
    regex = "".join("(.*)" if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return {match.groups() if (match := re.fullmatch(regex, name)) else (name,): name for name in names}
