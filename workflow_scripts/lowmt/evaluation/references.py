"""Read a set's references, and the translations of the rows that have one."""

from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from lowmt.data.corpus import Corpus
from lowmt.data.storage import read_column, read_sentences
from lowmt.errors import LowmtError
from lowmt.languages import split_languages


@dataclass(frozen=True)
class References:
    streams: list[list[str | None]]  # one for each reference file, over the scored rows. A blank line is `None`
    row_mask: list[bool]  # for each row of the set, whether it has a reference

    @property
    def scored_count(self) -> int:
        return len(self.streams[0])

    @property
    def missing_count(self) -> int:
        return len(self.row_mask) - self.scored_count

    def read_hypotheses(self, path: Path) -> list[str]:
        """Return the lines of the translation at `path` that correspond to `streams`."""
        lines = read_sentences(path)
        if len(lines) != len(self.row_mask):
            raise LowmtError(
                f"{path} has {len(lines):,} lines, but its set has {len(self.row_mask):,}. Delete it, and run again."
            )
        return list(compress(lines, self.row_mask))


def read_references(corpus: Corpus, direction: str) -> References:
    language = split_languages(direction)[1]
    columns = [
        [text if text.strip() else None for text in read_column(version.text_path, version.languages, language)]
        for version in [corpus, *corpus.extra_references.get(language, ())]
    ]
    if len(row_counts := set(map(len, columns))) > 1:
        raise LowmtError(
            f"The references of {corpus.id} have from {min(row_counts):,} to {max(row_counts):,} rows. Give each "
            "file the same segments."
        )
    row_mask = [*map(any, zip(*columns, strict=True))]
    return References([list(compress(column, row_mask)) for column in columns], row_mask)
