"""Rewrite a memory entry with blanks or inline code in the form that its sentence has in a document."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import count

import regex

from lowmt.engines.expressions import BLANK, WORD_TAG_PATTERN, find_source_spans, split_form_fields
from lowmt.engines.spans import Span, replace_spans

CODE_STARTS = ("`", "<code>")
VARIANT_HINT_PATTERN = regex.compile("|".join([BLANK, *CODE_STARTS]))


def generate_entry_variants(source: str, translation: str) -> Iterator[tuple[str, str]]:
    """Yield the pair of each form field, with a tag such as `{x1}` for each piece of code and each inner blank."""
    if not VARIANT_HINT_PATTERN.search(source):
        return
    source_fields, target_fields = ([label for label, _ in split_form_fields(text)] for text in (source, translation))
    if [*map(bool, source_fields)] == [*map(bool, target_fields)]:
        pairs = filter(None, map(_replace_literals, source_fields, target_fields, strict=True))
        yield from (pair for pair in pairs if any(map(str.isalpha, pair[0])))


def renumber_word_tags(text: str) -> tuple[str, dict[str, str]]:
    """Return `text` with its tags numbered from `{x1}`, and the original tag of each new one."""
    numbers, tags = count(1), dict[str, str]()

    def renumber_tag(match: regex.Match[str]) -> str:
        tags[tag := f"{{x{next(numbers)}}}"] = match[0]
        return tag

    return WORD_TAG_PATTERN.sub(renumber_tag, text), tags


def _replace_literals(source: str, translation: str) -> tuple[str, str] | None:
    """Return the pair with tags for its blanks and code, or `None` if its sides have different ones."""
    source_spans, target_spans = _find_literals(source), _find_literals(translation)
    if sorted(map(_get_literal_key, source_spans)) != sorted(map(_get_literal_key, target_spans)):
        return None
    source_tags = [f"{{x{index + 1}}}" for index in range(len(source_spans))]
    tags_by_key = defaultdict[str, deque[str]](deque)
    for span, tag in zip(source_spans, source_tags, strict=True):
        tags_by_key[_get_literal_key(span)].append(tag)
    target_tags = [tags_by_key[_get_literal_key(span)].popleft() for span in target_spans]
    return replace_spans(source, source_spans, source_tags), replace_spans(translation, target_spans, target_tags)


def _find_literals(text: str) -> list[Span]:
    return [span for span in find_source_spans(text) if span.kind == "blank" or span.text.startswith(CODE_STARTS)]


def _get_literal_key(span: Span) -> str:
    return "" if span.kind == "blank" else span.text
