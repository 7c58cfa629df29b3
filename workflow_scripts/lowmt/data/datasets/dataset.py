"""The files of a dataset, as mtdata's index describes them: their URLs, archive members, format and fields."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from lowmt.config.settings import Format
from lowmt.data.downloads import ARCHIVE_SIGNATURES
from lowmt.errors import LowmtError

DATASET_SCHEME = "mtdata:"
MIRROR_VARIABLE = "LOWMT_DATASET_MIRROR"
FORMATS_BY_CONTENT_TYPE: dict[str, Format] = {
    "txt": "text", "tsv": "tsv", "sgm": "sgml", "tmx": "xml", "wmt21xml": "xml", "csvwithheader": "csv", "xlsx": "xlsx",
}  # fmt: skip
# Entries that would give wrong text, by id prefix.
DEFECTS = {
    "Flores-flores101_dev-": "mtdata's entry names the Zulu file for both languages. Use `flores200_dev`.",
    "Flores-flores101_devtest-": "mtdata's entry names the files of dev, not of devtest. Use `flores200_devtest`.",
    "Neulab-tedtalks_": "its table has `__NULL__` for each missing translation. Use `OPUS-neulab_tedtalks-v1`.",
    "Statmt-ccaligned-wmt21-": "mtdata's entry names a Hausa-English file. Download the corpus, and give its path.",
}


class DatasetFile(NamedTuple):
    url: str
    member: str | None
    side: int | None  # the index of its language in the id, or None if the file has all of them
    field_indices: tuple[int, ...]  # of the selected languages, in a TSV file


@dataclass(frozen=True)
class Dataset:
    id: str
    urls: list[str]
    members: list[str]
    column_indices: list[int]
    format: Format
    archive_suffix: str

    @classmethod
    def from_index_row(cls, row: Mapping[str, str]) -> Self:
        for prefix, defect in DEFECTS.items():
            if row["id"].startswith(prefix):
                raise LowmtError(defect)
        if not (format := FORMATS_BY_CONTENT_TYPE.get(row["content_type"].partition(".")[0])):
            raise LowmtError(
                f"lowmt does not read this dataset's format, `{row['content_type']}`. Download it from "
                f"{row['urls']} or with `mtdata get`, and give the paths of its files."
            )
        urls, members, columns = (
            row[name].split("\t") if row[name] else [] for name in ("urls", "members", "column_indices")
        )
        is_compressed = f".{row['file_type'].rpartition('.')[2]}" in ARCHIVE_SIGNATURES
        suffix = f".{row['file_type']}" if is_compressed else ""
        dataset = cls(row["id"], urls, members, [*map(int, columns)] or [0, 1], format, suffix)
        if dataset._has_identical_sides():
            raise LowmtError(
                f"mtdata's entry names the same text for both languages. Download it from {urls[0]}, and give the "
                "paths of its files."
            )
        return dataset

    @property
    def language_tags(self) -> list[str]:
        """The id's languages, in the order of its files or columns. An id is `group-name-version-tag[-tag]`."""
        return self.id.split("-")[3:]

    def list_parts(self, sides: Sequence[int]) -> list[list[DatasetFile]]:
        """Return the files of each part of the dataset, for the languages at the indices `sides`, in that order."""
        members: list[str | None] = [*self.members] or [None]
        locations = [(url, member) for url in self.urls for member in members]
        is_tsv = self.format == "tsv"
        if len(self.urls) > 1 or self.format in {"text", "sgml"}:  # one file for each language
            fields = tuple(self.column_indices[:1]) if is_tsv else ()
            return [[DatasetFile(*locations[side], side, fields) for side in sides]]
        fields = tuple(self.column_indices[side] for side in sides) if is_tsv else ()
        return [[DatasetFile(url, member, None, fields)] for url, member in locations]

    def _has_identical_sides(self) -> bool:
        """Return whether both languages have the same URL, member and fields."""
        if len(self.language_tags) < 2:
            return False
        first, *others = self.list_parts([0, 1])[0]
        if others:
            return first._replace(side=None) == others[0]._replace(side=None)
        return len(set(self.column_indices)) < 2


def apply_mirror(url: str) -> str:
    """Return `url`, or if a mirror is set, `MIRROR/host/path`, which is the layout that `wget -x` writes."""
    if not (mirror := os.environ.get(MIRROR_VARIABLE)):
        return url
    if not mirror.startswith(("http://", "https://")):
        raise LowmtError(f"{MIRROR_VARIABLE} must be an http(s) URL, such as `http://127.0.0.1:8000`, or unset.")
    return f"{mirror.rstrip('/')}/{url.partition('://')[2]}"
