"""Convert a segment to lines of tagged text for the translator, and their translations back to a segment."""

from collections.abc import Iterator, Mapping
from itertools import chain, zip_longest
from typing import NamedTuple

import regex

from lowmt.documents import tags
from lowmt.documents.segments import Code, Content, Role, Segment, merge_texts, pair_codes
from lowmt.documents.wrapping import continues_sentence, ends_sentence, wrap_like
from lowmt.engines.expressions import BLANK, INNER_BLANK
from lowmt.engines.icu import ARGUMENT_PATTERN
from lowmt.engines.pipeline import LETTER_PATTERN

# Text that must not reach the translator: what would pass for one of the tags, a character reference, a formula, and
# a blank within a sentence.
LITERAL = rf"(?P<WORD>{tags.TAG_PATTERN.pattern}|&#?\w{{1,32}};|^=[A-Z.]+\(.*\)$|{INNER_BLANK})"
COLLAPSED_TEXT_PATTERN = regex.compile(f"{LITERAL}|(?P<BOUNDARY>{BLANK})")
TEXT_PATTERN = regex.compile(
    rf"{LITERAL}|(?P<BOUNDARY>{BLANK}|\t| {{3,}})|(?P<BREAK>(?:\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]) *)"
)
TAG_FORMATS = {Role.START: "<g{}>", Role.ANCHOR: "<x{}/>", Role.SCRIPT: "<x{}/>", Role.WORD: "{{x{}}}"}
BREAK_TAG_PATTERN = regex.compile(f"({tags.BREAK_TAG})")
PREFIX_PATTERN = regex.compile(rf"(?:\s|{tags.ORDERED_TAG})*+")
SUFFIX_PATTERN = regex.compile(rf"(?r)(?:\s|{tags.ORDERED_TAG})*+")
WHITESPACE_PATTERN = regex.compile(r"[ \t\n\f\r]+")
CONTROL_PATTERN = regex.compile(r"[\p{Cc}\p{Cs}\u2028\u2029\ufffe\uffff]+")
# A formula, a unit or a number, if its anchors are subscripts or superscripts.
SYMBOL_PATTERN = regex.compile(
    rf"(?:(?<![\w<{{/])(?:(?:\p{{Lu}}\p{{Ll}}?|\d)++|[kcm]?[a-z])|(?<!\w)<g(\d+)>\p{{LC}}</g\1>)"
    rf"(?:{tags.ANCHOR_TAG}\w*+)++"
)
# An anchor after a sentence, as a footnote's usually is, stays there: the translator would estimate its position.
FINAL_ANCHOR_PATTERN = regex.compile(
    rf"\p{{Sentence_Terminal}}[\p{{Pe}}\p{{Pf}}\"']*+(?:{tags.END_TAG})*+(?:{tags.ANCHOR_TAG})++(?=\s++[^\p{{Ll}}])"
)
# Tags between two letters of a script that has case, and therefore spaces between its words.
MID_WORD_PATTERN = regex.compile(
    rf"(?<![\p{{LC}}\p{{M}}])([\p{{LC}}\p{{M}}]++)((?:</?g\d+>)++|{tags.ORDERED_TAG}++(?=\p{{Ll}}{{2}}))(\p{{Ll}}[\p{{Ll}}\p{{M}}]*+)"
)


class Line(NamedTuple):
    """A part of a segment that is translated as a whole."""

    prefix: str  # whitespace and tags that bypass the translator
    text: str
    suffix: str
    parts: list[str]  # `text` as the source wraps it
    wrap_tags: list[str]  # between the `parts`


