"""The page's view of a translation: each sentence beside its source, so that it can be corrected."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from lowmt.engines.memory import is_sentence
from lowmt.engines.pipeline import Translation, get_sentence_separator
from lowmt.export.review import is_doubtful
from lowmt.export.translator import Translator

type SentenceRanges = Sequence[tuple[int, int]]


def find_correctable_ranges(line: str, translator: Translator) -> SentenceRanges:
    """Return the range of each sentence of `line`, without list numbers and other text that has no letters."""
    return [(start, end) for start, end in translator.find_sentence_ranges(line) if is_sentence(line[start:end])]


def describe_sentences(
    line: str, ranges: SentenceRanges, translations: Mapping[str, Translation]
) -> Iterator[dict[str, Any]]:
    """Yield the JSON object of each sentence of `line`. `prefix` is the untranslated text before it.

    Untranslated text after the last sentence is the `prefix` of an object with an empty `source`.
    """
    position, previous_translation = 0, ""
    for start, end in ranges:
        prefix, result = line[position:start], translations[line[start:end]]
        if position and prefix in {"", " "}:  # only one of the two languages may separate sentences with a space
            prefix = get_sentence_separator(previous_translation)
        yield _describe_sentence(prefix, line[start:end], result)
        position, previous_translation = end, result.translation
    if remainder := line[position:].rstrip():
        yield _describe_sentence(remainder, "", Translation(""))


def _describe_sentence(prefix: str, source: str, result: Translation) -> dict[str, Any]:
    return {"prefix": prefix, "source": source, **asdict(result), "doubtful": is_doubtful(result)}
