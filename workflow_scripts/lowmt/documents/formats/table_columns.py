"""Find the cells of a table that need a translation, and the column that receives it."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from openpyxl.utils import column_index_from_string

from lowmt.data.readers.headers import MAX_HEADER_ROWS, find_header
from lowmt.data.readers.labels import (
    SOURCE_WORDS,
    TARGET_WORDS,
    find_best_labels,
    is_generic_header,
    is_metadata_header,
    is_other_language,
    split_folded_words,
    split_words,
)
from lowmt.data.sources import Source, SourceFile
from lowmt.documents.translator import SegmentTranslator
from lowmt.errors import LowmtError
from lowmt.logs import logger

MAX_LABEL_WORDS = 2  # of a header that only its length distinguishes from the texts below it

type Table = Mapping[int, Mapping[int, str]]
"""The texts of the non-blank cells, by row index and column index, in the order of the rows."""


class CellTask(NamedTuple):
    row_index: int
    source_column: int
    target_column: int
    header: str | None = None  # what to write instead of a translation


class MissingColumnError(LowmtError):
    pass


def describe_source(translator: SegmentTranslator) -> Source:
    """Return the table as the corpus readers' functions expect it."""
    files = [SourceFile(label=translator.label)]
    return Source(config_key="", languages=[translator.source, translator.target], files=files)


def plan_cells(table: Table, new_column: int, translator: SegmentTranslator) -> list[CellTask]:
    """Return the cells to write: the blank ones of the target language's column, or else all of `new_column`."""
    if not table:
        return []
    top_rows = {index: _list_cells(cells) for index, cells in islice(table.items(), MAX_HEADER_ROWS)}
    header_index, source_column = _find_source_column(table, top_rows, translator)
    header = [] if header_index is None else top_rows[header_index]
    target_columns = find_best_labels(header, translator.target) or _find_generic_columns(header, TARGET_WORDS)
    target_column = next((column for column in target_columns if column != source_column), new_column)
    return [*_iterate_tasks(table, header_index, source_column, target_column, translator.target)]


def _iterate_tasks(
    table: Table, header_index: int | None, source_column: int, target_column: int, new_header: str
) -> Iterator[CellTask]:
    header = {} if header_index is None else table[header_index]
    labels, source_label, target_label = {*header.values()}, header.get(source_column), header.get(target_column)
    for row_index, cells in table.items():
        # A header may be repeated, with its columns in another order, where two tables were concatenated.
        if row_index == header_index or (len(cells) == len(labels) > 1 and {*cells.values()} == labels):
            if row_index != header_index:
                columns = {label: column for column, label in cells.items()}
                source_column = columns.get(source_label or "", source_column)
                target_column = columns.get(target_label or "", target_column)
            if target_label is None:
                yield CellTask(row_index, source_column, target_column, new_header)
        elif row_index >= (header_index or 0) and source_column in cells and target_column not in cells:
            yield CellTask(row_index, source_column, target_column)


def _list_cells(cells: Mapping[int, str]) -> list[str]:
    return [cells.get(column, "") for column in range(max(cells) + 1)]


def _find_source_column(
    table: Table, top_rows: dict[int, list[str]], translator: SegmentTranslator
) -> tuple[int | None, int]:
    """Return the index of the header row, if there is one, and that of the column to translate."""
    position = find_header([*top_rows.values()], describe_source(translator))
    header_index = None if position is None else [*top_rows][position]
    filled_columns = {column for cells in table.values() for column in cells}
    if name := translator.column:
        for row_index, cells in top_rows.items() if not name.isdecimal() else ():
            columns = [column for column, label in enumerate(cells) if split_words(label) == split_words(name)]
            if len(columns) == 1:
                return row_index, columns[0]
        if (column := _parse_column_reference(name)) in filled_columns:
            if header_index is None:
                header_index = _infer_header_index(top_rows, column, translator.label)
            return header_index, column
        problem = f"has no single column `{name}`"
    else:
        header = [] if header_index is None else top_rows[header_index]
        columns = find_best_labels(header, translator.source) or _find_generic_columns(header, SOURCE_WORDS)
        if (
            not columns
            and len(filled_columns) == 1
            and not (header and is_other_language(header[-1], translator.source))
        ):
            columns = [*filled_columns]
        if len(columns) == 1:
            return header_index, columns[0]
        problem = f"has {'several columns' if columns else 'no column'} named for the language `{translator.source}`"
    labels = max(top_rows.values(), key=len) if header_index is None else top_rows[header_index]
    listing = ", ".join(f"{number} `{label[:40]}`" for number, label in enumerate(labels, 1) if label)
    raise MissingColumnError(
        f"{translator.label} {problem}. Its columns are: {listing}. Select one by its header or number with `--column`."
    )


def _infer_header_index(top_rows: dict[int, list[str]], source_column: int, file_label: str) -> int | None:
    """Return the index of a header that names no language, or warn that the first row is read as data."""
    row_index = next((index for index, cells in top_rows.items() if sum(map(bool, cells)) > 1), min(top_rows))
    labels, body = top_rows[row_index], [cells for index, cells in top_rows.items() if index > row_index]
    # A cell without letters, other than `#`, is data.
    if all(_has_letters(label) or label.strip() in {"", "#"} for label in labels):
        for column, label in enumerate(labels):
            texts = [cells[column] for cells in body if column < len(cells) and cells[column]]
            if _is_column_label(label, texts, is_source=column == source_column):
                return row_index
        logger.warning(
            "%s: row %d is translated as data. If it is a header, give `--column` the column's header.",
            file_label,
            row_index + 1,
        )
    return None


def _is_column_label(label: str, texts: list[str], *, is_source: bool) -> bool:
    """Return whether `label` differs from the `texts` below it as a header does."""
    if not label or label in texts:
        return False
    word_count = len(label.split())
    if word_count == 1 and not is_source and is_metadata_header(label):
        return True
    is_shorter = is_source and word_count <= MAX_LABEL_WORDS and label.strip()[-1] not in ".!?"
    is_shorter = is_shorter and all(len(text.split()) > MAX_LABEL_WORDS for text in texts)
    return bool(texts) and (is_shorter or not any(map(_has_letters, texts)))


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _find_generic_columns(header: list[str], words: frozenset[str]) -> list[int]:
    """Return the columns with a label such as `Source text`, which has one of `words`."""
    return [
        column
        for column, label in enumerate(header)
        if is_generic_header(label) and not (words - {"ref", "reference"}).isdisjoint(split_folded_words(label))
    ]


def _parse_column_reference(name: str) -> int:
    """Return the index for a column's number or letters, or -1."""
    if re.fullmatch(r"[0-9]{1,5}", name):
        return int(name) - 1
    return column_index_from_string(name) - 1 if re.fullmatch(r"[A-Za-z]{1,2}", name) else -1
