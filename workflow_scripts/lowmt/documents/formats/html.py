"""HTML pages and fragments. The tokens are copied as they are written, so no tag is added, closed or reordered."""

import codecs
import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import NamedTuple, cast

from turbohtml import Token, TokenType, tokenize

from lowmt.data.archives import Document
from lowmt.data.readers.catalog import apply_declared_charset
from lowmt.data.readers.labels import score_label_match
from lowmt.documents.formats import html_elements as elements
from lowmt.documents.language_tags import is_right_to_left
from lowmt.documents.segments import MAX_SCRIPT_CHARACTERS, Code, Content, Role, get_text
from lowmt.documents.templates import Template, TemplateSegment, render_template, translate_template
from lowmt.documents.text_files import decode_text_file, read_markup
from lowmt.documents.translator import SegmentTranslator
from lowmt.languages import format_language_tag

CHARSET_PATTERN = re.compile(
    r"""(<meta\b[^<>]{0,200}?\bcharset\s*=\s*["']?|<\?xml\b[^<>]{0,200}?\bencoding=["'])([\w.:-]+)""", re.IGNORECASE
)
CHARSET_PREFIX_BYTES = 4096
TEMPLATE_EXPRESSION = r"\{\{[^{}]{1,500}\}\}|\{%[^{}]{1,500}%\}"


class OpenElement(NamedTuple):
    name: str
    is_translatable: bool
    is_inline: bool


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    content = read_markup(document)
    declaration = CHARSET_PATTERN.search(content[:CHARSET_PREFIX_BYTES].decode("latin-1"))
    if declaration:
        with suppress(LookupError):
            "".encode(encoding := codecs.lookup(declaration[2]).name)
            charset = "cp1252" if encoding in {"iso8859-1", "ascii"} else encoding  # as in a browser
            document = apply_declared_charset(document, content, charset)
    file = decode_text_file(document, content)
    text = translate_template(parse_html(file.text, translator.source, translator.target), translator)
    head, count = CHARSET_PATTERN.subn(_declare_utf8, text[:CHARSET_PREFIX_BYTES])
    # A browser assumes a legacy encoding for a page that declares none, and obeys a byte-order mark.
    needs_mark = not count and content.isascii() and not text.isascii() and "<html" in head.lower()
    file = file._replace(has_byte_order_mark=file.has_byte_order_mark or needs_mark)
    return file.encode(head + text[CHARSET_PREFIX_BYTES:])


def _declare_utf8(match: re.Match[str]) -> str:
    return match[0] if match[2].lower() == "utf-8" else f"{match[1]}utf-8"


def _escape_text(text: str) -> str:
    return html.escape(text, quote=False).replace("\xa0", "&#160;")  # XHTML has no `&nbsp;`


class HtmlSegment(TemplateSegment):
    def render(self) -> str:
        items = self.content
        return "".join(_escape_text(item) if isinstance(item, str) else render_template(item.markup) for item in items)


class AttributeSegment(TemplateSegment):
    def render(self) -> str:
        return html.escape(self.text).replace("\n", "&#10;")


def parse_html(text: str, source: str, target: str) -> Template:
    parser = HtmlParser(source, target)
    parser.add_markup(text)
    return parser.finish_template()


