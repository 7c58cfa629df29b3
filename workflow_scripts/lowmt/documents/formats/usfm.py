"""USFM scripture. A verse is translated whole across its paragraph and poetry markers, and each note separately."""

import re
from functools import cache

from usfmtc.usfmparser import Grammar

from lowmt.data.archives import CorruptFileError, Document
from lowmt.documents.segments import Code, Content, Role, close_codes_around, pair_codes
from lowmt.documents.templates import Template, TemplateSegment, render_template, translate_template
from lowmt.documents.text_files import read_text_file
from lowmt.documents.translator import SegmentTranslator

# Identifiers, remarks, and references to other passages.
LITERAL_LINE_MARKERS = "id|ide|usfm|rem|sts|restore|cp|periph|r|mr|sr"
TOKEN_PATTERN = re.compile(
    rf"(?P<literal>\\(?:{LITERAL_LINE_MARKERS})(?![\w*-])[^\n]*|\\[cv]\s+[^\s\\]+\s?"
    r"|\\(?P<number>ca|va|vp|cat)\s[^\\]*\\(?P=number)\*)"
    r"|(?P<note>\\(?P<note_name>e?fe?|e?x|fig)\s(?:(?!\\(?:v|c|(?P=note_name))\s).)*?\\(?P=note_name)\*)"
    r"|(?P<word>\\(?P<word_name>\+?(?:ior|ref|rq|tl|wa|wg|wh|xt|fv))\s[^\\]*\\(?P=word_name)\*|\\[\\|~])"
    r"|(?P<milestone>\\[\w-]+\s*(?:\|[^\\]*)?\\\*)"
    r"|(?P<end>(?:\|[^\\\n|]*+)?\\\+?(?P<end_name>[\w-]+)\*)"
    r"|(?P<start>\\\+?(?P<start_name>[A-Za-z][\w-]*)\s?)"
    r"|(?P<optional_break> ?(?<!:)// ?)|(?P<no_break_space>~)",
    re.DOTALL,
)
NOTE_START_PATTERN = re.compile(r"\\fig\s+|\\\w+\s+[^\s\\]*\s*")  # with its caller
REFERENCE_MARKERS = frozenset({"fr", "xo", "xop", "xt", "xta", "xot", "xnt", "xdc"})
CHARACTER_CATEGORIES = frozenset({"char", "introchar", "listchar"})
VERSE_CATEGORIES = frozenset({"versepara", "list"})
PARAGRAPH = "paragraph"  # the name of a paragraph marker's code


class VerseSegment(TemplateSegment):
    def render(self) -> str:
        content = close_codes_around(self.content, PARAGRAPH) if self.is_changed else self.content
        pairs = pair_codes(content)
        depth_changes = dict.fromkeys(pairs, -1) | dict.fromkeys(pairs.values(), 1)
        parts, depth = [], 0
        for item in content:
            if isinstance(item, Code):
                depth += depth_changes.get(item, 0)
                parts.append(render_template(item.markup))
            elif self.is_changed:  # USFM before 3.1 has no escapes, so similar characters replace the special ones
                text = re.sub("(?<!:)//", "/\u2060/", item.replace("\\", "\u29f5"))
                parts.append(text.replace("|", "\u2223") if depth else text)  # `|` starts a style's attributes
            else:
                parts.append(item)
        return "".join(parts)


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    file = read_text_file(document)
    if not re.search(r"(?m)^\s*\\(id|c|v|p)\s", file.text):
        raise CorruptFileError(document.label, r"it has no \id, \c, \v or \p marker")
    text = re.sub(r"(?m)^\\ide .*", r"\\ide UTF-8", file.text)
    return file.encode(translate_template(_parse_markup(text, is_note=False), translator))


def _parse_markup(text: str, *, is_note: bool) -> Template:
    template: Template = []
    content: Content = []
    position, is_reference, is_verse_text = 0, False, False
    closed_names = set(re.findall(r"\\\+?([\w-]+)\*", text))
    for match in TOKEN_PATTERN.finditer(text):
        preceding_text, position = text[position : match.start()], match.end()
        name, kind = match["start_name"] or match["end_name"] or "", match.lastgroup
        category = _get_category(name)
        is_character = category in CHARACTER_CATEGORIES or (name in closed_names and not (is_note and category))
        is_paragraph = kind == "start" and not is_character
        is_wrap = is_paragraph and is_verse_text and category in VERSE_CATEGORIES
        stripped_text = preceding_text.rstrip() if is_wrap else preceding_text
        content.append(Code(Role.WORD, stripped_text) if is_reference else stripped_text)
        if is_wrap:
            content.append(Code(Role.WRAP, preceding_text[len(stripped_text) :] + match[0], PARAGRAPH))
        elif is_paragraph or kind == "literal" or (kind == "end" and not is_character):
            template += _create_segment(content), match[0]
            content, is_reference = [], name in REFERENCE_MARKERS and kind == "start"
            is_verse_text = category in VERSE_CATEGORIES or match[0].startswith("\\v")
        else:
            content.append(_create_code(match, name))
    content.append(Code(Role.WORD, text[position:]) if is_reference else text[position:])
    return [*template, _create_segment(content)]


def _create_segment(content: Content) -> VerseSegment:
    return VerseSegment(content, collapses_whitespace=True)


def _create_code(match: re.Match[str], name: str) -> Code:
    match match.lastgroup:
        case "start" | "end":
            return Code(Role.START if match["start"] else Role.END, match[0], name)
        case "note":
            return Code(Role.ANCHOR, _parse_note(match[0], match["note_name"]))
        case "word":
            return Code(Role.WORD, match[0])
        case "optional_break" | "no_break_space":
            return Code(Role.WRAP, match[0])
    return Code(Role.ANCHOR, match[0])


def _parse_note(markup: str, name: str) -> Template | str:
    if name in {"x", "ex"}:  # a cross reference
        return markup
    start, end = len(NOTE_START_PATTERN.findall(markup)[0]), len(markup) - len(f"\\{name}*")
    if name == "fig" and "|" in markup:
        end = markup.index("|")
    return [markup[:start], *_parse_markup(markup[start:end], is_note=True), markup[max(start, end) :]]


@cache
def _get_category(name: str) -> str:
    """Return the standard's category for a marker, which may have a level or a range of columns, as `tc1-2` has."""
    categories = Grammar.marker_categories
    return categories.get(name) or categories.get(re.sub(r"[\d-]+$", "", name), "")
