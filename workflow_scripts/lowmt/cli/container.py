"""`lowmt container`: write a Dockerfile and its build context."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lowmt.environments.build_context import write_build_context


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Write a Dockerfile and its build context, for an image with lowmt and its job environments."
    parser.add_argument("output_directory", type=Path, metavar="DIR", help="a new or empty directory")


def run_command(arguments: Namespace) -> None:
    write_build_context(arguments.output_directory)
    print(f"Build the image with: docker build --tag lowmt {shlex.quote(str(arguments.output_directory))}")
