"""`lowmt translate`: translate a document into the same format, or stream plain text line by line."""

import io
import json
import logging
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from functools import partial
from itertools import batched, chain
from pathlib import Path
from typing import BinaryIO, cast

from lowmt.cli.arguments import add_encoding_argument, add_translator_arguments
from lowmt.cli.review_summary import format_review_summary
from lowmt.data.archives import ENCODING_FLAG, Document, open_document
from lowmt.data.readers.lines import read_blocks
from lowmt.data.sources import SourceFile
from lowmt.documents.batches import iterate_growing_batches
from lowmt.documents.detection import check_output_suffix, detect_format
from lowmt.documents.output import check_output_path, open_output
from lowmt.documents.registry import BINARY_FORMATS, FORMATS_BY_SUFFIX, SUFFIXES_BY_FORMAT, TABLE_FORMATS
from lowmt.errors import LowmtError
from lowmt.export.review import DoubtfulLines
from lowmt.export.translator import Translator
from lowmt.logs import logger
from lowmt.progress import ProgressReporter

type TranslateLines = Callable[[Sequence[str]], list[str]]

PROGRESS_INTERVAL_SECONDS = 3.0


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Translate a document into the same format, or plain text line by line. The output is UTF-8."
    parser.add_argument("export", type=Path, metavar="EXPORT_DIR", help="such as results/export/en-mni")
    parser.add_argument("file", nargs="?", type=_parse_path, metavar="FILE", help="default: standard input")
    parser.add_argument("-o", "--output", type=_parse_path, help="default: standard output")
    parser.add_argument(
        "--format", type=_parse_format, choices=SUFFIXES_BY_FORMAT, help="default: by the suffix of FILE, or text"
    )
    parser.add_argument(
        "--column", help="of a table, by header, number or letter (default: the one named for the source language)"
    )
    parser.add_argument(
        "--json", action="store_true", help="write one object for each line, with a confidence and warnings"
    )
    add_translator_arguments(parser)
    add_encoding_argument(parser)


def run_command(arguments: Namespace) -> None:
    if arguments.output:
        inputs = [arguments.file or sys.stdin.fileno(), *arguments.memory, *arguments.glossary]
        check_output_path(arguments.output, inputs)
    with (
        _open_input(arguments.file) as opened_document,
        Translator(
            arguments.export, arguments.threads, arguments.device, arguments.memory, arguments.glossary
        ) as translator,
    ):
        document = replace(opened_document, encoding=arguments.encoding, encoding_option=ENCODING_FLAG)
        format_name = arguments.format or detect_format(document, translator.source)
        _check_arguments(arguments, format_name, document)
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
        doubtful_lines = DoubtfulLines()
        translate = partial(_translate_and_review, translator, doubtful_lines)
        with open_output(arguments.output) as output:
            if format_name == "text":
                _translate_lines(document, translator, translate, arguments, output)
            else:
                output.write(_translate_document(document, format_name, translator, translate, arguments.column))
        if doubtful_lines.doubtful_count:
            logger.warning("%s", format_review_summary(doubtful_lines, is_document=format_name != "text"))


def _translate_and_review(translator: Translator, doubtful_lines: DoubtfulLines, lines: Sequence[str]) -> list[str]:
    results = translator.translate_with_available_details(lines)
    doubtful_lines.add_results(lines, results)
    return [result.translation for result in results]


def _parse_path(text: str) -> Path | None:
    return None if text == "-" else Path(text)


def _parse_format(name: str) -> str:
    """Accept a suffix, such as `md`, for its format."""
    return FORMATS_BY_SUFFIX.get(f".{name.lower().removeprefix('.')}", name.lower())


def _check_arguments(arguments: Namespace, format_name: str, document: Document) -> None:
    file_label = document.label
    if arguments.json and format_name != "text":
        raise LowmtError(f"`--json` is for plain text, and {file_label} is {format_name}. Remove it.")
    if arguments.column and format_name not in TABLE_FORMATS:
        raise LowmtError(
            f"`--column` is for tables, and {file_label} is read as {format_name}. Remove it, or add `--format csv`, "
            "`--format tsv` or `--format xlsx`."
        )
    if arguments.output:
        check_output_suffix(arguments.output, format_name, document.suffix)
    elif format_name in BINARY_FORMATS and sys.stdout.isatty():
        raise LowmtError(f"A terminal cannot show {format_name}. Name the output, as in `-o translated.{format_name}`.")


def _open_input(path: Path | None) -> AbstractContextManager[Document]:
    if path:
        return open_document(SourceFile(label=str(path), path=path))
    return nullcontext(Document("The input", "", cast(io.BufferedIOBase, sys.stdin.buffer)))


def _translate_document(
    document: Document, format_name: str, translator: Translator, translate: TranslateLines, column: str | None
) -> bytes:
    from lowmt.documents.translation import translate_document
    from lowmt.documents.translator import SegmentTranslator

    progress = ProgressReporter("segments")

    def report_progress(count: int, total: int) -> None:
        if not total:
            logger.warning("%s has no text that lacks a translation.", document.label)
        progress.total = total
        _report_progress(progress, count)

    languages = translator.source, translator.target
    return translate_document(
        document,
        format_name,
        SegmentTranslator(translate, *languages, document.label, column, report_progress),
    )


def _translate_lines(
    document: Document, translator: Translator, translate: TranslateLines, arguments: Namespace, output: BinaryIO
) -> None:
    blocks: Iterator[Sequence[str]] = read_blocks(document)
    is_file = arguments.file.is_file() if arguments.file else sys.stdin.seekable()
    if is_file:  # reading ahead cannot block, and a block alone is too small for efficient batches
        blocks = batched(chain.from_iterable(blocks), translator.batch_lines, strict=False)
    # Apertium's tagger depends on earlier lines, so a file goes through it in the batches that a run uses.
    batches = (
        blocks if translator.uses_apertium and is_file else iterate_growing_batches(blocks, translator.batch_lines)
    )
    progress, line_count = ProgressReporter("lines"), 0
    for lines in batches:
        results: Iterable[str]
        if arguments.json:
            details = translator.translate_with_details(lines)
            results = (json.dumps(asdict(result), ensure_ascii=False) for result in details)
        else:
            results = translate(lines)
        output.write("".join(f"{result}\n" for result in results).encode())
        output.flush()
        line_count += len(lines)
        if arguments.output:  # on standard output, the lines are the progress
            _report_progress(progress, line_count)


def _report_progress(progress: ProgressReporter, count: int) -> None:
    if count:
        progress.report(count, force=time.monotonic() - progress.last_report_time >= PROGRESS_INTERVAL_SECONDS)
