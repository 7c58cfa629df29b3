"""A user's source of text, with its paths resolved."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from lowmt.config.settings import ReadOptions, Settings

type Record = tuple[int, *tuple[str, ...]]
"""A row's number in its file, then its text in each language."""

type Records = Iterator[Record]

type Units = Iterator[tuple[int, dict[str, str]]]
"""Each row's number, and its texts by label."""


class SourceFile(Settings):
    label: str  # as the config names it, for messages and rejected.tsv
    path: Path = Path()
    digest: str = ""
    encoding: str = "utf-8"
    member: str | None = None  # of a zip or tar archive: a name, or a glob that matches one
    field_indices: tuple[int, ...] = ()  # if set, the tab-separated fields of each line to read
    language: str | None = None  # set if the file contains only this language


class Source(ReadOptions):
    config_key: str  # for messages
    languages: list[str]
    files: list[SourceFile] = Field(min_length=1)
    # Of a set: the languages whose files' trailing blank lines are rows, if they complete the row count exactly.
    trailing_blank_languages: list[str] = Field(default_factory=list)

    @property
    def label(self) -> str:
        return " + ".join(dict.fromkeys(file.label for file in self.files))

    @property
    def origin(self) -> str:
        """The value of the `@file` column for this source's rows."""
        members = " + ".join(file.member for file in self.files if file.member)
        return " ".join(f"{self.label} ({members})".removesuffix(" ()").split())

    def replace_paths(self, paths: Iterator[Path]) -> Source:
        """Return a copy of this source whose files are at the next `paths`."""
        return self.model_copy(update={"files": [file.model_copy(update={"path": next(paths)}) for file in self.files]})
