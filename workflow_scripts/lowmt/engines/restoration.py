"""Put each protected span into a translation exactly once, whatever the engine did with its substitute."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import pairwise

import regex

from lowmt.data.scripts import UNSPACED_CLASS
from lowmt.engines.base import TranslationWarning
from lowmt.engines.masking import MaskedSentence, MaskedSpan
from lowmt.engines.number_words import WORDS_BY_LANGUAGE, count_spelled_numbers
from lowmt.engines.spans import NUMERIC_KINDS, Span, convert_digits, find_spans

TEXT_SYMBOLS = {"©", "®", "™"}
SUBSTITUTE_POSITION = "\0"
INTEGER_PATTERN = regex.compile(r"\p{Sc}?\d{1,12}(?:[.,\s]\d{3}){0,4}\D*")  # with any unit or ordinal ending
# In a script without spaces, each character cluster counts as a word.
WORD_PATTERN = regex.compile(rf"(?=[{UNSPACED_CLASS}])\X|[^\s\p{{P}}]+(?:\p{{P}}+[^\s\p{{P}}]+)*")
SPACED_WORD_PATTERN = regex.compile(rf"(?![{UNSPACED_CLASS}])\w")
SPACED_TEXT_PATTERN = regex.compile(rf"(?![{UNSPACED_CLASS}])[\w.,]")

# Quotation marks or brackets around nothing, or around a placeholder that the engine may have invented.
EMPTY_ENCLOSURE_PATTERN = regex.compile(r"""(?<!\S)([«“"(\[]\s?)(?:%[a-z])?\s?([»”")\]])""")
# These get their arguments by position.
UNNUMBERED_PLACEHOLDER_PATTERN = regex.compile(r"%(?![%({]|\d+(?:\$|$))|\{(?::[^{}]*)?\}")


def restore_spans(translation: str, source: MaskedSentence, language: str) -> tuple[str, list[TranslationWarning]]:
    """Return `translation` with the spans of `source`, a sentence in `language`, in place of their substitutes.

    A span takes the position of its own substitute; else that of an unclaimed span of the same kind, which the engine
    altered; else its relative position in the source. Spans that the source does not have are deleted, except a
    number that it may spell out. The second result is the warnings.
    """
    spans = source.spans
    translation = _fill_empty_enclosures(translation.replace(SUBSTITUTE_POSITION, ""), spans)
    output_spans = find_spans(translation)
    if not output_spans and not spans:
        return translation, []
    expected = {index: matches[0] for index, span in enumerate(spans) if (matches := find_spans(span.substitute))}
    assignment: dict[int, int] = {}  # from an index of `output_spans` to one of `spans`
    _assign_spans(dict(enumerate(output_spans)), expected, assignment, _normalize_span_text)
    exact_matches = {*assignment.values()}
    unassigned = {index: match for index, match in enumerate(output_spans) if index not in assignment}
    spelled_indices = _find_spelled_numbers(unassigned, source.text, language)
    altered = {index: match for index, match in unassigned.items() if index not in spelled_indices}
    _assign_spans(altered, expected, assignment, _get_match_kind)

    texts_by_value = defaultdict[str, set[str]](set)
    for index, match in expected.items():
        texts_by_value[_normalize_span_text(match)].add(spans[index].text)
    is_ambiguous = any(len(texts) > 1 for texts in texts_by_value.values())
    warnings: list[TranslationWarning] = (
        ["estimated_position"] if is_ambiguous or len(exact_matches) < len(spans) else []
    )
    insertions: list[tuple[int, int]] = []  # an offset in `text`, and an index of `spans`
    text, position, has_emoji = "", 0, any(span.kind == "emoji" for span in spans)
    for index, match in enumerate(output_spans):
        text, position = text + translation[position : match.start], match.end
        if index in assignment:
            prefix, suffix = _get_translated_affixes(match, spans[assignment[index]])
            insertions.append((len(text) + len(prefix), assignment[index]))
            text += prefix + SUBSTITUTE_POSITION + suffix
        elif index in spelled_indices:
            text += match.text
        elif match.kind == "emoji" and match.text in TEXT_SYMBOLS and not has_emoji:
            text += match.text  # the source may spell it out
        elif language not in WORDS_BY_LANGUAGE and _may_translate_number_word(match, texts_by_value):
            text += match.text  # deleting a correct quantity would change the meaning as much as keeping a wrong one
            warnings.append("added_number")
        else:
            text = text if SPACED_WORD_PATTERN.match(translation, pos=position) else text.rstrip(" ")
            if match.kind in NUMERIC_KINDS and _normalize_span_text(match) not in texts_by_value:
                warnings.append("added_number")
    text += translation[position:]
    if missing := sorted(set(range(len(spans))) - {*assignment.values()}):
        insertions += zip(_estimate_offsets(text, [spans[index] for index in missing]), missing, strict=True)
    return _insert_spans(text, _keep_source_order(sorted(insertions), spans), spans), warnings


def _find_spelled_numbers(output_spans: dict[int, Span], source: str, language: str) -> set[int]:
    """Return the keys of the `output_spans` that are an integer which `source` writes without digits."""
    matches = {index: match for index, span in output_spans.items() if (match := INTEGER_PATTERN.fullmatch(span.text))}
    counts, indices = count_spelled_numbers(source, language) if matches else Counter[int](), set()
    for index, match in matches.items():
        if counts[value := int("".join(filter(str.isdecimal, match[0])))]:
            counts[value] -= 1
            indices.add(index)
    return indices


def _may_translate_number_word(match: Span, expected_values: Iterable[str]) -> bool:
    """Return whether `match` is an integer, and neither a repeat nor a fragment of one of the source's spans."""
    digits = _normalize_span_text(match)
    return bool(INTEGER_PATTERN.fullmatch(match.text)) and not any(digits in value for value in expected_values)


