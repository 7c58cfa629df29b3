"""Separate a text from its inline markup: pairs of tags, and Markdown's emphasis and links."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from lowmt.engines.spans import find_spans

MAX_ELEMENTS, MAX_DEPTH = 500, 20
# These may stand for a word or separate two, so they stay in the text.
VOID_TAG_PATTERN = regex.compile(r"(?i)<(?:!|(?:br|hr|img|input|wbr)\b)|<.*(?:\s.*/>$|</)")
TAG_NAME_PATTERN = regex.compile(r"</?([^\s>]+)")
MARKDOWN_PATTERN = regex.compile(
    r"(?<!\\)(?:(?P<opening>!?\[|(?<![\w*])(?:\*{1,3}|_{1,3}(?=[^_]{0,20}[^\W_])|~~)"  # `___/___` is a blank
    r"(?=[^\s*~])(?![.,;:)](?:\s|$)))"
    r"""|(?P<link>\](?:\((?:[^\s()]|\([^\s()]{0,200}\)){0,2000}(?: "[^"]{0,500}")?\)|\[[^\[\]]{0,100}\])?)"""
    r"|(?P<closing>(?<=\S)(?:\*{1,3}|(?<!_)_{1,3}(?!_)|~~)(?![^\W_])))"
)
MARKUP_HINT_PATTERN = regex.compile(r"[<*_~\]]")


@dataclass
class Element:
    opening: str
    closing: str
    start: int  # of its content, in the text without markup
    end: int
    children: list[Element] = field(default_factory=list)

    def iterate_descendants(self) -> Iterator[Element]:
        for child in self.children:
            yield child
            yield from child.iterate_descendants()


class Delimiter(NamedTuple):
    start: int
    end: int
    name: str  # that an opening and its closing share. That of a tag starts with `<`
    role: str  # `opening`, `closing`, or `anchor` for a tag such as `<x1/>`


def parse_markup(text: str) -> tuple[str, Element]:
    """Return `text` without its markup, and a root element that has the markup as its children.

    Text whose tags are not well nested, or that exceeds `MAX_ELEMENTS` or `MAX_DEPTH`, is returned whole.
    """
    delimiters = _pair_delimiters(_find_delimiters(text)) if MARKUP_HINT_PATTERN.search(text) else []
    stack, plain, position = [Element("", "", 0, 0)], "", 0
    for start, end, _, role in delimiters if len(delimiters) <= 2 * MAX_ELEMENTS else ():
        plain, position = plain + text[position:start], end
        if role == "closing":
            element = stack.pop()
            content = plain[element.start :]
            element.closing, element.end = text[start:end], element.start + len(content.rstrip())
            element.start = element.end - len(content.strip())
        else:
            stack[-1].children.append(element := Element(text[start:end], "", len(plain), len(plain)))
            stack += [element] * (role == "opening")
    plain += text[position:]
    stack[0].end = len(plain)
    return plain, stack[0]


def _find_delimiters(text: str) -> list[Delimiter]:
    delimiters, is_protected = [], bytearray(len(text))
    for span in find_spans(text):
        is_protected[span.start : span.end] = b"\1" * len(span.text)
        if span.kind == "tag" and not VOID_TAG_PATTERN.match(span.text):
            role = "anchor" if span.text.endswith("/>") else "closing" if span.text[1] == "/" else "opening"
            delimiters.append(Delimiter(span.start, span.end, f"<{TAG_NAME_PATTERN.match(span.text)[1].lower()}", role))
    for match in MARKDOWN_PATTERN.finditer(text):
        if not is_protected[match.start()]:
            name = "[" if match["link"] or match[0].endswith("[") else match[0]
            delimiters.append(Delimiter(match.start(), match.end(), name, "opening" if match["opening"] else "closing"))
    outermost, end = [], 0
    for delimiter in sorted(delimiters):  # the address of a link may look like a tag
        if delimiter.start >= end:
            outermost.append(delimiter)
            end = delimiter.end
    return outermost


def _pair_delimiters(delimiters: list[Delimiter]) -> list[Delimiter]:
    """Return the well-nested `delimiters`, or none if a tag is not. Markdown's unpaired ones are ordinary text."""
    paired, stack = list[Delimiter](), list[Delimiter]()
    for delimiter in delimiters:
        is_tag = delimiter.name.startswith("<")
        if delimiter.role != "closing":
            (paired if delimiter.role == "anchor" else stack).append(delimiter)
            if len(stack) > MAX_DEPTH:
                return []
            continue
        index = len(stack) - 1
        while index >= 0 and stack[index].name != delimiter.name and not stack[index].name.startswith("<"):
            index -= 1
        if index >= 0 and stack[index].name == delimiter.name:
            is_link_or_emphasis = delimiter.name != "[" or delimiter.end - delimiter.start > 1
            paired += [stack[index], delimiter] * is_link_or_emphasis
            del stack[index:]
        elif is_tag:
            return []
    return [] if any(delimiter.name.startswith("<") for delimiter in stack) else sorted(paired)
