"""Excel workbooks: select the sheets to read, and join the rows of merged cells."""

import io
import logging
import warnings
from collections.abc import Iterator
from itertools import islice

import openpyxl

from lowmt.data.archives import DECOMPRESSION_ERRORS, CorruptFileError, Document, open_package
from lowmt.data.readers.headers import MAX_HEADER_ROWS, find_header
from lowmt.data.readers.table import read_table
from lowmt.data.readers.worksheet import MergedText, Worksheet
from lowmt.data.sources import Record, Records, Source
from lowmt.errors import LowmtError, suggest_name

logger = logging.getLogger(__name__)


def read_workbook(document: Document, source: Source) -> Records:
    for sheet in _select_tables(document.label, _load_sheets(document, source.sheet), source):
        yield from _join_merged_rows(read_table(document.label, sheet.iterate_rows(), source))


def read_top_rows(document: Document) -> list[list[str]]:
    """Return the first non-empty rows of each visible sheet."""
    return [cells for sheet in _load_sheets(document, None) for cells in _get_top_rows(sheet)]


def _load_sheets(document: Document, title: str | None) -> list[Worksheet]:
    """Parse the sheet named `title`, or else all visible sheets."""
    content = document.read_bytes()
    warnings.filterwarnings("ignore", module="openpyxl")  # its warnings are about styles and extensions
    try:
        open_package(document.label, content).close()
        sheets = {sheet.title: sheet for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True)}
        if title is not None:
            if title not in sheets:
                raise LowmtError(f"{document.label} has no sheet `{title}`. {suggest_name(title, sheets)}")
            return [Worksheet(document, sheets[title])]
        hidden_titles = [sheet.title for sheet in sheets.values() if sheet.sheet_state != "visible"]
        for hidden_title in hidden_titles:
            logger.warning("The hidden sheet `%s` of %s is omitted. `sheet:` selects it.", hidden_title, document.label)
        return [Worksheet(document, sheet) for sheet in sheets.values() if sheet.title not in hidden_titles]
    except (*DECOMPRESSION_ERRORS, LookupError, ValueError, SyntaxError) as error:
        raise CorruptFileError(document.label, error) from None


def _get_top_rows(sheet: Worksheet) -> list[list[str]]:
    return list(islice((cells for _, cells in sheet.iterate_rows() if any(cells)), MAX_HEADER_ROWS))


def _select_tables(file_label: str, sheets: list[Worksheet], source: Source) -> list[Worksheet]:
    """Return the `sheets` that have a column for each language. If there are several, they need the same header."""
    tables, headers = [], []
    for sheet in sheets:
        rows = _get_top_rows(sheet)
        if any(sum(map(bool, cells)) >= len(source.languages) for cells in rows):
            tables.append(sheet)
            header_index = find_header(rows, source)
            headers.append(None if header_index is None else frozenset(filter(None, rows[header_index])))
    if len(tables) > 1 and (None in headers or len(set(headers)) > 1):
        titles = ", ".join(f"`{sheet.title}`" for sheet in tables)
        raise LowmtError(
            f"{file_label} has tables with different headers on the sheets {titles}. Select one with `sheet:`."
        )
    return tables or sheets


def _join_merged_rows(records: Records) -> Records:
    """Join the records that a merged cell in a language's column spans, so that both sides have the same text."""
    for group in _group_merged_rows(records):
        sides = zip(*(texts for _, *texts in group), strict=True)
        yield group[0][0], *[" ".join(map(str, filter(None, texts))) for texts in sides]


def _group_merged_rows(records: Records) -> Iterator[list[Record]]:
    group: list[Record] = []
    last_row_number = 0
    for record in records:
        if group and record[0] > last_row_number:
            yield group
            group = []
        group.append(record)
        merged_ends = [text.last_row_number for text in record[1:] if isinstance(text, MergedText)]
        last_row_number = max([last_row_number, *merged_ends])
    if group:
        yield group
