"""Plain text. Only LF and CRLF end a line: any other line break would misalign the two sides of a corpus."""

import codecs
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count, repeat, takewhile

from lowmt.data.archives import Document
from lowmt.data.limits import MAX_BLANK_FRACTION, MAX_BLANK_LINES, MAX_LINE_CHARACTERS
from lowmt.data.row_counts import matches_row_count
from lowmt.data.sources import Records
from lowmt.errors import LowmtError

BLOCK_BYTES = 2**16  # below MAX_LINE_CHARACTERS, so only a line that spans blocks can exceed that limit


class TrimmedLineReader:
    """Reads a document without its trailing blank lines, and counts what it has read so far."""

    def __init__(self, document: Document) -> None:
        self.document, self.line_count, self.trailing_blank_count = document, 0, 0

    def read_lines(self) -> Iterator[str]:
        return chain.from_iterable(self._read_blocks())

    def read_all_lines(self) -> Iterator[str]:
        """Yield the lines, followed by the trailing blank lines."""
        yield from self.read_lines()
        yield from repeat("", self.trailing_blank_count)

    def _read_blocks(self) -> Iterator[list[str]]:
        """Like `read_blocks`, but whitespace-only lines become empty, and trailing ones are dropped."""
        total_count = total_blank_count = 0
        for lines in read_blocks(self.document):
            if any(map(str.isspace, lines)):
                lines = ["" if line.isspace() else line for line in lines]
            total_count += len(lines)
            if not all(lines):
                total_blank_count += lines.count("")
                check_blank_line_count(self.document.label, total_blank_count, total_count)
            if end := next((index for index in range(len(lines), 0, -1) if lines[index - 1]), 0):
                blank_count = self.trailing_blank_count  # which this block's text now follows
                self.line_count += blank_count + end
                for start in range(0, blank_count, BLOCK_BYTES):
                    yield [""] * min(blank_count - start, BLOCK_BYTES)
                yield lines[:end]
            self.trailing_blank_count = total_count - self.line_count


def read_lines(document: Document) -> Iterator[str]:
    """Yield the lines of `document`, without its trailing blank lines."""
    return TrimmedLineReader(document).read_lines()


def read_parallel_lines(documents: Sequence[Document], padded_sides: Collection[int] = ()) -> Records:
    """Yield the records of line-aligned files, one file for each language.

    The trailing blank lines of the documents at `padded_sides` are rows if they complete the row count exactly.
    """
    readers = [*map(TrimmedLineReader, documents)]
    sides = [
        reader.read_all_lines() if side in padded_sides else reader.read_lines() for side, reader in enumerate(readers)
    ]

    def count_rows() -> int:
        return max(reader.line_count for reader in readers)

    records = zip(count(1), *sides)
    yield from takewhile(lambda record: record[0] <= count_rows(), records) if padded_sides else records
    deque(chain(*sides), maxlen=0)  # counts the remaining lines of the longer file
    if not all(
        matches_row_count(reader.line_count, reader.trailing_blank_count if side in padded_sides else 0, count_rows())
        for side, reader in enumerate(readers)
    ):
        first, second = readers
        raise LowmtError(
            f"{first.document.label} has {first.line_count:,} lines and {second.document.label} has "
            f"{second.line_count:,}, not counting trailing blank lines. Both files must have the same line count."
        )


def read_line_fields(
    documents: Sequence[Document], field_indices: Sequence[Sequence[int]], padded_sides: Collection[int] = ()
) -> Records:
    """Yield the tab-separated fields at `field_indices` of each document. No line is a header, and none is quoted."""
    padding = "\t" * max(map(max, field_indices))  # a missing field is empty
    selection = [(side, index) for side, indices in enumerate(field_indices) for index in indices]
    for row_number, *lines in read_parallel_lines(documents, padded_sides):
        fields = [(line + padding).split("\t") for line in lines]
        yield row_number, *[fields[side][index].strip() for side, index in selection]


def check_blank_line_count(file_label: str, blank_count: int, line_count: int) -> None:
    if blank_count > MAX_BLANK_LINES and blank_count > MAX_BLANK_FRACTION * line_count:
        raise LowmtError(
            f"{file_label} has over {MAX_BLANK_LINES:,} blank lines, which are over {MAX_BLANK_FRACTION:.0%} of its "
            "lines so far, the limit. Check that it is the right file, and remove them."
        )


def read_blocks(document: Document) -> Iterator[list[str]]:
    """Yield lists of complete lines as soon as they are available, so that a pipe is not buffered."""
    decoder = codecs.getincrementaldecoder(document.encoding)()
    line_count, partial_line = 0, ""
    while True:
        block = document.stream.read1(BLOCK_BYTES)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            valid_text = error.object[: error.start].decode(document.encoding, "ignore")
            raise build_encoding_error(document, line_count + valid_text.count("\n") + 1) from None
        if "\0" in text and text.count("\0") * 20 > len(text):  # UTF-16 without a byte-order mark can be valid UTF-8
            raise build_encoding_error(document, line_count + 1)
        text = partial_line + text.replace("\ufeff", "")
        *lines, partial_line = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
        if not line_count and not lines and "\r" in partial_line.strip():
            raise LowmtError(f"{document.label} ends its lines with CR alone. Save it with LF or CRLF line endings.")
        if len(lines[0] if lines else partial_line) > MAX_LINE_CHARACTERS:
            raise LowmtError(
                f"{document.label}, line {line_count + 1:,}, is over {MAX_LINE_CHARACTERS:,} characters long, the "
                "limit. Put each sentence or paragraph on a separate line."
            )
        line_count += len(lines)
        yield lines
        if not block:
            yield [partial_line] if partial_line else []
            return


def build_encoding_error(document: Document, line_number: int) -> LowmtError:
    return LowmtError(
        f"{document.label}, line {line_number:,}, is not {document.encoding.upper()} text. Save it as UTF-8, or name "
        f"its encoding with {document.encoding_option}."
    )
