"""The locations of the workflow's files and of the per-user cache."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
# The directory of the Snakefile. A wheel carries it inside the package.
ROOT = _PACKAGE / "workflow_files" if (_PACKAGE / "workflow_files").is_dir() else _PACKAGE.parents[1]
WORKFLOW_FILE_PATTERNS = ["Snakefile", "config", "envs", "profiles", "rules", "workflow_scripts/*.py"]  # in ROOT


def get_cache_directory(name: str = "") -> Path:
    """Return the subdirectory `name` of the per-user cache, which `LOWMT_CACHE` or `XDG_CACHE_HOME` relocates."""
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("LOWMT_CACHE") or cache_home / "lowmt").expanduser().absolute() / name


def get_software_directory(name: str = "") -> Path:
    """Return the subdirectory `name` of the directory of conda and the job environments.

    That is the cache, unless `LOWMT_SOFTWARE` names another, as it does in a container image.
    """
    return Path(os.environ.get("LOWMT_SOFTWARE") or get_cache_directory()).expanduser().absolute() / name
