"""The translation memory: approved translations, which bypass the engine."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, chain, pairwise, starmap

import polars as pl
import regex

from lowmt.data.normalization import flatten_line_breaks, normalize_text, normalize_texts
from lowmt.data.segmentation import split_sentences
from lowmt.engines.composition import (
    Request,
    Translate,
    combine_requests,
    request_constant,
    request_translation,
    run_requests,
)
from lowmt.engines.entry_variants import generate_entry_variants, renumber_word_tags
from lowmt.engines.expressions import WORD_TAG_PATTERN
from lowmt.engines.pipeline import INDENT_PATTERN, LETTER_PATTERN, Translation, get_sentence_separator
from lowmt.engines.structure import STRUCTURE_HINT_PATTERN, translate_structured

type Entries = dict[str, str]
"""Approved translations, by the key of their source."""

MAX_ENTRY_SENTENCES = 8  # a longer entry matches only a whole line
TRIMMED_TEXT_PATTERN = regex.compile(r"(?s)\S(?:.*\S)?")
APOSTROPHE_PATTERN, QUOTATION_MARK_PATTERN = re.compile("[‘’]"), re.compile("[“”„«»]")
# A space beside punctuation is a matter of style, unless it separates two numbers, as in `1, 5`.
OPTIONAL_SPACE_PATTERN = regex.compile(r" (?:(?<=\p{P} )(?!(?<=\d\p{P} )\d)|(?=\p{P})(?!\p{P}\d))|\u200b")


class TranslationMemory:
    def __init__(self, source_language: str) -> None:
        self.source_language = source_language
        self._entries: Entries = {}
        self._variants: Entries = {}  # of the entries with blanks or inline code, as a document has them
        self._structured_entries: Entries = {}  # those whose source may have markup or an ICU message
        self._whole_line_entries: Entries = {}  # those whose source is not a sentence, such as `1.`

    def add_entries(self, sources: pl.Series, translations: pl.Series) -> None:
        """Add pairs, of which the last for a source wins. A pair with an empty side is ignored."""
        pairs = [*zip(normalize_texts(sources), flatten_line_breaks(translations), strict=True)]
        entries = _index_pairs(pairs)
        self._whole_line_entries |= {key: entries.pop(key) for key in [*entries] if not is_sentence(key)}
        self._entries |= entries
        variants = chain.from_iterable(starmap(generate_entry_variants, pairs))
        self._variants |= _index_pairs(pair for pair in variants if is_sentence(pair[0]))
        self._structured_entries |= {key: entries[key] for key in filter(STRUCTURE_HINT_PATTERN.search, entries)}

    def translate(self, lines: Sequence[str], translate: Translate) -> list[Translation]:
        """Return the approved translation of each sentence of `lines` that has one, and `translate` the others.

        A sentence matches an entry with the same markup, or else one without any, onto which its markup is projected.
        """
        translate_plain = partial(self._apply_entries, self._entries, translate)
        translate_sentences = partial(
            self._apply_entries, self._structured_entries, partial(translate_structured, translate=translate_plain)
        )
        if not self._whole_line_entries:
            return translate_sentences(lines)
        return run_requests(map(self._build_whole_line_request, lines), translate_sentences)

    def find_sentence_ranges(self, line: str) -> list[tuple[int, int]]:
        """Return the range of each sentence of `line`, without list markers. An entry of several sentences is one."""
        entries = [(start, end) for start, end, _ in self._find_entries(line, self._entries)]
        ranges = list(entries)
        for cell in regex.finditer(r"[^\t]+", line):
            indent_end, offset = INDENT_PATTERN.match(cell[0]).end(), cell.start()
            ranges += (
                (offset + start, offset + end)
                for start, end in self._find_sentences(cell[0])
                if start >= indent_end and not any(first <= offset + start < last for first, last in entries)
            )
        return sorted(ranges)

    def _apply_entries(self, entries: Entries, translate: Translate, lines: Sequence[str]) -> list[Translation]:
        if not entries:
            return translate(lines)
        return run_requests((self._build_request(line, entries) for line in lines), translate)

    def _build_whole_line_request(self, line: str) -> Request:
        translation = self._whole_line_entries.get(_compute_key(normalize_text(line)))
        return request_constant(Translation(translation, "memory")) if translation else request_translation(line)

    def _build_request(self, line: str, entries: Entries) -> Request:
        if not (matches := [*self._find_entries(line, entries)]):
            return request_translation(line)
        requests = {(start, end): request_constant(Translation(text, "memory")) for start, end, text in matches}
        edges = [0, *chain.from_iterable(requests), len(line)]
        for start, end in batched(edges, 2, strict=True):
            if match := TRIMMED_TEXT_PATTERN.search(line, pos=start, endpos=end):
                requests[match.span()] = request_translation(match[0])
        ranges = sorted(requests)

        def join(translations: list[str]) -> str:
            """Keep the source's whitespace, but separate sentences as the target's script does."""
            parts = [line[: ranges[0][0]], translations[0]]
            for ((_, end), (start, _)), translation in zip(pairwise(ranges), translations[1:], strict=True):
                is_separator = line[end:start] == " " or (end == start and not line[end - 1].isascii())
                parts += get_sentence_separator(parts[-1]) if is_separator else line[end:start], translation
            return "".join(parts) + line[ranges[-1][1] :]

        return combine_requests([requests[key] for key in ranges], join)

    def _find_entries(self, line: str, entries: Entries) -> Iterator[tuple[int, int, str]]:
        """Yield the range and the translation of each longest run of sentences that `entries` has."""
        for cell in regex.finditer(r"[^\t]+", line):
            ranges, index = self._find_sentences(cell[0]), 0
            while index < len(ranges):
                last_indices = range(min(index + MAX_ENTRY_SENTENCES, len(ranges)) - 1, index - 1, -1)
                for last_index in (len(ranges) - 1, *last_indices) if index <= 1 else last_indices:
                    start, end = ranges[index][0], ranges[last_index][1]
                    if translation := self._look_up_sentence(normalize_text(cell[0][start:end]), entries):
                        yield cell.start() + start, cell.start() + end, translation
                        index = last_index
                        break
                index += 1

    def _look_up_sentence(self, sentence: str, entries: Entries) -> str | None:
        translation = entries.get(_compute_key(sentence))
        if translation or not self._variants or entries is not self._entries:
            return translation
        renumbered, tags = renumber_word_tags(sentence)
        variant = self._variants.get(_compute_key(renumbered), "")
        return WORD_TAG_PATTERN.sub(lambda match: tags.get(match[0], match[0]), variant)

    def _find_sentences(self, cell: str) -> list[tuple[int, int]]:
        """Return the range of each sentence. A list marker counts as one, since an entry may or may not have it."""
        indent, ranges, end = INDENT_PATTERN.match(cell)[0], [], 0
        for sentence in filter(None, [indent.strip(), *split_sentences(cell[len(indent) :], self.source_language)]):
            start = cell.index(sentence, end)
            ranges.append((start, end := start + len(sentence)))
        return ranges


def _index_pairs(pairs: Iterable[tuple[str, str]]) -> Entries:
    return {key: translation for source, translation in pairs if translation and (key := _compute_key(source))}


def is_sentence(text: str) -> bool:
    """Return whether `text` has a letter, other than that of a list marker such as `a)`."""
    marker_end = INDENT_PATTERN.match(f"{text} A").end()  # a marker is recognized only before a sentence
    return bool(LETTER_PATTERN.search(text, pos=marker_end))


def _compute_key(normalized: str) -> str:
    """Return what a sentence shares with its copies in another Unicode form, spacing or style of quotation marks."""
    text = QUOTATION_MARK_PATTERN.sub('"', APOSTROPHE_PATTERN.sub("'", unicodedata.normalize("NFC", normalized)))
    return OPTIONAL_SPACE_PATTERN.sub("", text)
