"""Estimate the size of a source from a sample, quickly enough for a dry run."""

from contextlib import closing
from itertools import islice
from pathlib import PurePath

import polars as pl

from lowmt.data import storage
from lowmt.data.archives import DECOMPRESSORS, open_document
from lowmt.data.formats import FORMATS_BY_SUFFIX
from lowmt.data.reading import read_source
from lowmt.data.sources import Source, SourceFile

COMPRESSED_SUFFIXES = {*DECOMPRESSORS, ".zip", ".xlsx", ".parquet"}
SAMPLE_BATCHES = 3
TEXT_PER_COMPRESSED_BYTE = 3.0
TEXT_PER_XML_BYTE = 0.5


def estimate_size(source: Source) -> tuple[int, int]:
    """Return the row count and the character count of one side, extrapolated by file size for a large source."""
    with closing(read_source(source)) as batches:  # type: ignore[type-var]
        sample = pl.concat(islice(batches, SAMPLE_BATCHES))
    texts = pl.concat(sample[language] for language in source.languages)
    scale = 1.0
    if len(sample) == SAMPLE_BATCHES * storage.BATCH_ROWS:
        scale = max(
            scale, sum(map(_estimate_text_bytes, source.files)) / (int(texts.str.len_bytes().sum()) + len(texts))
        )
    return round(len(sample) * scale), round(int(texts.str.len_chars().sum()) * scale / len(source.languages))


def _estimate_text_bytes(file: SourceFile) -> float:
    name, byte_count = PurePath(file.path.name), file.path.stat().st_size
    if file.member:
        with open_document(file) as document:
            if document.member_bytes:
                name, byte_count = PurePath(file.member), document.member_bytes
    suffixes = [suffix.lower() for suffix in name.suffixes]
    compression_factor = TEXT_PER_COMPRESSED_BYTE if COMPRESSED_SUFFIXES.intersection(suffixes) else 1
    markup_factor = TEXT_PER_XML_BYTE if "xml" in map(FORMATS_BY_SUFFIX.get, suffixes) else 1
    return byte_count * compression_factor * markup_factor
