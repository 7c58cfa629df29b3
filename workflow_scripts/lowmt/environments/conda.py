"""Provide the `conda` command with which Snakemake builds and activates the job environments."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from packaging.version import InvalidVersion, Version

from lowmt.environments.conda_installation import install_conda
from lowmt.errors import LowmtError
from lowmt.places import get_software_directory
from lowmt.storage.atomic import write_atomically
from lowmt.storage.digests import hash_text
from lowmt.storage.locks import lock_file

MIN_CONDA_VERSION = Version("24.7.1")  # Snakemake's requirement
WRAPPER_MARKER = "# lowmt's wrapper for conda"
# An environment file cannot pass options to pip, so the wrapper sets them while conda builds an environment.
WRAPPER_TEMPLATE = """\
#!/bin/sh
{marker}
conda={conda}
cache={cache}
case "$*" in
"env create "*)
    # A cluster's /tmp is too small for torch's wheels, and a home quota is too small for a cached copy of them.
    TMPDIR=$(mktemp -d "$cache/build.XXXXXX") || exit
    trap 'rm -rf "$TMPDIR"' EXIT
    trap 'exit 1' HUP INT TERM
    export TMPDIR PIP_NO_CACHE_DIR=1
    # Byte-compiling all of torch takes minutes. The post-deploy script compiles the modules that jobs import.
    for argument; do
        case "$argument" in *.yaml) grep -q -- '- torch\\b' "$argument" && export PIP_COMPILE=0 ;; esac
    done
    "$conda" "$@"
    exit ;;
{extra_cases}esac
exec "$conda" "$@"
"""
# Snakemake runs these three queries at every start, and each takes half a second. Their output is constant for the
# conda that lowmt installs.
CACHED_QUERIES_CASE = """\
"info --json" | "--version" | "config --get channel_priority --json")
    output="$cache/conda/answer.$1"
    [ -s "$output" ] || { "$conda" "$@" > "$output.$$" && mv "$output.$$" "$output"; }
    exec cat "$output" ;;
"""


def ensure_conda() -> None:
    """Put a wrapper first on the PATH, for the user's conda if Snakemake supports it, or else for a cached conda."""
    prefix = get_software_directory("conda")
    if " " in str(prefix):
        raise LowmtError(f"conda cannot work in {prefix.parent}: set LOWMT_CACHE to a path without spaces.")
    if (conda := shutil.which("conda")) and Path(conda).is_relative_to(prefix) and not os.access(prefix, os.W_OK):
        return  # a read-only container image, which has the wrapper on its PATH
    user_conda = find_supported_conda()
    with lock_file(prefix.with_suffix(".lock")):
        if user_conda:
            wrapper = get_software_directory("wrappers") / hash_text(str(user_conda)) / "conda"
            _write_wrapper(wrapper, user_conda)
        else:
            wrapper = prefix / "command" / "conda"
            if not wrapper.exists():  # written last, so it also marks a complete installation
                install_conda(prefix)
            _write_wrapper(wrapper, prefix / "bin" / "conda", CACHED_QUERIES_CASE)
        _link_into_virtual_environment(wrapper)
    os.environ["PATH"] = os.pathsep.join([str(wrapper.parent), *os.get_exec_path()])


def find_supported_conda() -> Path | None:
    """Return the first conda on the PATH that is not lowmt's wrapper and has at least `MIN_CONDA_VERSION`."""
    for directory in dict.fromkeys(os.get_exec_path()):
        if (command := shutil.which("conda", path=directory)) and not _is_wrapper(Path(command)):
            version = _read_conda_version(command)
            if version and version >= MIN_CONDA_VERSION:
                return Path(command).absolute()
    return None


def _is_wrapper(command: Path) -> bool:
    if command.resolve().parts[-3:] == ("conda", "command", "conda"):
        return True
    with command.open("rb") as file:
        return WRAPPER_MARKER.encode() in file.read(100)


def _read_conda_version(command: str) -> Version | None:
    """Return the version that `command` prints, or None if it is broken."""
    try:
        output = subprocess.run([command, "--version"], capture_output=True, text=True, check=True).stdout
        return Version(output.removeprefix("conda"))
    except OSError, subprocess.CalledProcessError, InvalidVersion:
        return None


def _write_wrapper(wrapper: Path, conda: Path, extra_cases: str = "") -> None:
    script = WRAPPER_TEMPLATE.format(
        marker=WRAPPER_MARKER,
        conda=shlex.quote(str(conda)),
        cache=shlex.quote(str(get_software_directory())),
        extra_cases=extra_cases,
    )
    if not wrapper.exists() or wrapper.read_text() != script:
        with write_atomically(wrapper) as temporary_path:
            temporary_path.write_text(script)
            temporary_path.chmod(0o755)


def _link_into_virtual_environment(wrapper: Path) -> None:
    """Link `wrapper` into the virtual environment's bin/, where a plain `snakemake` command finds it."""
    link = Path(sys.prefix, "bin", "conda")
    is_replaceable = link.is_symlink() or not link.exists()
    is_writable = sys.prefix != sys.base_prefix and os.access(link.parent, os.W_OK)
    if is_writable and is_replaceable and link.resolve() != wrapper.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(wrapper)
