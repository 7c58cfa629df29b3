"""Locate a job environment outside a workflow run."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from lowmt.errors import LowmtError
from lowmt.places import ROOT, get_software_directory
from lowmt.storage.atomic import write_text_atomically
from lowmt.storage.digests import compute_digest


def get_environment_python(name: str) -> Path:
    """Return the interpreter of the environment envs/`name`.yaml, which is built first unless it is cached."""
    definition_digest = "".join(compute_digest(path) for path in sorted((ROOT / "envs").glob(f"{name}.*")))
    prefix_file = get_software_directory("envs") / f"{name}.{definition_digest}.prefix"
    if not prefix_file.exists() or not Path(f"{prefix_file.read_text().strip()}.env_setup_done").exists():
        write_text_atomically(prefix_file, _build_environment(name))
    return Path(prefix_file.read_text().strip(), "bin", "python")


def _build_environment(name: str) -> str:
    """Have Snakemake build the environment `name`, or find it in the cache, and return its prefix."""
    from lowmt.environments.conda import ensure_conda

    ensure_conda()
    with TemporaryDirectory() as working_directory:
        command = [sys.executable, "-m", "snakemake", f"{name}.prefix", "--snakefile", f"{ROOT}/envs/Snakefile"]
        command += ["--directory", working_directory, "--workflow-profile", f"{ROOT}/profiles/default"]
        command += ["--cores", "1", "--quiet", "rules", "progress", "host"]
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False).returncode:
            raise LowmtError(
                f"The environment `{name}` could not be built. It needs a network, and up to 10 GB of disk in "
                f"{get_software_directory()}."
            )
        return Path(working_directory, f"{name}.prefix").read_text()
