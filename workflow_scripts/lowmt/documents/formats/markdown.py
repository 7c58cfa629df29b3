"""CommonMark with GitHub's extensions. The parser reports offsets, so only the text of each block is replaced."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pyromark

from lowmt.data.archives import Document
from lowmt.documents.formats.html import TEMPLATE_EXPRESSION, HtmlParser
from lowmt.documents.formats.markdown_writing import OPTIONS, MarkdownSegment, MarkdownTableSegment, get_tag_name
from lowmt.documents.segments import Code, Role
from lowmt.documents.templates import Template, iterate_segments, render_template
from lowmt.documents.text_files import read_text_file
from lowmt.documents.translator import SegmentTranslator

INLINE_NAMES = frozenset(
    {"Text", "Code", "InlineMath", "DisplayMath", "InlineHtml", "FootnoteReference", "SoftBreak", "HardBreak"}
    | {"Emphasis", "Strong", "Strikethrough", "Link", "Image"}
)
# The syntax of site generators: templates, wiki links, attribute lists and emoji names.
EXTENSION_PATTERN = re.compile(
    f"({TEMPLATE_EXPRESSION}"
    r"|!?\[\[[^\[\]]{1,200}\]\]|\{[:.#][^{}]{1,200}\}|\B:[a-z_]{2,40}:\B|\[TOC\])"
)
DIRECTIVE_PATTERN = re.compile(r":::|!!! |\?\?\? |\{%[^{}]*%\}$|\{:[^{}]*\}$")  # a line that must stay a line


class Event(NamedTuple):
    kind: str  # `Start`, `End`, or the same as `name`
    name: str
    data: Any
    start: int  # an offset in the UTF-8 bytes
    end: int


class Block(NamedTuple):
    start: int
    end: int
    template: Template


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    file = read_text_file(document)
    source = file.text.encode()
    blocks = [*_iterate_blocks(source, translator)]
    translator.translate_segments(segment for block in blocks for segment in iterate_segments(block.template))
    parts, position = list[str](), 0
    for block in blocks:
        if any(segment.is_changed for segment in iterate_segments(block.template)):
            parts += source[position : block.start].decode(), render_template(block.template)
            position = block.end
    return file.encode("".join([*parts, source[position:].decode()]))


def _iterate_events(text: str) -> Iterator[Event]:
    for event, offsets in pyromark.events_with_range(text, options=OPTIONS):
        kind, data = (event, None) if isinstance(event, str) else next(iter(event.items()))
        name = get_tag_name(data) if kind in {"Start", "End"} else kind
        yield Event(kind, name, data, offsets["start"], offsets["end"])


def _iterate_blocks(source: bytes, translator: SegmentTranslator) -> Iterator[Block]:
    """Yield each run of inline events, and each block of HTML."""
    html_parser, parent_name = HtmlParser(translator.source, translator.target), ""
    for is_inline, group in groupby(_iterate_events(source.decode()), lambda event: event.name in INLINE_NAMES):
        events = [*group]
        if is_inline:
            if parent_name not in {"CodeBlock", "MetadataBlock"} and html_parser.is_translatable:
                segment_class = MarkdownTableSegment if parent_name == "TableCell" else MarkdownSegment
                parser = HtmlParser(translator.source, translator.target, segment_class)
                yield InlineReader(source, parser).read_block(events)
            continue
        parent_name = events[-1].name if events[-1].kind == "Start" else ""
        for event in events:
            markup = source[event.start : event.end].decode() if event[:2] == ("Start", "HtmlBlock") else ""
            if markup and not re.search(r"\n\s*>", markup):  # a quotation's markers would be read as text
                html_parser.add_markup(markup)
                yield Block(event.start, event.end, html_parser.finish_template())


class InlineReader:
    """Adds inline events to an `HtmlParser`, which handles the tags among them."""

    def __init__(self, source: bytes, parser: HtmlParser) -> None:
        self.source, self.parser = source, parser

    def read_block(self, events: list[Event]) -> Block:
        index, link_starts = 0, list[Event]()
        end = events[-1].end
        while index < len(events):
            event, last_index = events[index], index
            if event.kind == "Text":
                while last_index + 1 < len(events) and events[last_index + 1].kind == "Text":
                    last_index += 1
                self._add_text("".join(text.data for text in events[index : last_index + 1]), event, events[last_index])
            elif event.kind == "Start" and (event.name == "Image" or self._is_autolink(event)):
                while events[last_index][:2] != ("End", event.name) or events[last_index].end != event.end:
                    last_index += 1
                self._add_image_or_autolink(events[index : last_index + 1])
            elif event.name in {"SoftBreak", "HardBreak"}:
                self._add_line_break(event, self._get_start(events[index + 1]) if index + 1 < len(events) else end)
            elif event.name == "Link":
                link_starts += [event] * (event.kind == "Start")
                markup = "[" if event.kind == "Start" else self._format_link_end(link_starts.pop(), events[index - 1])
                self.parser.content.append(Code(Role[event.kind.upper()], markup, "a"))
            else:
                self._add_code(event)
            index = last_index + 1
        return Block(self._get_start(events[0]), self._get_end(events[-1]), self.parser.finish_template())

    def _get_markup(self, start: int, end: int) -> str:
        return self.source[start:end].decode()

    def _get_start(self, event: Event) -> int:
        """Return the offset of `event`, with the backslash that escapes its first character."""
        if event.kind == "End":  # of a link whose text ends with a line break
            return self.source.rindex(b"]", event.start, event.end)
        return event.start - (event.kind == "Text" and self.source[event.start - 1 : event.start] == b"\\")

    def _get_end(self, event: Event) -> int:
        """Return the offset after `event`. That of a collapsed link omits its `[]`."""
        is_collapsed = event.name in {"Link", "Image"} and self.source[event.end - 1 : event.end + 2] == b"][]"
        return event.end + 2 * is_collapsed

    def _is_autolink(self, event: Event) -> bool:
        return event.name == "Link" and self.source[event.start] == ord("<")

    def _add_text(self, text: str, first: Event, last: Event) -> None:
        if not self.parser.is_translatable or DIRECTIVE_PATTERN.match(text):
            self.parser.add_untranslated(self._get_markup(self._get_start(first), last.end))
            return
        for index, part in enumerate(EXTENSION_PATTERN.split(text)):
            self.parser.content.append(Code(Role.WORD, part) if index % 2 else part)

    def _add_line_break(self, event: Event, next_start: int) -> None:
        """Add a break with the next line's indentation and quotation markers, or a space for an ordinary line end."""
        line = self._get_markup(self.source.rfind(b"\n", 0, event.start) + 1, event.start)
        next_line = self.source[next_start : next_start + 200].decode(errors="ignore").partition("\n")[0]
        markup = self._get_markup(event.start, next_start)
        if DIRECTIVE_PATTERN.match(line.lstrip("> \t")) or DIRECTIVE_PATTERN.match(next_line):
            self.parser.content.append(Code(Role.BOUNDARY, markup, "line"))
        else:
            self.parser.content.append(Code(Role.BREAK, markup, "line") if event.name == "HardBreak" else " ")

    def _add_code(self, event: Event) -> None:
        markup = self._get_markup(event.start, event.end) if event.kind == event.name else ""
        if event.name == "InlineHtml":
            self.parser.add_markup(markup)
        elif markup:
            self.parser.content.append(Code(Role.ANCHOR if event.name == "FootnoteReference" else Role.WORD, markup))
        else:
            is_double = event.name == "Strong" or self.source.startswith(b"~~", event.start)
            delimiter = chr(self.source[event.start]) * (1 + is_double)
            self.parser.content.append(Code(Role[event.kind.upper()], delimiter, event.name))

    def _add_image_or_autolink(self, events: list[Event]) -> None:
        start, *inner, _ = events
        if start.name == "Image" and inner and all(event.kind == "Text" for event in inner):
            description = self.parser.segment_class(["".join(event.data for event in inner)])
            markup: Template | str = ["![", description, self._format_link_end(start, inner[-1])]
        else:
            markup = self._get_markup(start.start, self._get_end(start))
        self.parser.content.append(Code(Role.ANCHOR if start.name == "Image" else Role.WORD, markup))

    def _format_link_end(self, start: Event, last_inner: Event) -> str:
        """Return the markup from `]` on. A link whose text was its label gets the label explicitly."""
        link = start.data[start.name]
        if link["link_type"] in {"Shortcut", "Collapsed"}:
            return f"][{link['id']}]"
        text_end = start.start if last_inner is start else self._get_end(last_inner)
        return self._get_markup(self.source.index(b"]", text_end), start.end)
