"""Resolve the config's source entries to existing files, and measure them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from os.path import expanduser
from pathlib import Path

from lowmt.config.data_schema import SourceEntry
from lowmt.config.settings import ReadOptions
from lowmt.data.datasets.dataset import DATASET_SCHEME
from lowmt.data.downloads import SCHEMES, Download, fetch_download, get_download_path
from lowmt.data.sources import Source, SourceFile
from lowmt.errors import LowmtError
from lowmt.planning.corpus_size import CorpusSize
from lowmt.planning.dataset_sources import DatasetResolver
from lowmt.planning.file_patterns import Captures, expand_pattern
from lowmt.planning.source_validation import (
    get_file_option,
    resolve_languages,
    validate_distinct_files,
    validate_file_options,
)
from lowmt.planning.state import PlanState
from lowmt.storage.digests import hash_text
from lowmt.workflow.jobs.base import Key, serialize_key
from lowmt.workflow.jobs.data import ReadCorpusJob
from lowmt.workflow.layout import RESOURCES

ASSUMED_DOWNLOAD_SIZE = CorpusSize(20_000, 2_000_000)


@dataclass
class SourceResolver:
    base_directory: Path  # of relative paths
    state: PlanState
    may_fetch: bool
    downloads: dict[str, Download] = field(default_factory=dict)

    def resolve_entry(
        self, config_key: str, entry: SourceEntry, languages: list[str], *, allow_one_side: bool = False
    ) -> list[Source]:
        """Return one source, or one for each match of a glob. With `allow_one_side`, `entry` may omit a language."""
        if isinstance(entry.path, str) and entry.path.startswith(DATASET_SCHEME):
            languages = resolve_languages(config_key, entry, languages, allow_one_side=allow_one_side)
            resolver = DatasetResolver(config_key, entry, self.state, self._add_download)
            return resolver.resolve_sources(languages, allow_one_side=allow_one_side)
        patterns = entry.path if isinstance(entry.path, dict) else {"": entry.path}
        if isinstance(entry.path, str) and isinstance(entry.member, dict):  # one archive, with a file for each language
            patterns = dict.fromkeys(entry.member, entry.path)
        validate_file_options(config_key, entry, patterns)
        languages = resolve_languages(config_key, entry, languages, allow_one_side=allow_one_side)
        sides = [
            self._resolve_files(config_key, patterns[language], language or None, entry)
            for language in ([""] if "" in patterns else languages)
        ]
        for side in sides:
            if unpaired := next((other[match] for other in sides for match in other if match not in side), None):
                raise LowmtError(
                    f"{config_key}: {unpaired.label} has no matching file in the other language. Add one, or move "
                    "this file."
                )
        options = entry.get_explicit_values(ReadOptions)
        sources = [
            Source(config_key=config_key, languages=languages, files=[side[match] for side in sides], **options)
            for match in sides[0]
        ]
        for source in sources:
            validate_distinct_files(source)
        return sources

    def estimate_size(self, source: Source) -> CorpusSize:
        """Estimate the size of `source` from its first rows, which reports most malformed files before any job."""
        size = self.measure_source({"kind": "corpus_size"}, source, _estimate_source_size)
        return CorpusSize(*size) if size else ASSUMED_DOWNLOAD_SIZE

    def measure_source[T](self, key: Key, source: Source, measure: Callable[[Source], T]) -> T | None:
        """Return `measure(source)`, cached under `key` and the source's content, or None until it is downloaded."""
        cached_paths = {RESOURCES / name: get_download_path(name) for name in self.downloads}
        paths = [cached_paths.get(file.path, file.path) for file in source.files]
        if not all(path.exists() for path in paths):
            return None
        source_digest = hash_text(serialize_key(ReadCorpusJob(sources=[source]).cache_key))
        return self.state.get_or_measure(
            key | {"source": source_digest}, lambda: measure(source.replace_paths(iter(paths)))
        )

    def _resolve_files(
        self, config_key: str, pattern: str, language: str | None, entry: SourceEntry
    ) -> dict[Captures, SourceFile]:
        member, sha256, encoding = (
            get_file_option(value, language) for value in (entry.member, entry.sha256, entry.encoding)
        )
        build_file = partial(SourceFile, member=member, language=language, encoding=encoding or "utf-8")
        if pattern.startswith(DATASET_SCHEME):
            raise LowmtError(
                f"{config_key}: a dataset id is a whole source, so give `{pattern}` without a language. To read one "
                f"side only, write `{{path: {pattern}, columns: {{{language}: TAG}}}}`, with that side's tag in the id."
            )
        if pattern.startswith(SCHEMES):
            download = Download(url=pattern, sha256=sha256)
            try:
                self._add_download(download)
            except LowmtError as error:
                raise LowmtError(f"{config_key}: {error}") from None
            return {(): build_file(label=download.label, path=RESOURCES / download.name, digest=download.name)}
        files = {}
        for captures, label in expand_pattern(config_key, pattern, self.base_directory).items():
            path = self.base_directory / expanduser(label)
            try:
                digest = self.state.get_digest(path)
            except OSError as error:
                raise LowmtError(f"{config_key}: {label} cannot be opened: {error.strerror}.") from None
            if sha256 and self._get_sha256(path, digest) != sha256.lower():
                raise LowmtError(
                    f"{config_key}: {label} does not match its `sha256:`. Check the path and the checksum."
                )
            files[captures] = build_file(label=label, path=path, digest=digest)
        return files

    def _add_download(self, download: Download) -> None:
        try:
            self.downloads[download.name] = download
        except ValueError as error:
            raise LowmtError(f"this is not a valid URL ({error}). Copy it again.") from None
        if self.may_fetch:
            fetch_download(download)

    def _get_sha256(self, path: Path, digest: str) -> str:
        def compute_sha256() -> str:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()

        return self.state.get_or_measure({"kind": "sha256", "digest": digest}, compute_sha256)


def _estimate_source_size(source: Source) -> tuple[int, int]:
    from lowmt.data.size_estimate import estimate_size

    return estimate_size(source)
