"""`lowmt setup`: provide conda, so that a plain `snakemake` command works, or build one job environment."""

import sys
from argparse import ArgumentParser, Namespace

from lowmt.environments.conda import MIN_CONDA_VERSION, ensure_conda, find_supported_conda
from lowmt.environments.locations import get_environment_python
from lowmt.places import ROOT, get_software_directory


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = f"Install conda in lowmt's cache, unless conda {MIN_CONDA_VERSION} or later is on the PATH."
    names = sorted(path.stem for path in ROOT.glob("envs/*.yaml"))
    parser.add_argument("--environment", choices=names, help="also build this job environment, and print its prefix")


def run_command(arguments: Namespace) -> None:
    ensure_conda()
    conda = find_supported_conda() or get_software_directory("conda")
    print(f"conda is ready: {conda}. Each job environment is built when a run first needs it.", file=sys.stderr)
    if arguments.environment:
        print(get_environment_python(arguments.environment).parents[1])
