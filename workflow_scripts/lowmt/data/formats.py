"""Detect a source file's format from its suffix."""

from lowmt.config.settings import Format
from lowmt.data.archives import Document
from lowmt.data.sources import Source
from lowmt.errors import LowmtError

FORMATS_BY_SUFFIX: dict[str, Format] = {
    ".tsv": "tsv", ".tab": "tsv", ".csv": "csv", ".xlsx": "xlsx", ".xlsm": "xlsx",
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet",
    ".tmx": "xml", ".xlf": "xml", ".xliff": "xml", ".sdlxliff": "xml", ".mqxliff": "xml", ".xml": "xml",
    ".sgm": "sgml", ".sgml": "sgml", ".po": "po", ".pot": "po", ".mo": "mo",
}  # fmt: skip
UNSUPPORTED_FORMAT_HINTS = {
    ".pdf": "Convert it to text first, for example with `pdftotext`, and read it with `split: sentences`.",
    **dict.fromkeys(
        [".docx", ".doc", ".odt", ".rtf", ".epub"],
        "Save it as plain text in UTF-8, or convert it with `pandoc -t plain`, and read it with `split: sentences`.",
    ),
    **dict.fromkeys([".xls", ".ods", ".numbers"], "Save it as xlsx or CSV."),
    **dict.fromkeys([".7z", ".rar"], "Extract it first."),
    ".tar": "Name the file to read in it with `member:`, or extract it first.",
}


def detect_format(document: Document, source: Source, language: str | None) -> Format:
    if source.format:
        return source.format
    if language and document.suffix == f".{language.lower()}":  # train.po may be a language's file
        return "text"
    if hint := UNSUPPORTED_FORMAT_HINTS.get(document.suffix):
        raise LowmtError(f"{document.label} is in a format that lowmt does not read. {hint}")
    return FORMATS_BY_SUFFIX.get(document.suffix, "text")
