"""A reference to a stored corpus. It imports nothing heavy, so the planner can use it."""

from pathlib import Path

from pydantic import Field

from lowmt.config.settings import Settings
from lowmt.storage.file_names import CORPUS_ORIGINS, CORPUS_TEXT, FILTER_SUMMARY


class Corpus(Settings):
    directory: Path  # ends in `<name>/<key>`
    languages: list[str]  # its columns: a test set may lack one language of its key
    # Of a set, by language: copies of it with the second and later references in that column.
    extra_references: dict[str, list[Corpus]] = Field(default_factory=dict)

    @property
    def reference_corpora(self) -> list[Corpus]:
        """This corpus, and its copy for each further reference."""
        return [self, *(corpus for corpora in self.extra_references.values() for corpus in corpora)]

    @property
    def name(self) -> str:
        return self.directory.parent.name

    @property
    def key(self) -> str:
        """The language key as the user wrote it, such as `en-mni` or `mni`."""
        return self.directory.name

    @property
    def id(self) -> str:
        return f"{self.name}/{self.key}"

    @property
    def text_path(self) -> Path:
        return self.directory / CORPUS_TEXT

    @property
    def origins_path(self) -> Path:
        return self.directory / CORPUS_ORIGINS

    @property
    def summary_path(self) -> Path:
        return self.directory / FILTER_SUMMARY
