"""Make each translation contain the glossary's terms, and change as little else as possible.

A line is first translated as usual. A term that is absent then replaces the words that the engine wrote for it. Where
those cannot be found, a second translation with a placeholder for that term shows where it belongs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np
import regex

from lowmt.engines.composition import Translate
from lowmt.engines.glossary import TOKEN_PATTERN, Glossary, Term, compute_token_keys
from lowmt.engines.phrase_location import PhraseLocator
from lowmt.engines.pipeline import Translation
from lowmt.engines.source_adaptation import is_in_capitals
from lowmt.engines.spans import Span, find_spans, format_placeholder, replace_spans
from lowmt.engines.term_transfer import transfer_placeholders

MAX_SELECTIVE_ROUNDS = 3  # after these, every term of a line gets a placeholder, which cannot fail
MAX_SELECTIVE_TERMS = 200  # of a line. With more, they all get one at once, since each search takes linear time
MIN_SIMILARITY = 0.4  # of the words that a term replaces to the engine's translation of that term alone
MIN_STEM_CHARACTERS = 4  # of a term that may have an ending. A shorter one is too often the start of another word
KEPT_KINDS = {"correct", "inflected"}
WORDS_PATTERN = regex.compile(r"[\p{L}\p{M}\p{Cf} ]+")
SENTENCE_START_PATTERN = regex.compile(r"(?r)(?:^|[\p{Sentence_Terminal}\t])[^\w{}]*")


def translate_with_terms(lines: Sequence[str], translate: Translate, glossary: Glossary) -> list[Translation]:
    pending = {
        index: _TermLine(line, terms) for index, line in enumerate(lines) if (terms := glossary.find_terms(line))
    }
    for line in pending.values():
        line.mask_terms(line.terms if len(line.terms) > MAX_SELECTIVE_TERMS else [])
    results = translate(
        [pending[index].build_source() if index in pending else line for index, line in enumerate(lines)]
    )
    first_results, isolated = [*results], dict[str, str]()  # the translation of each inexact term alone
    for round_number in count(1):
        for index, line in pending.items():
            line.set_translation(results[index].translation)
        inexact_texts = (term.span.text for line in pending.values() for term in line.list_inexact_terms())
        texts = [text for text in dict.fromkeys(inexact_texts) if text not in isolated]
        isolated |= zip(texts, (result.translation for result in translate(texts)), strict=True) if texts else ()
        for index, line in [*pending.items()]:
            line.check_endings(isolated)
            line.locate_absent_terms(isolated)
            if line.is_complete:
                results[index] = replace(results[index], translation=pending.pop(index).write_terms())
            else:
                line.mask_terms(line.list_absent_terms() if round_number < MAX_SELECTIVE_ROUNDS else line.terms)
        if not pending:
            break
        masked_results = translate([line.build_source() for line in pending.values()])
        for (index, line), result in zip(pending.items(), masked_results, strict=True):
            plain, placeholders = first_results[index].translation, line.placeholders.values()
            text = transfer_placeholders(line.source, plain, result.translation, placeholders)
            results[index] = replace(result, translation=text)
    return results


@dataclass
class _TermLine:
    source: str
    terms: list[Term]
    placeholders: dict[Term, str] = field(default_factory=dict)
    translation: str = ""
    ranges: dict[Term, Span] = field(default_factory=dict)  # in `translation`. One of `KEPT_KINDS` needs no change

    @property
    def is_complete(self) -> bool:
        """A translation may mention once what its source repeats."""
        return {term.translation for term in self.terms} == {term.translation for term in self.ranges}

    @cached_property
    def _is_in_capitals(self) -> bool:
        """A line that is one term, such as an acronym, does not count."""
        return is_in_capitals(self.source) and self.source.strip() != self.terms[0].span.text

    def list_absent_terms(self) -> list[Term]:
        return [term for term in self.terms if term not in self.ranges]

    def list_inexact_terms(self) -> list[Term]:
        return [term for term in self.terms if term not in self.ranges or self.ranges[term].kind == "inflected"]

    def mask_terms(self, terms: Sequence[Term]) -> None:
        self.placeholders |= {term: format_placeholder(f"term{term.span.start}") for term in terms}

    def build_source(self) -> str:
        replacements = [self.placeholders.get(term, term.span.text) for term in self.terms]
        return replace_spans(self.source, [term.span for term in self.terms], replacements)

    def set_translation(self, text: str) -> None:
        """Find the placeholders in `text`, and the terms that it has already, in any case and with any short ending."""
        self.translation = text
        self.ranges = {
            term: Span("placeholder", "", start := text.index(placeholder), start + len(placeholder))
            for term, placeholder in self.placeholders.items()
        }
        tokens = [*TOKEN_PATTERN.finditer(text)]
        code_offsets = {
            offset for span in find_spans(text) if span.kind not in {"number", "code"} for offset in range(*span[2:])
        }
        keys = [
            "" if token.start() in code_offsets else key
            for token, key in zip(tokens, compute_token_keys(text), strict=True)
        ]
        for term in sorted(self.list_absent_terms(), key=lambda term: -len(term.translation)):
            if indices := _find_token_run(keys, compute_token_keys(term.translation)):
                start, end = tokens[indices[0]].start(), tokens[indices[-1]].end()
                has_ending = keys[indices[-1]] != compute_token_keys(term.translation)[-1]
                kind = "inflected" if has_ending else "correct" if term.translation.islower() else "word"
                self.ranges[term] = Span(kind, text[start:end], start, end)
                keys[indices.start : indices.stop] = [""] * len(indices)

    def check_endings(self, isolated: Mapping[str, str]) -> None:
        """Mark a word for replacement if its ending is no inflection: its source or `isolated` translation has it."""
        for term, span in self.ranges.items():
            if span.kind == "inflected":
                keys = compute_token_keys(f"{term.span.text} {isolated[term.span.text]}")
                self.ranges[term] = span._replace(kind="word") if compute_token_keys(span.text)[-1] in keys else span

    def locate_absent_terms(self, isolated: Mapping[str, str]) -> None:
        """Find the words that resemble a term's `isolated` translation, its prescribed one or its source."""
        if not (terms := self.list_absent_terms()):
            return
        locator = PhraseLocator(self.translation)
        used_offsets = {offset for span in self.ranges.values() for offset in range(span.start, span.end)}
        is_free = np.array([word.kind == "word" and word.start not in used_offsets for word in locator.words], bool)
        for term in terms:
            if not WORDS_PATTERN.fullmatch(term.span.text):  # its numbers or symbols would be there twice
                continue
            start, end = term.span.start / len(self.source), term.span.end / len(self.source)
            phrases = dict.fromkeys([isolated[term.span.text], term.translation, term.span.text])
            locations = filter(None, (locator.locate([phrase], start, end, is_free) for phrase in phrases))
            location = max(locations, key=lambda location: location.similarity, default=None)
            if location and location.similarity >= MIN_SIMILARITY:
                is_free[location.start : location.stop] = False
                first, last = locator.words[location.start].start, locator.words[location.stop - 1].end
                self.ranges[term] = Span("word", self.translation[first:last], first, last)

    def write_terms(self) -> str:
        terms = sorted(
            (term for term, span in self.ranges.items() if span.kind not in KEPT_KINDS),
            key=lambda term: self.ranges[term].start,
        )
        return replace_spans(self.translation, [self.ranges[term] for term in terms], [*map(self._match_case, terms)])

    def _match_case(self, term: Term) -> str:
        """Return the term's translation in capitals if the source is, or capitalized at the start of a sentence."""
        span, text = self.ranges[term], term.translation
        if self._is_in_capitals:
            return text.upper()
        has_capital = (span.text or next(filter(str.isalpha, self.source), ""))[:1].isupper()
        if text.islower() and has_capital and SENTENCE_START_PATTERN.match(self.translation, endpos=span.start):
            return text[0].upper() + text[1:]
        return text


def _find_token_run(keys: list[str], term_keys: Sequence[str]) -> range | None:
    """Return the indices of the run of `keys` that equals `term_keys`, or else that has the shortest ending."""
    if not term_keys:
        return None
    *head, last = term_keys
    max_length = 2 * len(last) - 1 if len(last) >= MIN_STEM_CHARACTERS else len(last)
    runs = (
        range(index - len(head), index + 1)
        for index, key in enumerate(keys)
        if key.startswith(last) and len(key) <= max_length and keys[max(index - len(head), 0) : index] == head
    )
    return min(runs, key=lambda run: len(keys[run[-1]]), default=None)
