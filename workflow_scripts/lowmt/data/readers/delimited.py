"""Read CSV and TSV files, and detect their separator and quoting."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise

from lowmt.data.archives import Document
from lowmt.data.limits import MAX_LINE_CHARACTERS
from lowmt.data.readers.headers import find_header
from lowmt.data.readers.lines import read_lines
from lowmt.data.readers.table import Rows, read_table
from lowmt.data.sources import Records, Source
from lowmt.errors import LowmtError

logger = logging.getLogger(__name__)

SEPARATORS = "\t,;|"
SAMPLE_LINES = 200
MAX_LINES_IN_TSV_CELL = 20
SENTENCE_END_PATTERN = re.compile(r"""[.!?…।॥꯫。！？؟۔።]["'”’»)]*\s*$""")

csv.field_size_limit(MAX_LINE_CHARACTERS)


def read_delimited(document: Document, source: Source, default_separator: str) -> Records:
    """Read a table whose separator is `default_separator`, unless its first lines show another."""
    lines = read_lines(document)
    sample = list(islice(lines, SAMPLE_LINES))
    if sample and (declaration := re.fullmatch(r'"?sep=(.)"?', sample[0])):  # Excel's convention
        sample[0], separator = "", source.separator or declaration[1]
    else:
        separator = source.separator or detect_separator(document.label, sample, source, default_separator)
    rows = parse_rows(document.label, chain(sample, lines), separator, sample)
    return read_table(document.label, _check_row_widths(document.label, rows, separator, source), source)


def _check_row_widths(file_label: str, rows: Rows, separator: str, source: Source) -> Rows:
    """Raise an error for a row that has more cells than the others, unless the additional cells are notes."""
    sample = list(islice(rows, SAMPLE_LINES))
    sample_cells = [cells for _, cells in sample]
    modal_width = width = max(_find_modal_width(sample_cells)[0], len(source.languages))
    if (header_index := find_header(sample_cells, source)) is not None:
        width = len(sample_cells[header_index])
        modal_width = max(_find_modal_width(sample_cells[header_index + 1 :])[0], len(source.languages))
    min_width, has_warned = min(width, modal_width), False
    for row in chain(sample, rows):
        if len(row[1]) > min_width:
            row_number, cells = row
            has_extra_cells = any(cells[width:])
            if has_extra_cells:
                is_split = not _ends_with_notes(cells, width, has_header=header_index is not None)
            else:  # an empty or omitted last column can absorb the extra cell
                is_split = sum(map(bool, cells)) > len(source.languages) and has_split_text(cells)
            if is_split and separator != "\t":
                raise LowmtError(
                    f"{file_label}, row {row_number:,}, has {len(cells)} cells, not {min_width}. Put each cell that "
                    f"contains `{separator}` in quotation marks, or save the table as xlsx. Give a column of notes a "
                    "header. For plain lines, add `format: text`."
                )
            if has_extra_cells and not has_warned:
                logger.warning(
                    "%s has rows with extra cells, such as row %d. They are ignored.", file_label, row_number
                )
                has_warned = True
        yield row


def has_split_text(cells: Sequence[str]) -> bool:
    """Return whether a separator in `cells` is inside a sentence or a number, as in `Yes, sir` and `1,000`."""
    return any(
        (right.startswith(" ") and not SENTENCE_END_PATTERN.search(left))
        or (left[-1:].isdigit() and right[:1].isdigit() and not left.isdigit())
        for left, right in pairwise(cells)
    )


def _ends_with_notes(cells: Sequence[str], width: int, *, has_header: bool) -> bool:
    """Return whether the first `width` of `cells` are complete texts, so that the others must be notes."""
    if any(cell.startswith(" ") for cell in cells[1:]) or has_split_text(cells):
        return False
    texts = [cell for cell in cells[:width] if any(map(str.isalpha, cell))]
    if len(texts) > 1 and all(map(SENTENCE_END_PATTERN.search, texts)):
        return True
    if has_header or any(map(SENTENCE_END_PATTERN.search, cells)) or cells[width - 1][:1].isdigit():
        return False
    return not any(left[0].isupper() and right[0].islower() for left, right in pairwise(texts))


