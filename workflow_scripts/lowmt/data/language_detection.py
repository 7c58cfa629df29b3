"""Detect the languages that a file's name or labels state."""

import re
from dataclasses import replace
from itertools import islice

from lowmt.data.archives import ENCODING_FLAG, open_document
from lowmt.data.formats import detect_format
from lowmt.data.readers import labels
from lowmt.data.readers.headers import MAX_HEADER_ROWS
from lowmt.data.readers.language_names import find_language_by_name, fold_name, is_language_code
from lowmt.data.readers.lines import read_lines
from lowmt.data.readers.units import SAMPLE_UNITS
from lowmt.data.readers.workbook import read_top_rows
from lowmt.data.reading import read_labeled_units
from lowmt.data.sources import Source, SourceFile

# Valid language codes that have another meaning in a header or a file name.
NON_LANGUAGE_WORDS = frozenset(
    {"id", "no", "nr", "key", "url", "dev", "val", "old", "new", "all", "tab", "doc", "the", "my", "in", "tok"}
)


def parse_language(label: str, candidates: list[str]) -> str | None:
    """Return the language that `label` names, with its script if it states one, as in `mni_Mtei`.

    If there are `candidates`, return the one that matches best.
    """
    if candidates:
        best_candidate = max(candidates, key=lambda language: labels.score_label_match(label, language))
        return best_candidate if labels.score_label_match(label, best_candidate) else None
    for tag in labels.iterate_interpretations(label):
        name = fold_name(tag.name)
        code = name if is_language_code(name) and name not in NON_LANGUAGE_WORDS and tag.name.isascii() else None
        if len(name) > 3 and not label.rstrip().endswith((".", "!", "?")):
            code = find_language_by_name(tag.name, use_aliases=True)
        if code:
            return f"{code}_{tag.script}" if tag.script else code
    return None


def read_labeled_languages(file: SourceFile) -> list[str] | None:
    """Return the languages that the file's header or tags name, or None for a format that has no labels."""
    source = Source(config_key="", languages=["en"], files=[file])
    with open_document(file) as opened_document:
        document = replace(opened_document, encoding_option=ENCODING_FLAG)
        match format := detect_format(document, source, None):
            case "sgml":
                return None
            case "xlsx":
                rows = read_top_rows(document)
            case "text" | "tsv" | "csv":
                lines = list(islice(filter(None, read_lines(document)), MAX_HEADER_ROWS))
                if format == "text" and 2 * sum("\t" in line for line in lines) <= len(lines):
                    return None
                rows = [[cell.strip('" ') for cell in re.split(r"[\t,;|]", line)] for line in lines]
            case _:
                units = islice(read_labeled_units(source, document, format), SAMPLE_UNITS)
                rows = [list(dict.fromkeys(label for _, texts in units for label in texts))]
                if len(rows[0]) == 1:  # such as a WMT test set without references
                    return [*filter(None, [parse_language(rows[0][0], [])])]
    return _parse_header_languages([cells for row in rows if len(cells := [*filter(None, row)]) > 1])


def _parse_header_languages(rows: list[list[str]]) -> list[str]:
    """Return the languages of the first of `rows` that is a header."""
    for index, cells in enumerate(rows):
        cell_languages = [
            parse_language(cell, []) if len(cell) < labels.MAX_LABEL_CHARACTERS else None for cell in cells
        ]
        languages = list(dict.fromkeys(filter(None, cell_languages)))
        if len(languages) > 1 and (index == 0 or not all(map(str.islower, cells))):  # a word list has `be` and `to`
            return languages
        # Beside a known language, an unknown one-word label is the code of a language that the registry lacks.
        is_two_names = len(cells) == 2 and all(re.fullmatch(r"[^\W\d_]{4,}", cell) for cell in cells)
        if languages and index == 0 and is_two_names and not any(map(labels.is_metadata_header, cells)):
            return [language or cell.casefold() for language, cell in zip(cell_languages, cells, strict=True)]
    return []
