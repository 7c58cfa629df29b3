"""The one translation path, for evaluation, synthetic corpora and exports alike.

line -> cells -> sentences -> mask spans -> engine -> restore spans -> line
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Protocol

import polars as pl
import regex

from lowmt.data.normalization import LINE_BREAK_PATTERN
from lowmt.data.segmentation import split_sentences
from lowmt.engines.base import Engine, Hypothesis, TranslationWarning
from lowmt.engines.expressions import split_form_fields
from lowmt.engines.masking import MaskedSentence, fill_slots, mask_sentence
from lowmt.engines.restoration import restore_spans
from lowmt.engines.spans import SLOT, convert_digits, replace_spans

type LinePart = str | MaskedSentence
"""Text that is kept as it is, or a sentence to translate."""

LETTER_PATTERN = regex.compile(r"\p{L}")
# With the markers of a list item, a heading or a quotation.
LIST_LABEL = "(?:[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})"
INDENT_PATTERN = regex.compile(
    rf"\s*(?:(?:[-*+•·>]|#{{1,6}}|\[[ xX]\]|\(?(?:\d{{1,3}}|{LIST_LABEL})\)|{LIST_LABEL}\.(?= +\p{{Lu}})) +)*"
    r"(?:\d{1,9}(?:[,;|)](?=\p{L}{2})|[.:](?=\p{Lu})))?"  # a row's number, as in `1,Open`
)
LINE_BREAK = regex.compile(LINE_BREAK_PATTERN)
FULL_WIDTH_STOPS = tuple("。！？")  # no space follows them
SENTENCE_SEPARATOR = "\n"  # between the parts of a line, until its translations are known
WARNING_PENALTY = 0.7  # of the confidence, for a translation that is too short or had a repetition


@dataclass(frozen=True)
class Translation:
    translation: str
    origin: Literal["memory", "model"] = "model"  # `memory` if every sentence of the line is an approved one
    confidence: float = 1.0  # from 0 to 1. It ranks the lines of one system, and is not a probability
    warnings: tuple[TranslationWarning, ...] = ()


class Pipeline(Protocol):
    batch_lines: int

    def translate(self, lines: Sequence[str], *, with_details: bool = False) -> list[Translation]: ...

    def close(self) -> None: ...


class TranslationPipeline:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.batch_lines = engine, engine.batch_lines

    def translate(self, lines: Sequence[str], *, with_details: bool = False) -> list[Translation]:
        """Translate `lines`. Without `with_details`, an engine may skip the work that only the confidence needs."""
        parts_by_line = [[*self._split_line(line)] for line in lines]
        texts = pl.Series(
            [part.text for parts in parts_by_line for part in parts if not isinstance(part, str) and part.text],
            dtype=pl.String,
        )
        if texts.is_empty():
            hypotheses: Iterator[Hypothesis] = iter(())
        elif with_details:
            hypotheses = iter(self.engine.translate_with_details(texts))
        else:
            hypotheses = map(Hypothesis, self.engine.translate(texts))
        return [_join_line(parts, hypotheses, self.engine.source) for parts in parts_by_line]

    def close(self) -> None:
        """Do nothing: an in-process engine holds no external resource."""

    def _split_line(self, line: str) -> Iterator[LinePart]:
        for index, cell in enumerate(line.split("\t") if line.strip() else ()):
            indent = INDENT_PATTERN.match(cell := LINE_BREAK.sub(" ", cell).replace("\ufeff", ""))[0]
            digit_zero = self.engine.target_digit_zero
            yield "\t" * (index > 0) + (convert_digits(indent, digit_zero) if digit_zero else indent)
            for label, blank in split_form_fields(cell[len(indent) :].strip()):
                yield from self._split_sentences(label)
                yield blank

    def _split_sentences(self, text: str) -> Iterator[LinePart]:
        spans = self.engine.find_spans(text)
        template = replace_spans(text, spans, [SLOT] * len(spans))
        if not LETTER_PATTERN.search(template):
            if any(span.kind == "foreign" and LETTER_PATTERN.search(span.text) for span in spans):
                yield MaskedSentence(text, "", "", [])
            else:
                yield text
            return
        remaining_spans, end = iter(spans), 0
        for sentence in (
            split_sentences(template, self.engine.source) if self.engine.needs_single_sentences else [template]
        ):
            start, sentence_spans = template.index(sentence, end), [*islice(remaining_spans, sentence.count(SLOT))]
            has_letters = LETTER_PATTERN.search(sentence)
            yield SENTENCE_SEPARATOR if end and has_letters and sentence[0] != SLOT else template[end:start]
            if has_letters:
                yield mask_sentence(sentence, sentence_spans, self.engine.get_substitute, self.engine.target_digit_zero)
            else:
                yield fill_slots(sentence, [span.text for span in sentence_spans])
            end = start + len(sentence)


def get_sentence_separator(preceding_text: str) -> str:
    return "" if preceding_text.endswith(FULL_WIDTH_STOPS) else " "


def _join_line(parts: Iterable[LinePart], hypotheses: Iterator[Hypothesis], language: str) -> Translation:
    """Assemble a line from its `parts` in `language`, taking one of `hypotheses` for each sentence."""
    text, warnings, weighted_confidence, total_weight = "", list[TranslationWarning](), 0.0, 0
    for part in parts:
        if isinstance(part, str):
            text += get_sentence_separator(text) if part == SENTENCE_SEPARATOR else part
            continue
        hypothesis = next(hypotheses) if part.text else Hypothesis("", 0.0, ["unseen_words"])
        restored, restoration_warnings = restore_spans(hypothesis.text, part, language)
        text += part.prefix + restored + part.suffix
        warnings += *hypothesis.warnings, *restoration_warnings
        penalty = WARNING_PENALTY if {"too_short", "repetition"}.intersection(hypothesis.warnings) else 1
        weight = len(part.text) or len(part.prefix)
        weighted_confidence, total_weight = (
            weighted_confidence + weight * penalty * hypothesis.confidence,
            total_weight + weight,
        )
    confidence = round(weighted_confidence / total_weight, 3) if total_weight else 1.0
    return Translation(text, confidence=confidence, warnings=tuple(dict.fromkeys(warnings)))
