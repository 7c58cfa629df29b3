"""Look up a dataset id in a Parquet copy of mtdata's index, which is built once for each version of mtdata.

Only the index is used. mtdata's own downloader retries without TLS verification, and its cache is a pickle.
"""

import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from lowmt.data.datasets.dataset import Dataset
from lowmt.errors import LowmtError
from lowmt.languages import list_language_aliases
from lowmt.places import get_cache_directory
from lowmt.storage.atomic import write_atomically
from lowmt.storage.locks import lock_file

EXPORT_SCRIPT = Path(__file__).with_name("index_export.py")
INDEX_FORMAT = 1  # raise it when the columns that EXPORT_SCRIPT writes change
MAX_ID_CHARACTERS = 200
CANDIDATE_COUNT = 200
SUGGESTION_COUNT = 5


@cache
def get_index_name() -> str:
    return f"mtdata-{metadata.version('mtdata')}.{INDEX_FORMAT}.parquet"


def find_index_row(dataset_id: str, languages: Sequence[str]) -> dict[str, str]:
    """Return the row of `dataset_id`, or raise an error with the nearest ids, preferring those in `languages`."""
    import polars as pl

    rows = pl.scan_parquet(ensure_index(), glob=False).filter(pl.col("id") == dataset_id).collect()
    if rows.is_empty():
        nearest_ids = ", ".join(find_nearest_ids(dataset_id[:MAX_ID_CHARACTERS], languages))
        raise LowmtError(
            f"mtdata has no dataset with this id. The nearest ids are: {nearest_ids}. "
            f"`lowmt datasets {'-'.join(languages)}` lists more."
        )
    return rows.row(0, named=True)


def load_readable_datasets(dataset_ids: Sequence[str]) -> list[Dataset]:
    """Return the datasets of `dataset_ids`, sorted by id, without those whose entry or format lowmt refuses."""
    import polars as pl

    rows, datasets = pl.scan_parquet(ensure_index(), glob=False).filter(pl.col("id").is_in(dataset_ids)).collect(), []
    for row in rows.iter_rows(named=True):
        with suppress(LowmtError):
            datasets.append(Dataset.from_index_row(row))
    return datasets


def find_nearest_ids(dataset_id: str, languages: Sequence[str]) -> list[str]:
    """Rank the readable ids by how many parts they share with `dataset_id` and `languages`, and then by spelling."""
    import polars as pl

    query = dataset_id.lower()
    parts = {*re.findall(r"[a-z0-9_.]+", query), *(code for name in languages for code in list_language_aliases(name))}
    delimited_id = "-" + pl.col("id").str.to_lowercase() + "-"
    score = pl.sum_horizontal(
        pl.col("delimited_id").str.contains_any([f"-{part}-", f"-{part}_"]) for part in sorted(parts)
    )
    index = pl.scan_parquet(ensure_index(), glob=False).select("id", delimited_id=delimited_id)
    candidates = index.select("id", score=score).top_k(CANDIDATE_COUNT, by=["score", "id"]).collect().rows()
    candidates.sort(key=lambda row: (-row[1], -SequenceMatcher(None, query, row[0].lower()).ratio(), row[0]))
    ranked_ids = [candidate_id for candidate_id, _ in candidates]
    readable_ids = {dataset.id for dataset in load_readable_datasets(ranked_ids)}
    return [candidate_id for candidate_id in ranked_ids if candidate_id in readable_ids][:SUGGESTION_COUNT]


def ensure_index() -> Path:
    """Return the path of the index in the cache, after building it if it is missing."""
    path = get_cache_directory("datasets") / get_index_name()
    if not path.exists():
        with lock_file(path.with_suffix(".lock")):
            if not path.exists():
                _build_index(path)
    return path


def _build_index(path: Path) -> None:
    print(f"Indexing the datasets of mtdata, once, in {path.parent}", file=sys.stderr)
    with write_atomically(path) as temporary_path, TemporaryDirectory() as empty_directory:
        command = [sys.executable, "-P", "-X", "utf8", str(EXPORT_SCRIPT), str(temporary_path)]
        process = subprocess.run(command, cwd=empty_directory, capture_output=True, text=True, check=False)
        if process.returncode:
            cause = process.stderr.strip().rpartition("\n")[2] or f"exit code {process.returncode}"
            raise LowmtError(f"mtdata's index cannot be written to {path} ({cause}). Fix that, and run again.")
