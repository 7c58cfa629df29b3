"""Replace a sentence's protected spans with substitutes that the engine can carry, or remove them."""

from collections.abc import Callable
from itertools import accumulate, count
from typing import NamedTuple

import regex

from lowmt.engines.expressions import get_leading_number
from lowmt.engines.spans import SLOT, Span, convert_digits
from lowmt.tokenization.markers import MARKERS

# They are no part of the syntax, so at a sentence's edge they bypass the engine.
NON_WORD_KINDS = {"tag", "emoji", "symbol"}
MAX_NUMBER_DIGITS = 100
LETTER_PATTERN = regex.compile(r"[\p{L}\p{M}]")
ENCLOSURES = {"()", "[]", '""', "“”", "«»"}  # they are removed with their span
# They separate an edge from the sentence, as the colon does in `%s: not found`.
PREFIX_SEPARATORS, SUFFIX_SEPARATORS = " :;,.)]-–—", " (["


class MaskedSpan(NamedTuple):
    kind: str
    text: str  # as the translation must have it
    substitute: str  # as the engine gets it; empty if it is removed
    position: float  # the fraction of the sentence's letters that precede it
    joins_previous: bool  # whether it touches what precedes it
    joins_next: bool
    follows_span: bool  # whether it touches the preceding span
    is_enclosed: bool  # whether the engine gets its substitute between quotation marks or brackets


class MaskedSentence(NamedTuple):
    prefix: str  # that bypasses the engine
    text: str
    suffix: str
    spans: list[MaskedSpan]


def mask_sentence(
    template: str, spans: list[Span], get_substitute: Callable[[Span, str], str], digit_zero: str | None
) -> MaskedSentence:
    """Mask `template`, which has letters and a `SLOT` for each of `spans`. Numbers get the digits of `digit_zero`."""
    if not spans:
        return MaskedSentence("", template, "", [])
    parts = template.split(SLOT)  # the span at an index lies between the part at that index and the next
    letter_counts = [*accumulate(len(LETTER_PATTERN.findall(part)) for part in parts)]
    masked, marker_count, texts_by_number = [], 0, dict[int, str]()
    for index, span in enumerate(spans):
        position = letter_counts[index] / letter_counts[-1]
        is_removed = span.kind == "marker" or (span.kind in NON_WORD_KINDS and position in {0, 1})
        marker = MARKERS[marker_count % len(MARKERS)]
        substitute = "" if is_removed else get_substitute(get_leading_number(span), marker)
        if substitute.isdecimal():
            substitute = _make_unique(substitute, span.text, texts_by_number)
        elif substitute:
            marker_count += marker in substitute
        text = convert_digits(span.text, digit_zero) if digit_zero and span.kind == "number" else span.text
        enclosure = parts[index][-1:] + parts[index + 1][:1]
        is_enclosed = bool(substitute) and enclosure in ENCLOSURES
        if not substitute and enclosure in ENCLOSURES:
            text, parts[index], parts[index + 1] = text.join(enclosure), parts[index][:-1], parts[index + 1][1:]
        joins_previous = not parts[index][-1:].isspace() and bool(parts[index] or index)
        joins_next = not parts[index + 1][:1].isspace() and bool(parts[index + 1] or index + 1 < len(spans))
        follows_span = index > 0 and not parts[index]
        masked.append(
            MaskedSpan(span.kind, text, substitute, position, joins_previous, joins_next, follows_span, is_enclosed)
        )

    # The letterless edges bypass the engine, up to the innermost span that it would not get anyway.
    removed = [index for index, span in enumerate(masked) if not span.substitute]
    first = max((index + 1 for index in removed if masked[index].position == 0), default=0)
    last = min((index for index in removed if masked[index].position == 1), default=len(masked))
    inner = SLOT.join(parts[first : last + 1])
    start = len(inner) - len(inner.lstrip(PREFIX_SEPARATORS)) if first else 0
    end = len(inner.rstrip(SUFFIX_SEPARATORS)) if last < len(masked) else len(inner)
    text = fill_slots(inner[start:end], [span.substitute or _get_gap(span) for span in masked[first:last]])
    return MaskedSentence(
        fill_slots(SLOT.join([*parts[:first], inner[:start]]), [span.text for span in masked[:first]]),
        regex.sub(" +(?=[ .,;:])", "", text) if any(first <= index < last for index in removed) else text,
        fill_slots(SLOT.join([inner[end:], *parts[last + 1 :]]), [span.text for span in masked[last:]]),
        masked[first:last],
    )


def _make_unique(substitute: str, text: str, texts_by_number: dict[int, str]) -> str:
    """Return the number `substitute`, or a new one if it replaces another `text`: the two could be swapped."""
    if len(substitute) > MAX_NUMBER_DIGITS or texts_by_number.setdefault(int(substitute), text) == text:
        return substitute
    number = next(number for number in count(len(texts_by_number) + 10) if number not in texts_by_number)
    texts_by_number[number] = text
    return convert_digits(str(number), chr(ord(substitute[0]) - int(substitute[0])))


def fill_slots(template: str, texts: list[str]) -> str:
    parts = template.split(SLOT)
    return parts[0] + "".join(text + part for text, part in zip(texts, parts[1:], strict=True))


def _get_gap(span: MaskedSpan) -> str:
    """Return what replaces a removed span: a space if the words on both sides would otherwise be joined."""
    return " " if span.joins_previous and span.joins_next and "</" not in span.text else ""
