"""The entry point of the `lowmt` command, which dispatches to one subcommand's module."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

import lowmt
from lowmt.errors import LowmtError

# Each module defines `add_arguments(parser)` and `run_command(arguments)`. Only the requested one is imported.
COMMANDS = {
    "init": ("lowmt.cli.init.command", "write a config for your files"),
    "datasets": ("lowmt.cli.datasets", "list the ids of public datasets for a language pair"),
    "run": ("lowmt.cli.run", "run the workflow"),
    "translate": ("lowmt.cli.translate", "translate text with an exported system"),
    "serve": ("lowmt.cli.serve", "serve exported systems over HTTP, with a web page"),
    "fairseq": ("lowmt.cli.fairseq", "run stock fairseq on a model"),
    "fetch": ("lowmt.cli.fetch", "download everything that a run needs"),
    "clean": ("lowmt.cli.clean", "show disk usage, and delete cache entries that no result needs"),
    "container": ("lowmt.cli.container", "write a Dockerfile for lowmt and its job environments"),
    "setup": ("lowmt.cli.setup", "install conda, unless a supported version is on the PATH"),
}
INTERRUPTED_EXIT_CODE = 130


def main() -> None:
    # Jobs find programs on the PATH, which lacks this Python's bin/ unless its virtual environment is activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.prefix, "bin")), *os.get_exec_path()])
    try:
        arguments = parse_arguments(sys.argv[1:])
        arguments.run_command(arguments)
    except LowmtError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:  # as with `| head`. Without this, Python raises it again when it flushes stdout at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_EXIT_CODE)


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    """Parse `argv`. A command whose parser has a default for `extra_arguments` receives the unknown ones there."""
    parser = argparse.ArgumentParser(prog="lowmt", description="Turn a little text into a translation system.")
    parser.add_argument("--version", action="version", version=f"lowmt {lowmt.__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    requested_name = next((argument for argument in argv if not argument.startswith("-")), None)
    for name, (module_name, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary)
        if name == requested_name:
            module = import_module(module_name)
            module.add_arguments(subparser)
            subparser.set_defaults(run_command=module.run_command)
    arguments, unknown_arguments = parser.parse_known_args(argv)
    if "extra_arguments" in arguments:
        arguments.extra_arguments = unknown_arguments
    elif unknown_arguments:
        parser.error(f"unrecognized arguments: {' '.join(unknown_arguments)}")
    return arguments
