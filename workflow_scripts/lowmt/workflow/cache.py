"""Computed results, cached by fingerprint outside Snakemake's control.

Snakemake deletes a job's outputs when it starts, and reruns every descendant of a changed file. So a job works in
`work/<operation>/<fingerprint>/`: a killed job finds its state there, and a job whose key and input content are
unchanged returns at once.
"""

import json
import logging
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lowmt.storage.atomic import delete_partial_files, sync_file, write_text_atomically
from lowmt.storage.digests import compute_digest, hash_text
from lowmt.storage.locks import lock_file
from lowmt.storage.versioned import load_versioned
from lowmt.workflow.jobs.base import Job, Key, find_paths, serialize_key
from lowmt.workflow.layout import WORK
from lowmt.workflow.migration.cache import find_format_1_directory, migrate_cache_record

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
RECORDS = WORK / "latest"
DONE_FILE, SECONDS_FILE = ".done", ".seconds"


class CacheEntry(BaseModel):
    """One computation. The latest entry for each result is recorded in `RECORDS`."""

    format: int = FORMAT_VERSION
    operation: str
    directory: Path
    key: dict[str, Any]  # with paths as strings
    input_digests: dict[Path, str]
    result_path: Path  # the output under results/ that identifies its job
    file_names: list[str]  # the files in `directory` that are linked into results/

    @property
    def record_path(self) -> Path:
        return RECORDS / f"{self.operation}.{hash_text(str(self.result_path))}.json"

    @property
    def is_done(self) -> bool:
        return (self.directory / DONE_FILE).exists()

    def get_or_compute(self, compute: Callable[[Path], object]) -> Path:
        """Return the entry's directory, after calling `compute` on it unless it holds an intact result."""
        write_text_atomically(self.record_path, self.model_dump_json())
        with lock_file(self.directory / ".lock"):
            # A published result is a hard link, so editing it changes the cached file too.
            if self.is_done and (self.directory / DONE_FILE).read_text() == self._compute_output_digests():
                logger.debug("Reusing %s", self.directory)
                return self.directory
            logger.debug("Computing %s", self.directory)
            for name in [DONE_FILE, *self.file_names]:
                (self.directory / name).unlink(missing_ok=True)
            delete_partial_files(self.directory)
            start_time = time.monotonic()
            compute(self.directory)
            (self.directory / SECONDS_FILE).write_text(f"{time.monotonic() - start_time:.1f}")
            for name in self.file_names:
                sync_file(self.directory / name)
            write_text_atomically(self.directory / DONE_FILE, self._compute_output_digests())
        return self.directory

    def _compute_output_digests(self) -> str:
        return " ".join(compute_digest(path) for name in self.file_names if (path := self.directory / name).exists())


def compute_fingerprint(key: Key, input_digests: dict[Path, str], file_names: Sequence[str]) -> str:
    return hash_text("\n".join([serialize_key(key, input_digests), *file_names]))


def build_cache_entry(job: Job, key: Key, result_path: Path, file_names: Sequence[str]) -> CacheEntry:
    """Return the entry for `key`, which is the cache key of `job` or of one of its steps."""
    operation, digests = key["operation"], {path: compute_digest(path) for path in find_paths(key)}
    directory = WORK / operation / compute_fingerprint(key, digests, file_names)
    if not directory.exists():
        directory = find_format_1_directory(job, operation, digests, file_names) or directory
    return CacheEntry(
        operation=operation,
        directory=directory,
        key=json.loads(serialize_key(key)),
        input_digests=digests,
        result_path=result_path,
        file_names=list(file_names),
    )


def load_cache_record(path: Path) -> CacheEntry:
    return load_versioned(path, CacheEntry, migrate_cache_record)


def load_cache_records() -> list[CacheEntry]:
    return [*map(load_cache_record, RECORDS.glob("*.json"))]


def run_cached(job: Job, compute: Callable[[Path], object]) -> None:
    """Produce the outputs of `job`. `compute` writes files of the same names into the directory that it is given."""
    entry = build_cache_entry(job, job.cache_key, job.outputs[0], [path.name for path in job.outputs])
    publish_outputs(entry.get_or_compute(compute), job.outputs)


def run_cached_file(job: Job, write: Callable[[Path], object], index: int = 0) -> None:
    """Produce the output of `job` at `index`, such as one shard. `write` writes it to the path that it is given."""
    output_path = job.outputs[index]
    entry = build_cache_entry(job, job.cache_key, output_path, [output_path.name])
    publish_outputs(entry.get_or_compute(lambda directory: write(directory / output_path.name)), [output_path])


def publish_outputs(directory: Path, output_paths: Iterable[Path]) -> None:
    """Link or copy each of `output_paths` from the file of the same name in `directory`."""
    for output_path in output_paths:
        cached_path = directory / output_path.name
        # Hard links share one mtime, so a second link would make Snakemake rerun the descendants of the first.
        if cached_path.stat().st_nlink == 1:
            with suppress(OSError):  # another file system, or one without hard links
                output_path.hardlink_to(cached_path)
                continue
        shutil.copyfile(cached_path, output_path)
