"""Select each language's column of a table, or its field or tag in a labeled format."""

import logging
import re
from collections.abc import Mapping, Sequence

from lowmt.data.readers.labels import (
    TARGET_WORDS,
    find_best_labels,
    is_metadata_header,
    is_other_language,
    score_label_match,
    split_folded_words,
    split_words,
)
from lowmt.data.sources import Source
from lowmt.errors import LowmtError, suggest_name

logger = logging.getLogger(__name__)

# Language codes that are also frequent entries of an English word list.
AMBIGUOUS_CODES = frozenset({"am", "an", "as", "be", "he", "hi", "in", "is", "it", "my", "no", "or", "so", "to"})
ENGLISH_FUNCTION_WORDS = frozenset({"the", "of", "and", "that", "with", "this", "are", "you", "not", "from", "should"})
MIN_FUNCTION_WORD_FRACTION = 0.08
MIN_SAMPLE_SIZE = 20  # rows or words, below which the content of a column is no evidence
MIN_DISTINCT_FRACTION = 0.1

type Samples = Mapping[int, Sequence[str]]
"""The first non-empty texts of each candidate column, by column index."""


def match_columns(
    file_label: str, labels: Sequence[str], samples: Samples, source: Source, *, has_header: bool = True
) -> list[int]:
    """Return the column index of each language. Without `has_header`, `labels` is the first row of data."""
    languages = source.languages
    if source.columns:
        return [_find_configured_column(file_label, labels, source.columns[language]) for language in languages]
    matches = [find_best_labels(labels, language) if has_header else [] for language in languages]
    named_columns = [match[0] for match in matches if len(match) == 1]
    if len(set(named_columns)) == len(languages):
        return named_columns

    # Assign the remaining columns by elimination, in the order of `languages`.
    error = build_ambiguous_columns_error(file_label, labels, languages)
    other_columns = [index for index in samples if index not in named_columns]
    unmatched = [language for language, match in zip(languages, matches, strict=True) if not match]
    if len(set(named_columns)) + len(unmatched) != len(languages) or len(other_columns) != len(unmatched):
        raise error
    if has_header:
        other_columns.sort(key=lambda index: not TARGET_WORDS.isdisjoint(split_folded_words(labels[index])))
    for index, language in zip(other_columns, unmatched, strict=True):
        label = labels[index]
        if _is_metadata_column(index, samples):
            raise error
        if has_header:
            is_second_english = named_columns and _is_english(samples[index]) and not score_label_match("en", language)
            if is_second_english or is_metadata_header(label) or is_other_language(label, language):
                raise error
            logger.info("Reading `%s` of %s as %s.", label, file_label, language)
    columns = [match[0] if match else other_columns.pop(0) for match in matches]
    if columns != sorted(columns) and any(labels[index].strip().lower() in AMBIGUOUS_CODES for index in named_columns):
        raise error
    return columns


def _is_metadata_column(index: int, samples: Samples) -> bool:
    """Return whether column `index` has only numbers or only a few distinct values, while another column has text."""

    def has_letters(texts: Sequence[str]) -> bool:
        return any(any(map(str.isalpha, text)) for text in texts)

    texts = samples[index]
    others = [other_texts for other_index, other_texts in samples.items() if other_index != index]
    if texts and not has_letters(texts):
        return any(map(has_letters, others))
    return len(texts) >= MIN_SAMPLE_SIZE and any(
        len(set(texts)) <= MIN_DISTINCT_FRACTION * min(len(set(other_texts)), len(texts)) for other_texts in others
    )


def _is_english(texts: Sequence[str]) -> bool:
    words = [word for text in texts for word in re.findall(r"\w+", text[:1000].lower())]
    function_word_count = sum(word in ENGLISH_FUNCTION_WORDS for word in words)
    return len(words) >= MIN_SAMPLE_SIZE and function_word_count >= MIN_FUNCTION_WORD_FRACTION * len(words)


def build_ambiguous_columns_error(file_label: str, labels: Sequence[str], languages: Sequence[str]) -> LowmtError:
    if len(labels) < len(languages):
        files = ", ".join(f"{language}: FILE" for language in languages)
        return LowmtError(
            f"{file_label} has one column, so it contains one language. Give one file for each language, as in "
            f"`{{{files}}}`. A test set may omit its target side."
        )
    listing = ", ".join(f"{number} `{label[:40]}`" for number, label in enumerate(labels, 1) if label)
    missing = [language for language in languages if len(find_best_labels(labels, language)) != 1] or languages
    example = ", ".join(f"{language}: NUMBER" for language in languages)
    return LowmtError(
        f"{file_label}: cannot determine which column is {' and which is '.join(missing)}. The columns are: "
        f"{listing}. If this is the right file, give their names or numbers with the `columns:` key, as in "
        f"`{{path: {file_label}, columns: {{{example}}}}}`."
    )


def _find_configured_column(file_label: str, labels: Sequence[str], column: int | str) -> int:
    if isinstance(column, int):
        if column > len(labels):
            raise LowmtError(f"{file_label} has {len(labels)} columns, but `columns:` selects column {column}.")
        return column - 1
    matches = [index for index, label in enumerate(labels) if split_words(label) == split_words(column)]
    matches = matches or find_best_labels(labels, column)  # another code or name of the same language
    if len(matches) > 1:
        raise LowmtError(f"{file_label} has {len(matches)} columns named `{column}`. Give a number in `columns:`.")
    if not matches:
        raise LowmtError(f"{file_label} has no column `{column}`. {suggest_name(column, filter(None, labels))}")
    return matches[0]
