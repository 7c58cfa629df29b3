"""CSV files: the translations are appended to the rows, whose other bytes stay as they are."""

import re
from itertools import islice

from lowmt.data.archives import Document
from lowmt.data.readers.delimited import SAMPLE_LINES, detect_separator, has_split_text, parse_rows
from lowmt.documents.formats.table_columns import describe_source, plan_cells
from lowmt.documents.text_files import read_text_file
from lowmt.documents.translator import SegmentTranslator
from lowmt.errors import LowmtError

# A spreadsheet evaluates such a cell, unless an apostrophe precedes it. A signed number is harmless.
FORMULA_PATTERN = re.compile(r"\s*(?:[=@]|[-+](?![\d.,]*%?\s*$))")


def translate_content(document: Document, translator: SegmentTranslator, default_separator: str = ",") -> bytes:
    file = read_text_file(document)
    lines = file.text.split("\n")
    declaration = re.fullmatch(r'"?sep=(.)"?', lines[0])  # Excel's convention
    preamble, lines = ([lines[0]], lines[1:]) if declaration else ([], lines)
    sample = lines[:SAMPLE_LINES]
    source = describe_source(translator)
    separator = declaration[1] if declaration else detect_separator(document.label, sample, source, default_separator)
    rows = [cells for _, cells in parse_rows(document.label, lines, separator, sample)]
    remaining_lines = iter(lines)
    records = ["\n".join(islice(remaining_lines, 1 + sum(cell.count("\n") for cell in cells))) for cells in rows]
    table = {
        index: texts
        for index, cells in enumerate(rows)
        if (texts := {column: cell for column, cell in enumerate(cells) if cell.strip()})
    }
    width = max((max(texts) + 1 for texts in table.values()), default=0)
    if separator != "\t":
        _check_row_widths(document.label, rows, separator)
    tasks = plan_cells(table, width, translator)
    body_tasks = [task for task in tasks if task.header is None]
    sources = [rows[task.row_index][task.source_column] for task in body_tasks]
    translations = dict(zip(body_tasks, translator.translate_texts(sources), strict=True))
    new_cells = {task.row_index: (task.target_column, task.header or translations[task]) for task in tasks}
    has_new_column = any(task.target_column == width for task in tasks)
    for index, cells in enumerate(rows):
        if index in new_cells:
            records[index] = _set_cell(records[index], cells, *new_cells[index], separator)
        elif has_new_column and len(cells) == width and records[index].strip(" "):
            records[index] += separator
    return file.encode("\n".join([*preamble, *records]))


def _check_row_widths(file_label: str, rows: list[list[str]], separator: str) -> None:
    """Raise an error for a row that is wider than the first rows, because a cell was split at an unquoted separator."""
    filled_rows = (cells for cells in rows if any(cells))
    first_width = next((len(cells) for cells in filled_rows if len(cells) > 1 and not has_split_text(cells)), 1)
    for row_number, cells in enumerate(rows, 1):
        if any(cells[first_width:]) and has_split_text(cells) and (first_width > 1 or row_number > 1):
            raise LowmtError(
                f"{file_label}, row {row_number:,}, has {len(cells)} cells, not {first_width}. Put each cell that "
                f"contains `{separator}` in quotation marks, or save the table as xlsx. For plain lines, add "
                "`--format text`."
            )


def _set_cell(record: str, cells: list[str], column: int, text: str, separator: str) -> str:
    """Return `record`, the text of a row with `cells`, with `text` in its blank or missing `column`."""
    field = _quote_cell(f"'{text}" if FORMULA_PATTERN.match(text) else text, separator)
    if column >= len(cells):
        return record + separator * (column + 1 - len(cells)) + field
    fields = record.split(separator)
    if len(fields) != len(cells):  # a quoted cell has a separator in it
        fields = [_quote_cell(cell, separator) for cell in cells]
    return separator.join([*fields[:column], field, *fields[column + 1 :]])


def _quote_cell(text: str, separator: str) -> str:
    # A spreadsheet may split at any of the usual separators, and would evaluate a formula that follows one.
    special_pattern = r'^"|[\t\r\n]' if separator == "\t" else rf'[",;\t\r\n{re.escape(separator)}]'
    return '"{}"'.format(text.replace('"', '""')) if re.search(special_pattern, text) else text
