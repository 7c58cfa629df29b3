"""Translate a text without its inline markup, and put the markup around the matching words of the translation.

The formatting therefore never changes a word, and its pairs are well nested by construction.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from lowmt.engines.base import TranslationWarning
from lowmt.engines.composition import Request, request_translation
from lowmt.engines.expressions import find_source_spans
from lowmt.engines.markup import Element
from lowmt.engines.phrase_location import Location, PhraseLocator, split_words
from lowmt.engines.pipeline import Translation
from lowmt.engines.spans import SLOT, Span, convert_digits

# The punctuation that follows a word, attached or as tokenized text has it, and that which precedes one.
TRAILING_MARKS_PATTERN = regex.compile(r"(?: ?[^\w\s\p{Ps}\p{Pi}¿¡]+(?=\s|$)|[^\w\s]+)*")
LEADING_MARKS_PATTERN = regex.compile(r"(?r)(?:[\p{Ps}\p{Pi}] |[^\w\s])*")
WORD_START_PATTERN, WORD_END_PATTERN = regex.compile(r"(?r)[\p{LC}\p{M}]+"), regex.compile(r"[\p{LC}\p{M}]+")
SENTENCE_GAP = r"(?<=\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']?)\s++(?!\p{Ll})|(?<=[。！？])|\t"
NEXT_GAP_PATTERN, PREVIOUS_GAP_PATTERN = regex.compile(SENTENCE_GAP), regex.compile(f"(?r){SENTENCE_GAP}")
MID_NUMBER_PATTERN = regex.compile(r"(?<=\d)[.,]?\d|(?<=\d[.,])\d")
MIN_SIMILARITY = 0.3  # below it, the position is an estimate


def request_projection(source: str, root: Element) -> Request:
    """Return the request that translates `source`, and gives the translation the markup of `root`."""
    if not root.children:
        return request_translation(source)
    elements = [element for element in root.iterate_descendants() if element.start < element.end]
    phrases = (_get_phrase(source, element) for element in elements)
    sentences = (source[slice(*_find_sentence(source, element))] for element in elements)
    texts = [*dict.fromkeys([source, *phrases, *sentences])]

    def assemble(results: list[Translation]) -> Translation:
        projection = _Projection(
            source, {text: result.translation for text, result in zip(texts, results, strict=True)}
        )
        text = "".join(projection.render(root, 0, len(projection.text)))
        warnings = (*results[0].warnings, *projection.warnings)
        return replace(results[0], translation=text, warnings=tuple(dict.fromkeys(warnings)))

    return Request(texts, assemble)


def _get_phrase(source: str, element: Element) -> str:
    """Return the content of `element`, with the rest of a word that it starts or ends in."""
    start = WORD_START_PATTERN.match(source, endpos=element.start + 1)
    end = WORD_END_PATTERN.match(source, pos=element.end - 1)
    return source[start.start() if start else element.start : end.end() if end else element.end]


def _find_sentence(source: str, element: Element) -> tuple[int, int]:
    """Return the range of the sentences of `source` that contain `element`."""
    previous_gap = PREVIOUS_GAP_PATTERN.search(source, endpos=element.start)
    next_gap = NEXT_GAP_PATTERN.search(source, pos=element.end)
    return previous_gap.end() if previous_gap else 0, next_gap.start() if next_gap else len(source)


class _Copy(NamedTuple):
    start: int  # offsets in the translation
    end: int


class _Projection:
    def __init__(self, source: str, translations: Mapping[str, str]) -> None:
        self.source, self.text, self.translations = source, translations[source], translations
        self.locator, self.warnings = PhraseLocator(self.text), list[TranslationWarning]()
        self.words, self.spans = self.locator.words, find_source_spans(source)
        self.copy_offsets = self._match_protected_spans()

    def render(self, parent: Element, start: int, end: int) -> Iterator[str]:
        """Yield the translation from offset `start` to `end`, with the markup of the children of `parent`."""
        ranges, position = self._place_children(parent, start, end) if parent.children else {}, start
        for index in sorted(ranges, key=lambda index: (ranges[index][0], index)):
            child_start, child_end = (min(max(offset, position), end) for offset in ranges[index])
            yield self.text[position:child_start] + parent.children[index].opening
            yield from self.render(parent.children[index], child_start, position := child_end)
            yield parent.children[index].closing
        yield self.text[position:end]

    def _place_children(self, parent: Element, start: int, end: int) -> dict[int, tuple[int, int]]:
        """Return the offsets in the translation of each child of `parent`, by its index."""
        if self.text == self.source.rstrip():
            return {index: (child.start, child.end) for index, child in enumerate(parent.children)}
        is_free, ranges = np.array([start <= word.start and word.end <= end for word in self.words], bool), {}
        for index, child in enumerate(parent.children):
            if (copy := self._find_copy(child)) and start <= copy.start and copy.end <= end:
                first_index = bisect_right(self.words, copy.start, key=lambda word: word.end)
                is_free[first_index : bisect_left(self.words, copy.end, key=lambda word: word.start)] = False
                ranges[index] = copy.start, copy.end
        # A short phrase is placed first, since a long one could take all the words.
        for index, child in sorted(enumerate(parent.children), key=lambda item: item[1].end - item[1].start):
            if index in ranges:
                continue
            surroundings = f"{self.source[parent.start : child.start]} {self.source[child.end : parent.end]}"
            if child.start < child.end and surroundings.isspace():
                ranges[index] = start, end
            elif location := self._locate(child, is_free, takes_all=not regex.search(r"\w", surroundings)):
                is_free[location.start : location.stop] = False
                ranges[index] = self._convert_to_offsets(child, location)
            else:
                ranges[index] = self._estimate_offsets(child, parent, start, end)
        return ranges

    def _match_protected_spans(self) -> dict[Span, int]:
        """Return the offset in the translation of each of `spans` that it has. Equal ones keep their order."""
        text, offsets = convert_digits(self.text, "0"), {}
        for span in sorted(self.spans, key=lambda span: -len(span.text)):  # a short one may be part of a long one
            literal, offset = convert_digits(span.text, "0"), -1
            while (offset := text.find(literal, offset + 1)) >= 0:
                end = offset + len(literal)
                if not any(MID_NUMBER_PATTERN.match(text, pos=edge) for edge in (offset, end)):
                    text, offsets[span] = text[:offset] + SLOT * len(literal) + text[end:], offset
                    break
        return offsets

    def _find_copy(self, element: Element) -> _Copy | None:
        """Locate an element that lies in one protected span: `<del>10</del><ins>20</ins>` must not enclose 1020."""
        index = bisect_right(self.spans, element.start, key=lambda span: span.start) - 1
        if index < 0 or (span := self.spans[index]) not in self.copy_offsets or element.end > span.end:
            return None
        if element.start == element.end and element.start in {span.start, span.end}:
            return None
        shift = self.copy_offsets[span] - span.start
        return _Copy(element.start + shift, element.end + shift)

    def _locate(self, element: Element, is_free: NDArray[np.bool_], *, takes_all: bool) -> Location | None:
        if not split_words(self.source[element.start : element.end]):
            return None
        if takes_all and (indices := np.flatnonzero(is_free).tolist()):
            return Location(indices[0], indices[-1] + 1, 1.0)
        phrase = _get_phrase(self.source, element)
        source_start, size, first_index, locator = self._align_sentence(element, is_free)
        location = locator.locate(
            [self.translations[phrase], phrase],
            (element.start - source_start) / size,
            (element.end - source_start) / size,
            is_free[first_index : first_index + len(locator.words)],
        )
        if not location or location.similarity < MIN_SIMILARITY:
            self.warnings.append("estimated_position")
        return location and location._replace(start=location.start + first_index, stop=location.stop + first_index)

    def _align_sentence(self, element: Element, is_free: NDArray[np.bool_]) -> tuple[int, int, int, PhraseLocator]:
        """Return the offset and length of the sentence of `element`, and its translation's word index and locator.

        They cover the whole text if that lacks the sentence's own translation.
        """
        start, end = _find_sentence(self.source, element)
        translation = self.translations[self.source[start:end]]
        matches = regex.finditer(regex.escape(translation), self.text) if translation != self.text else ()
        expected_offset = start / len(self.source) * len(self.text)
        if match := min(matches, key=lambda match: abs(match.start() - expected_offset), default=None):
            locator = PhraseLocator(translation)
            first_index = bisect_left(self.words, match.start(), key=lambda word: word.start)
            indices = slice(first_index, first_index + len(locator.words))
            if self.locator.keys[indices] == locator.keys and is_free[indices].any():
                return start, end - start, first_index, locator
        return 0, len(self.source), 0, self.locator

    def _convert_to_offsets(self, element: Element, location: Location) -> tuple[int, int]:
        """Return the offsets of the words at `location`, with their punctuation where `element` has some."""
        start, end = self.words[location.start].start, self.words[location.stop - 1].end
        content = self.source[element.start : element.end]
        content_words = split_words(content)
        if content_words[0].start:
            previous_end = self.words[location.start - 1].end if location.start else 0
            start = LEADING_MARKS_PATTERN.match(self.text, pos=previous_end, endpos=start).start()
        if content_words[-1].end < len(content):
            next_start = self.words[location.stop].start if location.stop < len(self.words) else len(self.text)
            end = TRAILING_MARKS_PATTERN.match(self.text, pos=end, endpos=next_start).end()
        return start, end

    def _estimate_offsets(self, element: Element, parent: Element, start: int, end: int) -> tuple[int, int]:
        """Place an element that has no words: at an edge, or else after a word, around its text if that follows."""
        content = self.source[element.start : element.end]
        if not self.source[parent.start : element.start].strip():
            offset = start
        elif not self.source[element.end : parent.end].strip():
            offset = end - len(content) * self.text.endswith(content, start, end)
        else:
            word_count = self.locator.find_boundary(element.start / len(self.source))
            offset = self.words[word_count - 1].end if word_count else start
            if not content and not self.source[element.start - 1].isalnum():
                offset = TRAILING_MARKS_PATTERN.match(self.text, pos=offset).end()
        return offset, offset + len(content) * self.text.startswith(content, offset)
