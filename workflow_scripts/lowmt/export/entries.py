"""Read the pairs of a memory or a glossary from users' files, and store them in an export."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from lowmt.data.corpus import Corpus
from lowmt.data.reading import read_source
from lowmt.data.sources import Source, SourceFile
from lowmt.data.storage import ROW, read_tsv, write_tsv
from lowmt.errors import LowmtError
from lowmt.filters.training_data import has_text
from lowmt.logs import logger

type StrPath = str | os.PathLike[str]
type EntryPaths = StrPath | Iterable[StrPath] | None

# The readers' errors recommend options of a source in the config, which a file given at translation time lacks.
HEADER_REMEDY = "Save it as one table, with the header `{0}` above the sources and `{1}` above the translations."
REMEDIES_BY_OPTION = {
    "encoding": "Save it as UTF-8, or as xlsx.",
    "member": "Extract the file to read.",
    "separator": "Save it as xlsx or TSV.",
    "sheet": "Save the sheet to read as a separate file.",
}
OPTION_PATTERN = re.compile(rf"`({'|'.join(REMEDIES_BY_OPTION)}|columns|format|split):|`\{{[\w-]+: FILE")


def read_entry_files(name: str, paths: EntryPaths, languages: list[str]) -> Iterator[pl.DataFrame]:
    """Yield the rows of `paths` in order, with one column for each of `languages`. `name` begins an error message."""
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths or ():
        file = SourceFile(label=os.fspath(path), path=Path(path))
        source, entry_count = Source(config_key=name, languages=languages, files=[file]), 0
        for rows in _read_batches(source):
            if not entry_count:
                _check_header_languages(rows, source)
            entry_count += rows.filter(has_text(languages)).height
            yield rows.select(languages)
        if not entry_count:
            logger.warning("%s: %s has no row with text in both %s and %s.", name, file.label, *languages)


def _read_batches(source: Source) -> Iterator[pl.DataFrame]:
    try:
        yield from read_source(source, allow_empty=True)
    except LowmtError as error:
        if not (option := OPTION_PATTERN.search(message := str(error))):
            raise
        problem = message[: option.start()].rpartition(". ")[0] or f"{source.config_key}: {source.label} is ambiguous"
        remedy = REMEDIES_BY_OPTION.get(option[1], HEADER_REMEDY).format(*source.languages)
        raise LowmtError(f"{problem}. {remedy}") from None


def _check_header_languages(rows: pl.DataFrame, source: Source) -> None:
    """Raise an error if the file starts with the codes of two other languages, which the reader returns as a pair."""
    from lowmt.data.language_detection import parse_language

    first_pairs = rows.with_row_index("position", 1).filter(has_text(source.languages)).head(1)
    for position, row_number, *labels in first_pairs.select("position", ROW, *source.languages).rows():
        header_languages = {parse_language(label, []) for label in labels if len(label.split()) == 1} - {None}
        if row_number != position or len(header_languages) < len(labels):  # a header precedes it, or it is not one
            continue
        message = (
            f"{source.config_key}: {source.label}, row {row_number}, names the languages {' and '.join(labels)}, "
            f"not {' and '.join(source.languages)}. Use another file. If the row is an entry, add a header above it "
            "that names the languages."
        )
        if any(len(label.strip()) != 3 for label in labels):
            raise LowmtError(message)
        logger.warning("%s", message)  # many three-letter words, such as `cat` and `sol`, are language codes too


def write_entries(corpora: Sequence[Corpus], languages: list[str], output_path: Path) -> None:
    """Store the rows of `corpora` with the columns `languages`, without those that a later row replaces."""
    rows = pl.concat(
        rows.select(languages) for corpus in corpora for rows in read_tsv(corpus.text_path, corpus.languages)
    )
    with output_path.open("wb") as file:
        write_tsv(rows.filter(has_text(languages)).unique(languages[0], keep="last", maintain_order=True), file)
