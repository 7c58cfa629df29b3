"""Read an outside system's translation of a set."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lowmt.data.archives import open_document
from lowmt.data.formats import detect_format
from lowmt.data.readers.lines import read_blocks
from lowmt.data.reading import read_source
from lowmt.data.sources import Source


class LineCounts(NamedTuple):
    total: int  # without trailing blank lines, which no reader counts
    blank: int
    trailing_blank: int


def count_lines(source: Source) -> LineCounts:
    """Count the rows of `source`. Only plain text can have trailing blank lines."""
    total = blank = trailing_blank = 0
    for batch in read_source(source):
        total, blank = total + len(batch), blank + int((batch[source.languages[0]] == "").sum())
    with open_document(file := source.files[0]) as document:
        if len(source.languages) == 1 and detect_format(document, source, file.language) == "text":
            trailing_blank = sum(map(len, read_blocks(document))) - total
    return LineCounts(total, blank, trailing_blank)


def write_translation(sources: Sequence[Source], trailing_blank_count: int, output_path: Path) -> None:
    """Store the one-language `sources` as UTF-8, followed by the empty translations that their reader drops."""
    with output_path.open("w", encoding="utf-8", newline="\n") as file:
        for source in sources:
            for batch in read_source(source):
                file.writelines(f"{text}\n" for text in batch[source.languages[0]])
        file.write("\n" * trailing_blank_count)
