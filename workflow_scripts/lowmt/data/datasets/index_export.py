"""Write the index of the installed mtdata as Parquet: `python -P index_export.py OUTPUT`.

This runs in a subprocess, in an empty directory: mtdata reconfigures logging, and imports each `mtdata*.py` of the
working directory. It uses no network.
"""

import gc
import logging
import sys
from pathlib import Path
from typing import Any

import polars as pl

ROW_GROUP_SIZE = 10_000
# A pickle of an `Index` without state. Importing `mtdata.index` loads its cache file; if there is none, it builds,
# saves and reloads the whole index, which takes several times as long as building it.
EMPTY_INDEX_PICKLE = b"\x80\x02cmtdata.index\nIndex\n)\x81."
SCHEMA = {
    "id": pl.String,
    "urls": pl.String,
    "members": pl.String,
    "column_indices": pl.String,
    "file_type": pl.String,
    "content_type": pl.String,
}


def export_index(output_path: Path) -> None:
    """Write one row for each dataset, sorted by id. The items of a list are separated by tabs."""
    rows = [
        (
            str(entry.did),
            entry.url if isinstance(entry.url, str) else "\t".join(entry.url),
            "\t".join(entry.in_paths or ()),
            "\t".join(map(str, entry.cols or ())),
            entry.ext,
            entry.in_ext or entry.ext,
        )
        for entry in _build_index().get_entries()
    ]
    table = pl.DataFrame([*zip(*rows, strict=True)], SCHEMA, orient="col")
    table.sort("id").write_parquet(output_path, row_group_size=ROW_GROUP_SIZE)


def _build_index() -> Any:
    import mtdata

    mtdata.cached_index_file = Path("empty_index.pickle")
    mtdata.cached_index_file.write_bytes(EMPTY_INDEX_PICKLE)
    from mtdata.index import Index

    index = Index()
    index.load_all()
    return index


if __name__ == "__main__":
    gc.disable()  # the index is millions of objects, and none is garbage
    logging.disable()
    export_index(Path(sys.argv[1]))
