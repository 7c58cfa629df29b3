"""The entry points: translate a document's file or stream, or strings of HTML."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from lowmt.data.archives import ENCODING_FLAG, Document, open_document
from lowmt.data.sources import SourceFile
from lowmt.documents.detection import check_output_suffix
from lowmt.documents.output import check_output_path, open_output
from lowmt.documents.registry import FORMATS_BY_SUFFIX, SUFFIXES_BY_FORMAT, SUPPORTED_SUFFIXES
from lowmt.documents.templates import iterate_segments, render_template
from lowmt.documents.translator import ProgressCallback, SegmentTranslator, TranslateFunction
from lowmt.errors import LowmtError


def translate_file(
    input_path: str | os.PathLike[str],
    output_path: str | os.PathLike[str],
    translate: TranslateFunction,
    source: str,
    target: str,
    *,
    format_name: str | None = None,
    column: str | None = None,
    report_progress: ProgressCallback | None = None,
) -> None:
    """Write the document at `input_path`, translated from the language `source` to `target`, to `output_path`.

    `format_name` is a key of `SUFFIXES_BY_FORMAT`, and by default follows from the suffix.
    """
    input_path, output_path = Path(input_path), Path(output_path)
    check_output_path(output_path, [input_path])
    with open_document(SourceFile(label=str(input_path), path=input_path)) as document:
        if (format_name := format_name or FORMATS_BY_SUFFIX.get(document.suffix)) not in SUFFIXES_BY_FORMAT:
            raise LowmtError(f"{document.label} is in none of the supported formats: {', '.join(SUPPORTED_SUFFIXES)}.")
        check_output_suffix(output_path, format_name, document.suffix)
        translator = SegmentTranslator(translate, source, target, document.label, column, report_progress)
        with open_output(output_path) as output:
            output.write(translate_document(replace(document, encoding_option=ENCODING_FLAG), format_name, translator))


def translate_document(document: Document, format_name: str, translator: SegmentTranslator) -> bytes:
    return import_module(f"lowmt.documents.formats.{format_name}").translate_content(document, translator)


def translate_html_strings(strings: list[str], translate: TranslateFunction, source: str, target: str) -> list[str]:
    """Return `strings`, which are pages or fragments, translated from the language `source` to `target`."""
    from lowmt.documents.formats.html import parse_html

    templates = [parse_html(html, source, target) for html in strings]
    segments = (segment for template in templates for segment in iterate_segments(template))
    SegmentTranslator(translate, source, target, "The HTML").translate_segments(segments)
    return [*map(render_template, templates)]