class HtmlParser:
    """Builds a template from tokens. Markdown feeds it too, since its paragraphs may contain tags."""

    def __init__(self, source: str, target: str, segment_class: type[TemplateSegment] = HtmlSegment) -> None:
        self.source, self.target, self.segment_class, self.page_language = source, target, segment_class, ""
        self.template: Template = []
        self.content: Content = []  # of the current segment
        self.needs_option_value = False  # whether `template` ends with an `<option>` that has no `value`
        self.stack, self.open_counts = [OpenElement("", is_translatable=True, is_inline=False)], Counter[str]()

    @property
    def is_translatable(self) -> bool:
        return self.stack[-1].is_translatable

    def add_markup(self, text: str) -> None:
        for token, markup in _iterate_tokens(text):
            if token.type == TokenType.START_TAG:
                self._add_start_tag(token, markup)
            elif token.type == TokenType.END_TAG:
                self._add_end_tag(token.tag or "", markup)
            elif token.type == TokenType.TEXT:
                self._add_text(token.data or "", markup)
            else:
                self.content.append(Code(Role.ANCHOR, markup))

    def finish_template(self) -> Template:
        """Return what was added since the last call. The elements that are open stay open."""
        self._end_segment()
        template, self.template = self.template, []
        return template

    def add_untranslated(self, markup: str | Template) -> None:
        """Add `markup` as a word, or as part of the preceding word."""
        parts: Template = [markup] if isinstance(markup, str) else markup
        if self.content and isinstance(last := self.content[-1], Code) and last.name == "untranslated":
            last.markup += parts
        else:
            self.content.append(Code(Role.WORD, [*parts], "untranslated"))

    def _add_text(self, text: str, markup: str) -> None:
        if not self.is_translatable or markup.startswith("<![CDATA["):
            self.add_untranslated(markup)
        elif "{" in markup:
            for index, part in enumerate(re.split(f"({TEMPLATE_EXPRESSION})", markup)):
                role = Role.BOUNDARY if part.startswith("{%") else Role.WORD
                self.content.append(Code(role, part) if index % 2 else html.unescape(part))
        else:
            self.content.append(text)

    def _add_start_tag(self, token: Token, markup: str) -> None:
        name, attributes = token.tag or "", dict(token.attrs or ())
        while name in elements.IMPLIED_END_TAGS.get(self.stack[-1].name, ()):
            self._pop_element()
        is_translatable = elements.is_translatable(name, attributes, default=self.is_translatable)
        language = attributes.get("lang", "")
        if name in {"html", "body"} and not self.page_language:
            self.page_language = language
        # A site's template may declare the wrong language for the whole page.
        is_page_language = language == self.page_language and name in elements.PAGE_ELEMENTS
        if language and not is_page_language and not score_label_match(language, self.source):
            is_translatable = False
        has_text_attributes = is_translatable or (name == "textarea" and self.is_translatable)
        tag = self._build_start_tag(token, markup) if attributes and has_text_attributes else None
        if name == "html" and is_translatable and not tag:
            tag = self._build_start_tag(token, markup)
        is_empty = name in elements.VOID_ELEMENTS or (token.self_closing and name not in elements.RAW_TEXT_ELEMENTS)
        is_in_text = bool(self.content) and isinstance(last := self.content[-1], str) and not last.isspace()
        is_inline = name in elements.INLINE_ELEMENTS or ("-" in name and is_in_text)
        is_inline |= self.stack[-1].is_inline and not self.is_translatable
        if not is_inline:
            self._end_segment()
            self.template += tag or [markup]
            self.needs_option_value = name == "option" and "value" not in attributes and not is_empty
        elif not (is_translatable and self.is_translatable):
            self.add_untranslated(tag or markup)
        else:
            role = Role.BREAK if name == "br" else Role.ANCHOR if is_empty else Role.START
            self.content.append(Code(role, tag or markup, name))
        if not is_empty:
            self.stack.append(OpenElement(name, is_translatable, is_inline))
            self.open_counts[name] += 1

    def _add_end_tag(self, name: str, markup: str) -> None:
        element = OpenElement(name, self.is_translatable, name in elements.INLINE_ELEMENTS)
        if self.open_counts[name]:
            while (element := self._pop_element()).name != name:
                pass
        if not element.is_inline:
            self._end_segment()
            self.template.append(markup)
        elif not (element.is_translatable and self.is_translatable):
            self.add_untranslated(markup)
        else:
            match self.content[-2:]:
                case [Code(name="sub" | "sup") as start, str(text)] if len(text) <= MAX_SCRIPT_CHARACTERS and (
                    start.role is Role.START and start.name == name
                ):
                    self.content[-2:] = [Code(Role.SCRIPT, render_template(start.markup) + _escape_text(text) + markup)]
                case _:
                    self.content.append(Code(Role.END, markup, name))

    def _pop_element(self) -> OpenElement:
        self.open_counts[self.stack[-1].name] -= 1
        return self.stack.pop()

    def _build_start_tag(self, token: Token, markup: str) -> Template | None:
        """Return the tag with its text attributes as segments and its language changed, or None if it needs neither."""
        name, attributes = token.tag or "", dict(token.attrs or ())
        changes: dict[str, str] = {
            key: format_language_tag(self.target) for key in ("lang", "xml:lang") if key in attributes
        }
        if name == "html":
            changes["lang"] = format_language_tag(self.target)
        if (name == "html" or "dir" in attributes) and is_right_to_left(self.source) != is_right_to_left(self.target):
            changes["dir"] = "rtl" if is_right_to_left(self.target) else "ltr"
        text_keys = {key for key in attributes if attributes[key] and elements.is_text_attribute(name, key, attributes)}
        if not (changes or text_keys) or any(start in markup for start in ("{{", "{%", "<?")):  # or a template's syntax
            return None
        tag: Template = [markup[: len(name) + 1]]
        spellings = {key.lower(): key for key in re.findall(r"(?<=\s)[\w:-]++(?==)", markup)}  # as in `viewBox`
        for key, value in (attributes | changes).items():
            is_text = key in text_keys
            tag += f' {spellings.get(key, key)}="', AttributeSegment([value]) if is_text else html.escape(value), '"'
        return [*tag, " />" if token.self_closing else ">"]

    def _end_segment(self) -> None:
        if self.needs_option_value and any(map(str.isalpha, get_text(self.content))):
            start_tag = cast(str, self.template.pop()).removesuffix(">")
            self.template.append(f'{start_tag} value="{_format_option_value(self.content)}">')
        self.needs_option_value = False
        if self.content:
            content, self.content = _separate_links(self.content), []
            self.template.append(self.segment_class(content, collapses_whitespace=True))


def _format_option_value(content: Content) -> str:
    """Return, as an attribute's value, what a form submits for an `<option>` with `content` and no `value`."""
    parts = (
        html.escape(item) if isinstance(item, str) else item.markup
        for item in content
        if isinstance(item, str) or (isinstance(item.markup, str) and item.markup.startswith("{"))  # of a template
    )
    return re.sub(r"[ \t\n\f\r]+", " ", "".join(parts)).strip(" ")


def _separate_links(content: Content) -> Content:
    """Put boundaries around each link if all words are in links, as in a menu."""
    separated: Content = []
    is_in_link = False
    for item in content:
        separated.append(item)
        if isinstance(item, str):
            if not is_in_link and any(map(str.isalpha, item)):
                return content
        elif item.name == "a":
            is_in_link = item.role is Role.START
            separated.insert(len(separated) - is_in_link, Code(Role.BOUNDARY, ""))
    return separated


def _iterate_tokens(text: str) -> Iterator[tuple[Token, str]]:
    """Yield each token of `text`, and its markup."""
    line_offsets, start = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))], 0
    for token, next_token in pairwise(chain(tokenize(text), [None])):
        end = line_offsets[next_token.line - 1] + next_token.col if next_token else len(text)
        yield cast(Token, token), text[start:end]
        start = end
