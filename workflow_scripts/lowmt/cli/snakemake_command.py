"""Build the Snakemake command line for `lowmt run` and `lowmt fetch`."""

import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from lowmt.cli.arguments import add_directory_argument
from lowmt.config.yaml_file import read_yaml
from lowmt.errors import LowmtError, suggest_name
from lowmt.places import ROOT

DATA_SUFFIXES = {".xlsx", ".csv", ".tsv", ".txt"}
VERBOSE_OPTIONS = {"-n", "--dry-run", "--dryrun", "--verbose", "-p", "-np"}
EXECUTOR_OPTIONS = {"--profile", "--executor", "-e", "--jobs", "-j"}


def add_workflow_arguments(parser: ArgumentParser) -> None:
    """Add the config and the run directory. Unknown arguments are collected for Snakemake."""
    parser.allow_abbrev = False
    parser.add_argument("config", type=Path, metavar="CONFIG", help="your YAML config")
    add_directory_argument(parser)
    parser.set_defaults(extra_arguments=[])


def build_snakemake_command(config_path: Path, directory: str, extra_arguments: Sequence[str]) -> list[str]:
    _validate_config_file(config_path)
    options = {argument.partition("=")[0] for argument in extra_arguments}
    command = [sys.executable, "-m", "snakemake", "--configfile", str(config_path)]
    if options.isdisjoint(VERBOSE_OPTIONS):
        command += ["--quiet", "rules", "host"]
    if options.isdisjoint(EXECUTOR_OPTIONS):
        command += ["--cores", "all"]
    command += ["--directory", directory, "--snakefile", str(ROOT / "Snakefile")]
    return command + [_resolve_argument(argument, previous) for previous, argument in pairwise(["", *extra_arguments])]


def _resolve_argument(argument: str, previous_argument: str) -> str:
    """Replace `--profile slurm` by the bundled profile's path, unless the working directory has its own."""
    is_slurm_profile = argument == "--profile=slurm" or (previous_argument, argument) == ("--profile", "slurm")
    if is_slurm_profile and not Path("slurm").exists():
        return argument.replace("slurm", str(ROOT / "profiles/slurm"))
    return argument


def _validate_config_file(path: Path) -> None:
    if not path.is_file():
        sibling_names = [sibling.name for sibling in path.parent.glob("*.y*ml")]
        raise LowmtError(f"There is no config file {path}. {suggest_name(path.name, sibling_names, '')}")
    if path.suffix.lower() in DATA_SUFFIXES:
        raise LowmtError(f"{path} is text, not a config. Write one for it with: lowmt init {shlex.quote(str(path))}")
    read_yaml(path)  # Snakemake parses it before the workflow does, and reports a syntax error in less detail
