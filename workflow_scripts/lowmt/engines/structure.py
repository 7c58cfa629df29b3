"""Reduce a text with structure to plain texts: its lines, ICU messages, block tags and inline markup."""

from collections.abc import Sequence

import regex

from lowmt.engines.composition import (
    Request,
    Translate,
    concatenate_parts,
    keep_padding,
    run_requests,
)
from lowmt.engines.icu import ARGUMENT_PATTERN, request_message
from lowmt.engines.markup import MARKUP_HINT_PATTERN, parse_markup
from lowmt.engines.markup_projection import request_projection
from lowmt.engines.pipeline import Translation
from lowmt.engines.spans import find_spans

STRUCTURE_HINT_PATTERN = regex.compile(rf"{MARKUP_HINT_PATTERN.pattern}|{ARGUMENT_PATTERN.pattern}")
BLOCK_TAG_PATTERN = regex.compile(
    r"(?i)</?(?:p|div|h[1-6]|[uod]l|li|d[td]|table|t[rdh]|thead|tbody|caption|blockquote|section|title|option)[\s>]"
)


def translate_structured(lines: Sequence[str], translate: Translate) -> list[Translation]:
    """Translate `lines` with `translate`, which gets no ICU message, block tag or well-nested inline markup."""
    return run_requests((request_message(line, _request_blocks) for line in lines), translate)


def _request_blocks(text: str) -> Request:
    parts, position = list[str | Request](), 0
    for span in find_spans(text) if BLOCK_TAG_PATTERN.search(text) else ():
        if BLOCK_TAG_PATTERN.match(span.text):
            parts += *keep_padding(text[position : span.start], _request_inline), span.text
            position = span.end
    return (
        concatenate_parts([*parts, *keep_padding(text[position:], _request_inline)]) if parts else _request_inline(text)
    )


def _request_inline(text: str) -> Request:
    return request_projection(*parse_markup(text))
