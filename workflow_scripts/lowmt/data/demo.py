"""The demo's corpus: GTK 2's interface messages (LGPL, by the GNOME translation teams), joined on their English."""

import asyncio
import re
from pathlib import Path
from zlib import crc32

import polars as pl
import polib
import rattler
from rattler.package_streaming import download_and_extract

from lowmt.data import storage
from lowmt.data.reading import read_source
from lowmt.data.sampling import hash_to_unit_interval
from lowmt.data.sources import Source, SourceFile
from lowmt.errors import LowmtError
from lowmt.places import get_cache_directory

PACKAGE = "gtk2 ==2.24.33"
CATALOGS = ["gtk20.mo", "gtk20-properties.mo"]
TEST_FRACTION = 0.08
ENGLISH_SPLITS = {"test": range(12), "dev": range(12, 18), "train": range(18, 100)}  # by the CRC-32, modulo 100
MAX_ENGLISH_CHARACTERS = 250


def write_demo_file(name: str, output: Path) -> None:
    """Write a file such as `train.es-oc.tsv` or `dev.en-oc.tsv`."""
    if parts := re.fullmatch(r"(train|test)\.es-(oc|ast)\.tsv", name):
        pairs = _select_spanish_pairs(parts[1], parts[2])
    elif parts := re.fullmatch(r"(train|dev|test)\.en-oc\.tsv", name):
        pairs = _select_english_pairs(parts[1], "oc")
    else:
        raise LowmtError(
            f"The demo has no file `{name}`. It has train and test for es-oc and es-ast, and also dev for en-oc."
        )
    with output.open("wb") as file:
        storage.write_tsv(pairs, file)


def _select_spanish_pairs(split: str, target_language: str) -> pl.DataFrame:
    languages, batches = ["es", target_language], list[pl.DataFrame]()
    for catalog in CATALOGS:
        files = [SourceFile(label=catalog, path=_get_catalog_path(language, catalog)) for language in languages]
        batches += read_source(Source(config_key="demo", languages=languages, files=files))
    pairs = pl.concat(batches).select(languages).filter(pl.all_horizontal(pl.all() != "")).unique(maintain_order=True)
    # Splitting on the Spanish gives both pairs the same test sentences.
    is_test = hash_to_unit_interval(pairs["es"], seed=2) < TEST_FRACTION
    return pairs.filter(is_test if split == "test" else ~is_test)


def _select_english_pairs(split: str, target_language: str) -> pl.DataFrame:
    """Return one translation of each singular message, without its context and its mnemonic's underscore."""
    translations: dict[str, str] = {}
    for catalog in CATALOGS:
        for entry in polib.mofile(str(_get_catalog_path(target_language, catalog))):
            message, translation = (" ".join(text.replace("_", "").split()) for text in (entry.msgid, entry.msgstr))
            if translation and message != translation and len(message) < MAX_ENGLISH_CHARACTERS:
                translations.setdefault(message, translation)
    rows = [row for row in translations.items() if crc32(row[0].lower().encode()) % 100 in ENGLISH_SPLITS[split]]
    return pl.DataFrame(rows, ["en", target_language], orient="row")


def _get_catalog_path(language: str, catalog: str) -> Path:
    return _fetch_package() / "share" / "locale" / language / "LC_MESSAGES" / catalog


def _fetch_package() -> Path:
    """Return the directory of the extracted package, downloading it on first use."""
    directory = get_cache_directory("downloads") / "gtk2"
    if not (directory / ".done").exists():
        try:
            asyncio.run(_download_package(directory))
        except Exception as error:  # rattler's errors share no base class
            raise LowmtError(f"The demo needs the network to fetch {PACKAGE} from conda-forge: {error}") from None
        (directory / ".done").touch()
    return directory


async def _download_package(directory: Path) -> None:
    gateway = rattler.Gateway(cache_dir=get_cache_directory("channels"))
    record_lists = await gateway.query(["conda-forge"], ["linux-64"], [PACKAGE], recursive=False)
    record = max(record for records in record_lists for record in records)
    await download_and_extract(rattler.Client(), record.url, directory, record.sha256)
