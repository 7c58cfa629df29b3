"""Match the files of `lowmt translate` to formats: by suffix, and where there is none, by content for a message."""

import re
from pathlib import Path

from lowmt.data.archives import DECOMPRESSORS, Document
from lowmt.data.formats import FORMATS_BY_SUFFIX as CORPUS_FORMATS_BY_SUFFIX
from lowmt.data.formats import UNSUPPORTED_FORMAT_HINTS
from lowmt.documents.registry import BINARY_FORMATS, FORMATS_BY_SUFFIX, SUFFIXES_BY_FORMAT
from lowmt.errors import LowmtError

SNIFFED_BYTES = 4096
SIGNATURES = {
    "xlsx": rb"PK\x03\x04.*xl/",
    "docx": rb"PK\x03\x04.*word/",
    "xlsx` or `--format docx": rb"PK\x03\x04",
    "vtt": rb"WEBVTT\s",
    "srt": rb"\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->",
    "xliff": rb"(<[?!][^>]*>\s*)*<xliff\b",
    "html": rb"(<\?xml[^>]*>\s*)?(?i:<!doctype html|<html[\s>])",
    "usfm": rb"\\id \w{3}\b",
    "po": rb'(#[^\n]*\n\s*)*+msg(id|ctxt) "',
}
CSV_HEADER_PATTERN = re.compile(r'"?\w[\w ()-]{0,40}"?(?:[,;]"?\w[\w ()-]{0,40}"?)+\r?\n')
CONVERSION_HINTS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pdf", ".epub"], "Save it as DOCX, or convert it to HTML or plain text."),
    **dict.fromkeys([".pptx", ".ppt", ".odp"], "Save its text as DOCX or plain text."),
}
CORPUS_HINT = "Add it to your config under `data.sets`, or save its sentences as a .txt file, one on each line."


def detect_format(document: Document, source_language: str) -> str:
    """Return the format that the suffix names, or `text`. Raise an error for what is evidently not plain text."""
    suffix = document.suffix
    if suffix == f".{source_language.lower()}":  # train.po may be a language's file
        return "text"
    if suffix in FORMATS_BY_SUFFIX:
        return FORMATS_BY_SUFFIX[suffix]
    hint = CONVERSION_HINTS.get(suffix) or UNSUPPORTED_FORMAT_HINTS.get(suffix)
    if not hint and suffix != ".txt" and (format_name := _sniff_format(document, source_language)):
        raise LowmtError(
            f"{document.label} looks like a document, and has no suffix that names its format. Add "
            f"`--format {format_name}`, or `--format text` if it is plain text."
        )
    if hint or suffix in CORPUS_FORMATS_BY_SUFFIX:
        raise LowmtError(f"{document.label} is in a format that lowmt does not translate. {hint or CORPUS_HINT}")
    return "text"


def check_output_suffix(output_path: Path, format_name: str, input_suffix: str = "") -> None:
    """Raise an error if the suffix of `output_path` promises a conversion from `format_name` to another format."""
    suffix, valid_suffixes = output_path.suffix.lower(), SUFFIXES_BY_FORMAT[format_name]
    other_suffixes = {*DECOMPRESSORS, ".zip", *CONVERSION_HINTS}
    other_suffixes.update(
        key for key, name in FORMATS_BY_SUFFIX.items() if format_name != "text" or name in BINARY_FORMATS
    )
    if format_name in BINARY_FORMATS:
        other_suffixes.update(CORPUS_FORMATS_BY_SUFFIX, UNSUPPORTED_FORMAT_HINTS)
        if input_suffix in valid_suffixes:  # Excel does not open an .xlsm file that is named .xlsx
            valid_suffixes = (input_suffix,)
    if suffix in other_suffixes and suffix not in {*valid_suffixes, input_suffix}:
        raise LowmtError(
            f"{output_path} would be {format_name}, like the input: lowmt converts no formats. Give it the suffix "
            f"{valid_suffixes[0]}."
        )


def _sniff_format(document: Document, source_language: str) -> str | None:
    head = document.stream.peek(SNIFFED_BYTES)[:SNIFFED_BYTES]  # type: ignore[attr-defined]
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if name := next((name for name, pattern in SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None):
        return name
    if header := CSV_HEADER_PATTERN.match(head.decode(errors="replace")):
        from lowmt.data.readers.labels import find_best_labels

        if find_best_labels([label.strip('"\r\n') for label in re.split("[,;]", header[0])], source_language):
            return "csv"
    return None
