"""Read a user's sources, whatever their format, into batches of rows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import batched, chain, groupby
from operator import itemgetter
from pathlib import Path

import polars as pl

from lowmt.config.settings import Format
from lowmt.data import storage
from lowmt.data.archives import Document, open_document
from lowmt.data.formats import detect_format
from lowmt.data.limits import MAX_LINE_CHARACTERS
from lowmt.data.normalization import flatten_line_breaks
from lowmt.data.readers.lines import read_line_fields, read_parallel_lines
from lowmt.data.segmentation import split_sentences
from lowmt.data.sources import Records, Source, Units
from lowmt.errors import LowmtError
from lowmt.progress import ProgressReporter

MAX_PARAGRAPH_LINES = 1000


def read_corpus(sources: Sequence[Source], output_directory: Path) -> None:
    progress, row_count = ProgressReporter("rows read"), 0
    batches = chain.from_iterable(map(read_source, sources))
    # Polars writes one batch while Python reads the next.
    with storage.CorpusWriter(output_directory, sources[0].languages) as writer, ThreadPoolExecutor(1) as pool:
        for batch_row_count in pool.map(writer.write, batches, buffersize=1):
            row_count += batch_row_count
            progress.report(row_count)


def read_source(source: Source, *, allow_empty: bool = False) -> Iterator[pl.DataFrame]:
    """Yield the rows of `source` in batches, unchanged except that line breaks and tabs become spaces."""
    schema = {storage.ROW: pl.Int64} | dict.fromkeys(source.languages, pl.String)
    origin = {storage.FILE: pl.lit(source.origin), storage.KIND: pl.lit(source.kind)}
    try:
        with ExitStack() as stack:
            records = _read_records(source, [stack.enter_context(open_document(file)) for file in source.files])
            if source.split:
                records = _split_paragraphs(records, source.languages[0])
            is_empty = True
            for rows in batched(records, storage.BATCH_ROWS, strict=False):
                is_empty = False
                batch = pl.DataFrame(
                    [[*map(itemgetter(index), rows)] for index in range(len(schema))], schema, orient="col"
                )
                _check_text_lengths(batch, source)
                yield batch.with_columns(map(flatten_line_breaks, batch.select(source.languages)), **origin)
        if is_empty and not allow_empty:
            raise LowmtError(f"{source.label} contains no text. Add text to it, or remove it from the config.")
    except LowmtError as error:
        raise LowmtError(f"{source.config_key}: {error}") from None


def _check_text_lengths(batch: pl.DataFrame, source: Source) -> None:
    for texts in batch.select(source.languages):
        if (texts.str.len_bytes() > MAX_LINE_CHARACTERS).any():  # unlike `len_chars`, it reads no text
            for row_number in batch[storage.ROW].filter(texts.str.len_chars() > MAX_LINE_CHARACTERS):
                raise LowmtError(
                    f"{source.label}, row {row_number:,}, has a text of over {MAX_LINE_CHARACTERS:,} characters, the "
                    "limit. Split the segment, or remove it."
                )


def _read_records(source: Source, documents: Sequence[Document]) -> Records:
    formats = {
        detect_format(document, source, file.language) for document, file in zip(documents, source.files, strict=True)
    }
    document, has_file_per_language = documents[0], len(documents) == len(source.languages)
    padded_sides = [side for side, file in enumerate(source.files) if file.language in source.trailing_blank_languages]
    # The readers are imported lazily, because their libraries take a second to import.
    match [*formats]:
        case ["text"] if source.files[0].field_indices:
            return read_line_fields(documents, [file.field_indices for file in source.files], padded_sides)
        case ["text"] if has_file_per_language:
            return read_parallel_lines(documents, padded_sides)
        case ["sgml"] if has_file_per_language:
            from lowmt.data.readers.sgml import read_sgml

            return read_sgml(documents)
        case ["po" | "mo" as format] if has_file_per_language:
            from lowmt.data.readers.gettext import join_catalogs

            return join_catalogs(documents, source, is_compiled=format == "mo")
        case _ if len(documents) > 1:
            raise LowmtError(
                f"{source.label}: two files can be paired only if both are plain text, SGML, PO or MO. "
                "Put both languages in one file, or add `format: text` to pair these line by line."
            )
        case ["sgml"]:
            example = ", ".join(f"{language}: FILE" for language in source.languages)
            raise LowmtError(f"{document.label}: an SGML file contains one language. Give both, as `{{{example}}}`.")
        case ["text" | "tsv" | "csv" as format]:
            from lowmt.data.readers.delimited import read_delimited

            return read_delimited(document, source, "," if format == "csv" else "\t")
        case ["xlsx"]:
            from lowmt.data.readers.workbook import read_workbook

            return read_workbook(document, source)
        case _:
            from lowmt.data.readers.units import read_units

            return read_units(document.label, read_labeled_units(source, document, formats.pop()), source)


def read_labeled_units(source: Source, document: Document, format: Format) -> Units:
    from lowmt.data.readers import fields, gettext, markup

    match format:
        case "jsonl":
            return fields.read_json_units(document)
        case "parquet":
            return fields.read_parquet_units(document, source.files[0].path)
        case "xml":
            return markup.read_xml_units(document)
        case _:
            return gettext.read_catalog_units(document, source, is_compiled=format == "mo")


def _split_paragraphs(records: Records, language: str) -> Records:
    """Split hard-wrapped paragraphs, which blank lines separate, into one record for each sentence."""
    for is_blank, block in groupby(records, key=lambda record: not any(record[1:])):
        for lines in () if is_blank else batched(block, MAX_PARAGRAPH_LINES, strict=False):
            paragraph = " ".join(word for _, *texts in lines for text in texts for word in text.split())
            for sentence in split_sentences(paragraph, language):
                yield lines[0][0], sentence
