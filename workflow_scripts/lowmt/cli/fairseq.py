"""`lowmt fairseq`: run stock fairseq, and convert a model's text, dictionary and architecture for it."""

import os
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path

from lowmt.config.backends import DEFAULT_BACKEND
from lowmt.environments.locations import get_environment_python
from lowmt.errors import LowmtError
from lowmt.languages import split_languages
from lowmt.models.manifest import ModelManifest, load_model_manifest, suggest_model_directory
from lowmt.models.transformer.fairseq_options import build_fairseq_options, format_option
from lowmt.storage.file_names import MODEL_MANIFEST

STOCK_COMMANDS = ("preprocess", "train", "generate", "interactive", "validate")
BATCH_LINES = 10_000
# The package's parent directory comes last in `sys.path`, since it may hold libraries built for another Python.
CHILD_PROGRAM = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1)); "
    "runpy.run_module('lowmt.models.transformer.fairseq_commands', run_name='__main__', alter_sys=True)"
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Run stock fairseq on a lowmt model. See docs/fairseq.md."
    subparsers = parser.add_subparsers(dest="subcommand", required=True)
    for name, summary, function in (
        ("dictionary", "print the model's dictionary, for --srcdict", _print_dictionary),
        ("architecture", "print the model's options, for fairseq-train", _print_architecture),
        ("encode", "convert text on stdin to pieces", _encode_text),
        ("decode", "convert pieces on stdin to text", _decode_pieces),
    ):
        subparser = subparsers.add_parser(name, help=summary)
        subparser.add_argument("model", type=Path, help="a directory such as results/models/baseline/shared")
        subparser.set_defaults(function=function)
    subparsers.choices["encode"].add_argument(
        "language", help="a direction such as en-mni for source text, which gets its tag, or a language for target text"
    )
    subparsers.choices["decode"].add_argument("language", help="the target language")
    for name in STOCK_COMMANDS:
        # No argument can start with this prefix, so fairseq receives all of them, and also `--help`.
        subparser = subparsers.add_parser(name, help=f"run fairseq-{name}", prefix_chars="\0", add_help=False)
        subparser.add_argument("stock_arguments", nargs=REMAINDER)


def run_command(arguments: Namespace) -> None:
    if arguments.subcommand in STOCK_COMMANDS:
        _run_stock_command(arguments.subcommand, arguments.stock_arguments)
    else:
        arguments.function(arguments, _load_compatible_manifest(arguments.model))


def _run_stock_command(name: str, stock_arguments: list[str]) -> None:
    from lowmt.environments.gpus import list_visible_gpus

    python = get_environment_python("nmt-cuda" if "--cpu" not in stock_arguments and list_visible_gpus() else "nmt")
    interpreter = [str(python), "-I", "-W", "ignore::UserWarning"]  # hydra warns of fairseq's deprecated calls
    os.execv(python, [*interpreter, "-c", CHILD_PROGRAM, str(Path(__file__).parents[2]), name, *stock_arguments])


def _load_compatible_manifest(directory: Path) -> ModelManifest:
    if not (directory / MODEL_MANIFEST).is_file():
        raise LowmtError(f"{directory} has no {MODEL_MANIFEST}. {suggest_model_directory(directory)}")
    manifest = load_model_manifest(directory)
    incompatibilities = {
        f"the backend `{manifest.backend}`": manifest.backend != DEFAULT_BACKEND,
        "rotary `positions`": manifest.architecture.positions == "rotary",
        "an `output_bias`": manifest.architecture.output_bias,
    }
    for feature in (feature for feature in incompatibilities if incompatibilities[feature]):
        raise LowmtError(
            f"{directory} has {feature}, which fairseq cannot run. Train a new model with `positions: sinusoidal`."
        )
    return manifest


def _print_dictionary(arguments: Namespace, _: ModelManifest) -> None:
    from lowmt.tokenization.fairseq_dictionaries import format_dictionary
    from lowmt.tokenization.vocabulary import Vocabulary

    sys.stdout.buffer.write(format_dictionary(Vocabulary(arguments.model)).encode())


def _print_architecture(_: Namespace, manifest: ModelManifest) -> None:
    print(*(format_option(*option) for option in build_fairseq_options(manifest.architecture).items()))


def _encode_text(arguments: Namespace, manifest: ModelManifest) -> None:
    import polars as pl

    from lowmt.tokenization.tokenizer import Tokenizer

    tokenizer, languages = Tokenizer(arguments.model), split_languages(arguments.language)
    prompt = tokenizer.encode_prompt(languages[0], languages[-1]) if len(languages) > 1 else []
    if len(prompt) > 1 and arguments.language not in manifest.directions:  # an unknown tag is encoded as text
        raise LowmtError(
            f"{arguments.model} has no tag for {arguments.language}. Use one of {', '.join(manifest.directions)}."
        )
    for lines in _read_batches():
        sentences = tokenizer.encode(pl.Series(lines), languages[0])
        _write_lines(" ".join(tokenizer.get_pieces(prompt + token_ids)) for token_ids in sentences)


def _decode_pieces(arguments: Namespace, _: ModelManifest) -> None:
    from lowmt.tokenization.tokenizer import Tokenizer

    tokenizer = Tokenizer(arguments.model)
    for lines in _read_batches():
        _write_lines(tokenizer.decode([line.split() for line in lines], arguments.language))


def _read_batches() -> Iterator[tuple[str, ...]]:
    with open(sys.stdin.fileno(), encoding="utf-8-sig", newline="\n", closefd=False) as file:
        try:
            yield from batched((line.rstrip("\r\n") for line in file), BATCH_LINES, strict=False)
        except UnicodeDecodeError:
            raise LowmtError("The standard input is not UTF-8. Convert it, for example with iconv.") from None


def _write_lines(lines: Iterable[str]) -> None:
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
