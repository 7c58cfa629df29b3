"""The file of saved corrections: a TSV table that lowmt reads as a memory, and that is safe in a spreadsheet."""

import csv
import io
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl
import regex

from lowmt.data.archives import Document
from lowmt.data.normalization import flatten_line_breaks
from lowmt.data.readers.delimited import read_delimited
from lowmt.data.sources import Source, SourceFile
from lowmt.engines.memory import is_sentence
from lowmt.errors import LowmtError
from lowmt.languages import split_languages
from lowmt.server.limits import MAX_TEXT_COUNT
from lowmt.storage.locks import lock_file

type Correction = tuple[str, str]
"""A source text and its approved translation."""

# U+FEFF is invisible, and lowmt's readers remove it. A spreadsheet reads a cell that starts with it as text, not as a
# formula, a number or a date. At the start of the file it is the byte-order mark, which Excel needs to detect UTF-8.
TEXT_PREFIX = "\ufeff"


class TableLayout(NamedTuple):
    """What new rows must match, after a user has saved the file from a spreadsheet."""

    column_count: int = 2  # any further columns are the user's notes
    is_fully_quoted: bool = False


class CorrectionFile:
    """`corrections.<direction>.tsv` in `directory`. It is only appended to, so a user's own edits are kept."""

    def __init__(self, directory: Path, direction: str) -> None:
        self.path, self._languages = directory / f"corrections.{direction}.tsv", split_languages(direction)

    def list_existing_paths(self) -> list[Path]:
        """Return the path if the file exists. Raise `LowmtError` if its header rules out appending to it."""
        if not self.path.is_file():
            return []
        with self.path.open("rb") as file:
            self._parse_header(file.readline())
        return [self.path]

    def append_rows(self, corrections: Sequence[Correction]) -> None:
        """Append all of `corrections` or none, and return once they are on disk."""
        self._check_round_trip(corrections)
        with lock_file(self.path), self.path.open("a+b", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(0)
            layout = self._parse_header(file.readline())
            prefix = self._format_header() if not size else "\n" * (os.pread(file.fileno(), 1, size - 1) != b"\n")
            content = (prefix + _format_rows(corrections, layout)).encode()
            try:
                while content:
                    content = content[file.write(content) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise
        if not size:
            _sync_directory(self.path.parent)

    def _format_header(self) -> str:
        return TEXT_PREFIX + "\t".join(self._languages) + "\n"

    def _parse_header(self, header_line: bytes) -> TableLayout:
        """Return the layout that `header_line` shows. It is empty in a new file."""
        if not header_line:
            return TableLayout()
        labels = header_line.decode("utf-8-sig", "replace").split("\t")
        if [label.strip('" \r\n').lower() for label in labels[:2]] != [code.lower() for code in self._languages]:
            source, target = self._languages
            raise LowmtError(
                f"{self.path}, row 1, must start with the columns `{source}` and `{target}`, separated by a tab. "
                "Restore that row and save the file as UTF-8, or rename the file and pass it as `--memory`."
            )
        return TableLayout(len(labels), labels[0].startswith('"'))

    def _check_round_trip(self, corrections: Sequence[Correction]) -> None:
        """Raise `LowmtError` unless the reader returns `corrections`. It takes a row of language names for a header."""
        stream = io.BytesIO((self._format_header() + _format_rows(corrections, TableLayout())).encode())
        source = Source(config_key="", languages=self._languages, files=[SourceFile(label=self.path.name)])
        with suppress(LowmtError):
            records = read_delimited(Document(self.path.name, ".tsv", stream), source, "\t")
            if [record[1:] for record in records] == list(corrections):
                return
        raise LowmtError(
            f"This correction cannot be saved, because it would be read as a header row of {self.path.name}. "
            "Correct a whole sentence that contains it."
        )


def parse_corrections(source_text: str, translation: str) -> list[Correction]:
    """Pair the non-blank lines of `source_text` and `translation`, in the form that lowmt's readers return.

    A line whose source is not a sentence, such as a list number, is omitted.
    """
    sources, translations = _split_into_cells(source_text), _split_into_cells(translation)
    if len(sources) == 1 and translations:
        translations = [" ".join(translations)]
    if not sources or len(sources) != len(translations):
        raise LowmtError(
            f"The text has {len(sources)} non-blank lines and its correction has {len(translations)}. "
            "Both must have the same line count, and at least one line."
        )
    if len(sources) > MAX_TEXT_COUNT:
        raise LowmtError(f"The text has {len(sources):,} lines, and the limit is {MAX_TEXT_COUNT:,}. Split it.")
    corrections = [pair for pair in zip(sources, translations, strict=True) if is_sentence(pair[0])]
    if not corrections:
        raise LowmtError(f"`{sources[0][:40]}` has no words, so it cannot be corrected. Correct a whole sentence.")
    return corrections


def _split_into_cells(text: str) -> list[str]:
    cells = flatten_line_breaks(pl.Series(text.splitlines(), dtype=pl.String)).to_list()
    if match := regex.search(r"\p{Cc}", "".join(cells)):
        raise LowmtError(f"A correction must not contain the control character U+{ord(match[0]):04X}. Remove it.")
    return [cell for cell in cells if cell]


def _format_rows(corrections: Sequence[Correction], layout: TableLayout) -> str:
    output = io.StringIO()
    writer = csv.writer(
        output, "unix", delimiter="\t", quoting=csv.QUOTE_ALL if layout.is_fully_quoted else csv.QUOTE_MINIMAL
    )
    for correction in corrections:
        cells = [text if text[0].isalpha() else TEXT_PREFIX + text for text in correction]
        writer.writerow(cells + [""] * (layout.column_count - len(cells)))
    return output.getvalue()


def _sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