def _fill_empty_enclosures(translation: str, spans: list[MaskedSpan]) -> str:
    """Put the substitute of an enclosed span back where the engine dropped it and wrote the enclosure."""
    for span in spans:
        is_dropped = span.is_enclosed and span.substitute not in translation
        if is_dropped and (match := EMPTY_ENCLOSURE_PATTERN.search(translation)):
            content = span.substitute + match[1][1:]  # with the same padding on both sides
            translation = translation[: match.end(1)] + content + translation[match.start(2) :]
    return translation


def _normalize_span_text(span: Span) -> str:
    """Return what identifies a substitute. An engine may change the digits' script, the separators or the case."""
    return (
        " ".join(regex.findall(r"\d+", convert_digits(span.text, "0")))
        if span.kind in NUMERIC_KINDS
        else span.text.lower()
    )


def _get_translated_affixes(match: Span, span: MaskedSpan) -> tuple[str, str]:
    """Return what the engine wrote around a bare number for the source's words, as in `COVID-19` or `5 %`."""
    if match.kind not in NUMERIC_KINDS or not (span.text[0] + span.text[-1]).isdecimal():
        return "", ""
    prefix, suffix = regex.fullmatch(r"(\D*).*\d(\D*)", match.text).groups()
    return prefix if match.kind == "code" else "", suffix


def _get_match_kind(span: Span) -> str:
    return "number" if span.kind in NUMERIC_KINDS else span.kind


def _assign_spans(
    output_spans: dict[int, Span], expected: dict[int, Span], assignment: dict[int, int], get_key: Callable[[Span], str]
) -> None:
    """Extend `assignment`: pair the unassigned `output_spans` and `expected` spans of the same key, in order."""
    assigned, unassigned = {*assignment.values()}, defaultdict[str, deque[int]](deque)
    for index, span in expected.items():
        if index not in assigned:
            unassigned[get_key(span)].append(index)
    for index, span in output_spans.items():
        if index not in assignment and (queue := unassigned[get_key(span)]):
            assignment[index] = queue.popleft()


def _estimate_offsets(text: str, spans: list[MaskedSpan]) -> list[int]:
    """Return the word boundary of `text` that is nearest to each span's relative position in the source."""
    words = [match.span() for match in WORD_PATTERN.finditer(text)] or [(0, len(text))]
    midpoints = [(start + end) / 2 for start, end in words]
    offsets = []
    for span in spans:
        word_count = bisect_left(midpoints, words[0][0] + span.position * (words[-1][1] - words[0][0]))
        follows_word = word_count == len(words) or (word_count > 0 and span.joins_previous and "</" in span.text)
        offsets.append(words[word_count - 1][1] if follows_word else words[word_count][0])
    return offsets


def _keep_source_order(insertions: list[tuple[int, int]], spans: list[MaskedSpan]) -> list[tuple[int, int]]:
    """Order the tags and the unnumbered placeholders as in the source, so that markup and format strings stay valid."""
    tags = [index for index, span in enumerate(spans) if span.kind == "tag"]
    placeholders = [
        index
        for index, span in enumerate(spans)
        if span.kind == "placeholder" and UNNUMBERED_PLACEHOLDER_PATTERN.match(span.text)
    ]
    queues = {index: queue for queue in (deque(tags), deque(placeholders)) for index in queue}
    return [(offset, queues[index].popleft() if index in queues else index) for offset, index in insertions]


def _insert_spans(text: str, insertions: list[tuple[int, int]], spans: list[MaskedSpan]) -> str:
    """Insert each span at its offset in `text`, in place of the `SUBSTITUTE_POSITION` there if it has one."""
    offsets = [offset for offset, _ in insertions]
    parts = [text[start:end] for start, end in pairwise([0, *offsets, len(text)])]
    result, follows_span = parts[0], False
    for (offset, index), part in zip(insertions, parts[1:], strict=True):
        span, has_substitute = spans[index], text.startswith(SUBSTITUTE_POSITION, offset)
        following, is_tag = part.removeprefix(SUBSTITUTE_POSITION), span.kind == "tag"
        # A tag touches the words that it encloses, as in the source.
        if is_closing := is_tag and "</" in span.text:
            result = result.rstrip(" ") if span.joins_previous else result
        elif is_tag and span.joins_next:
            following = following.lstrip(" ")
        # Where the engine or the estimate would merge the span with a word or another span, a space separates them.
        keeps_joins = has_substitute or is_tag
        has_affix = has_substitute and span.kind == "number" and span.text[-1].isdecimal()
        if follows_span and not is_tag:
            result += " " * (not span.follows_span)
        elif (follows_span or SPACED_TEXT_PATTERN.match(result[-1:])) and not (span.joins_previous and keeps_joins):
            result += " "
        needs_space = SPACED_WORD_PATTERN.match(following) and not (span.joins_next and keeps_joins)
        result += (
            span.text
            + " " * bool(needs_space and not (has_affix and following[0].isalpha() and not following[0].isupper()))
            + following
        )
        follows_span = not following and not (is_tag and span.joins_next and not is_closing)
    return result.strip(" ")
