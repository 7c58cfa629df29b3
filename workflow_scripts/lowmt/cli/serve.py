"""`lowmt serve`: serve exports over HTTP, with LibreTranslate's API and one web page."""

import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from lowmt.cli.arguments import add_translator_arguments
from lowmt.data.language_detection import read_labeled_languages
from lowmt.data.readers.labels import find_best_labels
from lowmt.data.sources import SourceFile
from lowmt.errors import LowmtError
from lowmt.export.manifest import load_export_manifest
from lowmt.languages import split_languages
from lowmt.server.access import API_KEY_VARIABLE, AccessPolicy
from lowmt.server.application import run_server
from lowmt.server.corrections import CorrectionFile
from lowmt.server.directions import DirectionRegistry, ServedExport
from lowmt.server.listener import format_listener_url, open_listener
from lowmt.storage.file_names import EXPORT_MANIFEST

MAX_PORT = 65535


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Serve exports over HTTP, with LibreTranslate's API and one web page."
    parser.add_argument("exports", nargs="+", type=Path, metavar="EXPORT_DIR", help="such as results/export/*")
    parser.add_argument(
        "--host", default="127.0.0.1", help=f"default: %(default)s. Beyond loopback, set the key ${API_KEY_VARIABLE}"
    )
    parser.add_argument("--port", type=_parse_port, default=5000, help="default: %(default)s. 0 selects a free one")
    parser.add_argument(
        "--corrections",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where corrections.<direction>.tsv is kept (default: the current directory)",
    )
    add_translator_arguments(parser)


def run_command(arguments: Namespace) -> None:
    policy = AccessPolicy(arguments.host, os.environ.get(API_KEY_VARIABLE, "").strip() or None)
    with open_listener(policy, arguments.port) as listener:
        exports = _resolve_exports(arguments)
        thread_count = arguments.threads or os.process_cpu_count() or 1
        with closing(DirectionRegistry(exports, thread_count, arguments.device)) as registry:
            # Uvicorn raises the signal again after its shutdown, and by default that would not close `registry`.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            for export in exports:
                print(f"{export.manifest.direction}: corrections are saved to {export.correction_file.path}")
            print(f"Serving at {format_listener_url(listener)} (press Ctrl+C to stop)", flush=True)
            run_server(registry, policy, listener)


def _parse_port(text: str) -> int:
    if not text.isdecimal() or int(text) > MAX_PORT:
        raise ArgumentTypeError(f"`{text}` is not a port from 0 to {MAX_PORT}.")
    return int(text)


def _resolve_exports(arguments: Namespace) -> list[ServedExport]:
    manifests = [load_export_manifest(directory) for directory in arguments.exports]
    directions = [manifest.direction for manifest in manifests]
    for index, direction in enumerate(directions):
        if (first_index := directions.index(direction)) < index:
            first, second = arguments.exports[first_index], arguments.exports[index]
            raise LowmtError(f"{first} and {second} both translate {direction}. Serve only one of them.")
    memory_paths = _assign_files("--memory", arguments.memory, directions)
    glossary_paths = _assign_files("--glossary", arguments.glossary, directions)
    exports = [
        ServedExport(
            directory,
            manifest,
            CorrectionFile(arguments.corrections, direction),
            memory_paths[direction],
            glossary_paths[direction],
        )
        for directory, manifest, direction in zip(arguments.exports, manifests, directions, strict=True)
    ]
    input_paths = [path for export in exports for path in (*export.memory_paths, *export.glossary_paths)]
    for export in exports:
        _check_corrections_path(export.correction_file.path, input_paths)
    return exports


def _assign_files(flag: str, values: Sequence[str], directions: Sequence[str]) -> dict[str, list[Path]]:
    """Return the files of each direction. A value is `DIRECTION=FILE`, or a file that names its languages."""
    paths: dict[str, list[Path]] = {direction: [] for direction in directions}
    for value in values:
        prefix, _, file_name = value.partition("=")
        if prefix in directions and file_name:
            paths[prefix].append(Path(file_name))
            continue
        for direction in directions if len(directions) == 1 else _match_directions(flag, value, directions):
            paths[direction].append(Path(value))
    return paths


def _match_directions(flag: str, file_name: str, directions: Sequence[str]) -> list[str]:
    """Return those of `directions` whose two languages the file's header or tags name."""
    labels = read_labeled_languages(SourceFile(label=file_name, path=Path(file_name))) or []
    matches = [
        direction
        for direction in directions
        if all(find_best_labels(labels, language) for language in split_languages(direction))
    ]
    if not matches:
        raise LowmtError(
            f"{flag}: {file_name} does not name the two languages of any of {', '.join(directions)}. "
            f"Give its direction, as in `{flag} {directions[0]}={file_name}`."
        )
    return matches


def _check_corrections_path(path: Path, input_paths: Sequence[Path]) -> None:
    """Raise `LowmtError` unless `path` can be written, and is neither in an export nor one of `input_paths`."""
    remedy, parents = "Choose another directory with `--corrections DIR`.", path.resolve().parents
    if export := next((parent for parent in parents if (parent / EXPORT_MANIFEST).exists()), None):
        raise LowmtError(f"{path} would be inside the export {export}, which a later run replaces. {remedy}")
    if path.exists() and any(other.exists() and path.samefile(other) for other in input_paths):
        raise LowmtError(
            f"{path} receives the saved corrections, and is loaded without a flag. Do not also pass it as `--memory` "
            "or `--glossary`, whose files are never written."
        )
    existing_path = next(candidate for candidate in (path, *parents) if candidate.exists())
    if not os.access(existing_path, os.W_OK) or existing_path.is_dir() == (existing_path == path):
        raise LowmtError(f"{path} cannot be written. {remedy}")
