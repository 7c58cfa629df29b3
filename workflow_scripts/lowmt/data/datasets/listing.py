"""List the datasets of the index that match a config's languages."""

from collections.abc import Sequence

import polars as pl

from lowmt.data.datasets.dataset import Dataset
from lowmt.data.datasets.index import ensure_index, load_readable_datasets
from lowmt.data.datasets.sides import match_sides, score_tag
from lowmt.errors import LowmtError


def list_datasets(languages: Sequence[str]) -> list[Dataset]:
    """Return the datasets in exactly `languages` that the planner accepts without `columns`, sorted by id."""
    tags = pl.col("id").str.split("-").list.slice(3)
    index = pl.scan_parquet(ensure_index(), glob=False).select("id", tags=tags).collect()
    index = index.filter(pl.col("tags").list.len() == len(languages))
    for language in languages:
        matching_tags = [tag for tag in index["tags"].explode().drop_nulls().unique() if score_tag(tag, language)]
        index = index.filter(pl.col("tags").list.eval(pl.element().is_in(matching_tags)).list.any())
    return [dataset for dataset in load_readable_datasets(index["id"].to_list()) if _has_sides(dataset, languages)]


def _has_sides(dataset: Dataset, languages: Sequence[str]) -> bool:
    try:
        match_sides(dataset.language_tags, languages, None, allow_one_side=False)
    except LowmtError:
        return False
    return True