def parse_rows(file_label: str, lines: Iterable[str], separator: str, sample: Sequence[str]) -> Rows:
    """Parse `lines` in the dialect that `sample`, their first lines, shows."""
    separated_lines = [line for line in sample if separator in line]
    is_fully_quoted = all(line.startswith('"') and f'"{separator}"' in line for line in separated_lines)
    if separator != "\t" or (separated_lines and is_fully_quoted):
        is_padded = all(f"{separator} " in line for line in separated_lines)
        return _number_csv_rows(file_label, _create_csv_reader(lines, separator, is_padded=is_padded))
    unquoted_lines = [line for line in separated_lines if '"' not in line] or separated_lines
    return _parse_tsv_rows(iter(lines), _find_modal_width(line.split("\t") for line in unquoted_lines)[0])


def _create_csv_reader(lines: Iterable[str], separator: str, *, is_padded: bool = False) -> Iterator[list[str]]:
    terminated_lines = (line.replace("\r", " ") + "\n" for line in lines)
    return csv.reader(terminated_lines, delimiter=separator, strict=True, skipinitialspace=is_padded)


def _number_csv_rows(file_label: str, reader: Iterator[list[str]]) -> Rows:
    row_number = 0
    try:
        for row_number, cells in enumerate(reader, 1):
            yield row_number, cells
    except csv.Error as error:
        raise LowmtError(
            f"{file_label}, row {row_number + 1:,}: a quotation mark opens a cell and does not close it ({error}). "
            'Put the whole cell in quotation marks and double each " inside it, or save the table as xlsx or TSV.'
        ) from None


def _parse_tsv_rows(lines: Iterator[str], width: int) -> Rows:
    """Split `lines` at tabs. A quotation mark is text, except around a cell that a spreadsheet had to quote."""
    lookahead: deque[str] = deque()
    row_number = 0
    while (line := lookahead.popleft() if lookahead else next(lines, None)) is not None:
        row_number += 1
        cells = line.split("\t")
        if '"' in line and (line.startswith('"') or '\t"' in line):
            lookahead.extend(islice(lines, MAX_LINES_IN_TSV_CELL - len(lookahead)))
            with suppress(csv.Error):
                unquoted_cells = next(_create_csv_reader([line, *lookahead], "\t"))
                continuation_lines = list(islice(lookahead, sum(cell.count("\n") for cell in unquoted_cells)))
                full_row_count = sum(text.count("\t") == width - 1 for text in [line, *continuation_lines])
                has_escape = '""' in line or any(cell.startswith('"') and "\r" in cell.rstrip("\r") for cell in cells)
                needs_quotes = full_row_count <= 1 if continuation_lines else not full_row_count or has_escape
                if len(unquoted_cells) == width and needs_quotes:
                    cells = unquoted_cells
                    for _ in continuation_lines:
                        lookahead.popleft()
        yield row_number, cells


def _find_modal_width(rows: Iterable[Sequence[str]]) -> tuple[int, float]:
    """Return the most frequent cell count of the non-empty `rows`, and the fraction of them that have it."""
    width_counts = Counter(len(cells) for cells in rows if any(cells))
    width = max(width_counts, key=lambda width: (width_counts[width], width), default=1)
    return width, width_counts[width] / max(width_counts.total(), 1)


def detect_separator(file_label: str, sample: Sequence[str], source: Source, default_separator: str) -> str:
    scores: dict[str, tuple[bool, float, bool]] = {}
    for separator in SEPARATORS:
        rows: list[list[str]] = []
        try:
            rows.extend(cells for _, cells in parse_rows(file_label, sample, separator, sample) if any(cells))
            parsed_fraction = 1.0
        except LowmtError:  # the separator is wrong, or the sample ends inside a quoted cell
            parsed_fraction = len(rows) / len(sample)
        width, modal_fraction = _find_modal_width(rows)
        header_index = find_header(rows, source) if width > 1 else None
        has_header = header_index is not None and len(rows[header_index]) > 1
        # Prose has commas too, so another separator needs a header, or the same width in nearly every row.
        is_plausible = separator == default_separator or (modal_fraction > 0.9 and len(source.languages) > 1)
        if has_header or (width > 1 and is_plausible):
            is_punctuation = all(line.count(separator) == line.count(f"{separator} ") for line in sample)
            scores[separator] = (has_header, modal_fraction * parsed_fraction, not is_punctuation)
    best = [separator for separator in scores if scores[separator] == max(scores.values())]
    if len(best) > 1 and "\t" not in best:
        raise LowmtError(
            f"{file_label} could be split at {' or at '.join(map(repr, best))}. Select one with `separator:`."
        )
    return best[0] if best else default_separator