class TaggedSegment:
    def __init__(self, segment: Segment) -> None:
        self.segment = segment
        self.contents: dict[str, Content] = {}  # by tag
        self.roles: dict[str, Role] = {}  # by tag
        self.tagged_text = self._encode_content(merge_texts(segment.content))
        if "<x" in self.tagged_text:
            self.tagged_text = SYMBOL_PATTERN.sub(self._protect_symbol, self.tagged_text)
            self.tagged_text = FINAL_ANCHOR_PATTERN.sub(
                lambda match: match[0] + self._add_tag(Role.BOUNDARY, []), self.tagged_text
            )
        self.pieces = [*self._split_lines()]

    def list_texts(self) -> list[str]:
        """Return the lines that need a translation."""
        return [piece.text for piece in self.pieces if isinstance(piece, Line)]

    def apply_translations(self, translations: Mapping[str, str]) -> None:
        """Replace the segment's content, unless `translations` changes none of its lines."""
        if all(translations[text] == text for text in self.list_texts()):
            return
        text = "".join(
            piece if isinstance(piece, str) else _rebuild_line(piece, translations[piece.text]) for piece in self.pieces
        )
        if self.contents:
            text = tags.move_padding_outside(tags.restore_nesting(text, self.tagged_text))
        self.segment.content, self.segment.is_changed = self._decode_text(text), True

    def _decode_text(self, text: str) -> Content:
        parts = tags.TAG_PATTERN.split(text)
        return merge_texts(chain.from_iterable(self.contents.get(part, [part]) for part in parts))

    def _protect_symbol(self, match: regex.Match[str]) -> str:
        is_symbol = all(self.roles[tag] is Role.SCRIPT for tag in tags.ANCHOR_TAG_PATTERN.findall(match[0]))
        return self._add_tag(Role.WORD, self._decode_text(match[0])) if is_symbol else match[0]

    def _add_tag(self, role: Role, content: Content) -> str:
        tag = TAG_FORMATS.get(role, "<b{}/>").format(len(self.roles) + 1)
        self.contents[tag], self.roles[tag] = content, role
        return tag

    def _encode_content(self, content: Content) -> str:
        starts = pair_codes(content)
        paired_starts = {*starts.values()}
        # The translator parses an ICU message only if it is one line.
        is_one_line = self.segment.collapses_whitespace or ARGUMENT_PATTERN.search(self.segment.text)
        pattern = COLLAPSED_TEXT_PATTERN if is_one_line else TEXT_PATTERN
        parts: list[str] = []  # one for each item of `content`
        start_indices: dict[Code, int] = {}
        last_word_index = -1
        for index, item in enumerate(content):
            if isinstance(item, str):
                parts.append(pattern.sub(lambda match: self._add_tag(Role[match.lastgroup], [match[0]]), item))
                last_word_index = last_word_index if item.isspace() else index
            elif item in paired_starts:
                parts.append(self._add_tag(Role.START, [item]))
                start_indices[item] = index
            elif item not in starts:
                parts.append(self._add_tag(Role.ANCHOR if item.role in {Role.START, Role.END} else item.role, [item]))
                last_word_index = index if item.role is Role.WORD else last_word_index
            elif (start_index := start_indices[starts[item]]) < last_word_index:
                parts.append(tags.get_partner(parts[start_index]))
                self.contents[parts[-1]] = [item]
            else:  # formatting without words is one code
                is_blank = any(part.isspace() or BREAK_TAG_PATTERN.search(part) for part in parts[start_index:])
                role = Role.BOUNDARY if is_blank else Role.ANCHOR
                tag = self._add_tag(role, content[start_index : index + 1])
                parts[start_index:] = [tag, *[""] * (index - start_index)]
        return "".join(parts)

    def _split_lines(self) -> Iterator[Line | str]:
        """Yield the lines to translate, and the tagged text between them."""
        text = self.tagged_text
        if "<" in text:
            text = MID_WORD_PATTERN.sub(_move_tags_to_word_edge, tags.move_padding_outside(text))
        first_part, *rest = BREAK_TAG_PATTERN.split(text)
        parts, wrap_tags = [first_part], list[str]()
        for tag, part in zip(rest[::2], rest[1::2], strict=True):
            if self._is_wrap(tag, tags.remove_tags(parts[-1]), tags.remove_tags(part)):
                parts.append(part)
                wrap_tags.append(tag)
            else:
                yield self._build_line(parts, wrap_tags)
                yield tag
                parts, wrap_tags = [part], []
        yield self._build_line(parts, wrap_tags)

    def _is_wrap(self, tag: str, text_before: str, text_after: str) -> bool:
        if self.roles[tag] is Role.WRAP:
            has_words = LETTER_PATTERN.search(text_before) and LETTER_PATTERN.search(text_after)
            return bool(has_words) and not ends_sentence(text_before)
        return self.roles[tag] is Role.BREAK and continues_sentence(text_before, text_after)

    def _build_line(self, parts: list[str], wrap_tags: list[str]) -> Line | str:
        if not LETTER_PATTERN.search(tags.remove_tags("".join(parts))):
            return "".join(chain.from_iterable(zip_longest(parts, wrap_tags, fillvalue="")))
        text = " ".join(parts)
        start, end = PREFIX_PATTERN.match(text).end(), SUFFIX_PATTERN.match(text).start()
        # A tag at an edge stays in the line if its partner is there, since their words may move.
        inner_tags = {*map(tags.get_partner, tags.ORDERED_TAG_PATTERN.findall(text, start, end))}
        for match in tags.ORDERED_TAG_PATTERN.finditer(text) if inner_tags else ():
            if match[0] in inner_tags:
                start, end = min(start, match.start()), max(end, match.end())
        inner_text = tags.mask_unpaired_tags(WHITESPACE_PATTERN.sub(" ", text[start:end]))
        return Line(text[:start], inner_text, text[end:], parts, wrap_tags)


def _move_tags_to_word_edge(match: regex.Match[str]) -> str:
    """Keep a word whole for the translator, where formatting starts or ends inside it."""
    head, inner_tags, tail = match.groups()
    return head + tail + inner_tags if "/" in inner_tags else inner_tags + head + tail


def _rebuild_line(line: Line, translation: str) -> str:
    text = CONTROL_PATTERN.sub(" ", translation).strip()
    text = text if tags.remove_tags(text).strip() else line.text  # an empty translation would delete the text
    for repair in (tags.restore_tag_set, tags.fill_empty_pairs, tags.reattach_anchors):
        text = repair(text, line.text)
    text = tags.unmask_unpaired_tags(text)
    wrapped_parts = zip_longest(wrap_like(text, line.parts), line.wrap_tags, fillvalue="")
    return line.prefix + "".join(chain.from_iterable(wrapped_parts)) + line.suffix
