"""Resolve a source entry whose path is `mtdata:ID` to downloads, and to the files to read in them."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from lowmt.config.data_schema import SourceEntry
from lowmt.config.settings import ReadOptions
from lowmt.data.datasets.dataset import DATASET_SCHEME, MIRROR_VARIABLE, Dataset, DatasetFile, apply_mirror
from lowmt.data.datasets.index import find_index_row, get_index_name
from lowmt.data.downloads import Download
from lowmt.data.sources import Source, SourceFile
from lowmt.errors import LowmtError
from lowmt.planning.source_validation import get_file_option
from lowmt.planning.state import PlanState
from lowmt.workflow.layout import RESOURCES

KEYS_SET_BY_INDEX = frozenset({"member", "format", "separator", "sheet"})


@dataclass(frozen=True)
class DatasetResolver:
    config_key: str
    entry: SourceEntry
    state: PlanState  # caches the lookups, so that a later plan loads neither the index nor the language tables
    add_download: Callable[[Download], None]

    def resolve_sources(self, languages: list[str], *, allow_one_side: bool) -> list[Source]:
        """Return one source for each part of the dataset."""
        try:
            if keys := sorted(KEYS_SET_BY_INDEX & self.entry.model_fields_set):
                raise LowmtError(f"the id determines `{keys[0]}`. Remove that key.")
            dataset_id = str(self.entry.path).removeprefix(DATASET_SCHEME).strip()
            key = {"kind": "dataset", "id": dataset_id, "index": get_index_name()}
            row = self.state.get_or_measure(key, lambda: find_index_row(dataset_id, languages))
            dataset = Dataset.from_index_row(row)
            sides = self.state.get_or_measure(
                key | {"languages": languages, "columns": self.entry.columns, "allow_one_side": allow_one_side},
                lambda: self._match_sides(dataset, languages, allow_one_side=allow_one_side),
            )
            self._validate_checksums(dataset, [*sides])
            return [self._build_source(dataset, sides, files) for files in dataset.list_parts([*sides.values()])]
        except LowmtError as error:
            raise LowmtError(f"{self.config_key}: {self.entry.path}: {error}") from None

    def _match_sides(self, dataset: Dataset, languages: list[str], *, allow_one_side: bool) -> dict[str, int]:
        from lowmt.data.datasets.sides import match_sides

        return match_sides(dataset.language_tags, languages, self.entry.columns, allow_one_side=allow_one_side)

    def _validate_checksums(self, dataset: Dataset, languages: list[str]) -> None:
        sha256, has_several_downloads = self.entry.sha256, len(dataset.urls) > 1
        if sha256 and has_several_downloads and not (isinstance(sha256, dict) and sha256.keys() == set(languages)):
            raise LowmtError(f"each language is one download, so `sha256` must have the keys {', '.join(languages)}.")
        if isinstance(sha256, dict) and not has_several_downloads:
            raise LowmtError("this dataset is one download, so `sha256` must be one checksum.")

    def _build_source(self, dataset: Dataset, sides: dict[str, int], files: list[DatasetFile]) -> Source:
        options: dict[str, Any] = {"format": dataset.format, "columns": None}
        if dataset.format == "tsv":  # read by `field_indices`: detecting a header or quoting could only lose rows
            options["format"] = "text"
        elif dataset.format in {"csv", "xlsx"}:
            options["columns"] = {language: dataset.column_indices[side] + 1 for language, side in sides.items()}
        elif dataset.format == "xml" and self.entry.columns:
            options["columns"] = {language: dataset.language_tags[side] for language, side in sides.items()}
        languages_by_side = {side: language for language, side in sides.items()}
        return Source(
            config_key=self.config_key,
            languages=[*sides],
            files=[
                self._build_file(dataset, file, None if file.side is None else languages_by_side[file.side])
                for file in files
            ],
            **self.entry.get_explicit_values(ReadOptions) | options,
        )

    def _build_file(self, dataset: Dataset, file: DatasetFile, language: str | None) -> SourceFile:
        checksum = get_file_option(self.entry.sha256, language)
        download = Download(apply_mirror(file.url), checksum, dataset.archive_suffix)
        if download.url != file.url:
            download = replace(download, remedy=_format_mirror_remedy(dataset, file.url))
        self.add_download(download)
        label = f"{DATASET_SCHEME}{dataset.id}"
        return SourceFile(
            label=f"{label} ({PurePosixPath(file.url).name})" if len(dataset.urls) > 1 else label,
            path=RESOURCES / download.name,
            digest=download.name,
            encoding=get_file_option(self.entry.encoding, language) or "utf-8",
            member=file.member,
            field_indices=file.field_indices,
            language=language,
        )


def _format_mirror_remedy(dataset: Dataset, upstream_url: str) -> str:
    if "?" in upstream_url:  # `LowmtError` removes a URL's query
        command = f"lowmt datasets {'-'.join(dataset.language_tags)} --urls"
        return f"Check {MIRROR_VARIABLE}, or add the file to the mirror. `{command}` prints its upstream URL."
    command = f"wget -x {shlex.quote(upstream_url)}"
    return f"Check {MIRROR_VARIABLE}, or add the upstream file by running this in the mirror's directory: {command}"
