"""Write a translated segment as Markdown, so that its text stays text and its emphasis stays emphasis."""

import re
from typing import Any

import pyromark
from pyromark import Options

from lowmt.documents.segments import Code, Content, Role
from lowmt.documents.templates import TemplateSegment, render_template

OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
    | Options.ENABLE_DEFINITION_LIST
)
HTML_TAGS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
# GitHub makes it a link, with any backslash in it.
URL = r"https?://(?:[^\s<>\[\]`*\\|&$_{~]|(?<=[^\W_])_(?=[^\W_])|(?<=/)~(?=\w))+"
SPECIAL_PATTERN = re.compile(
    rf"(?P<url>{URL})|[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|<(?!\s)|&(?=#?\w+;)|\$(?=[^\s$](?:[^$]{{0,500}}[^\s$])?\$|\$)"
    r"|(?<=\s)#(?=#*\s*$)|\{(?=[^{}]*\}\s*$)"
)
BLOCK_START_PATTERN = re.compile(r"^(\s*(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>=|]|[-+:](?:[-+:\s]|$))))")


def get_tag_name(tag: Any) -> str:
    """Return the name in the data of a `Start` or `End` event."""
    return tag if isinstance(tag, str) else next(iter(tag))


class MarkdownSegment(TemplateSegment):
    def escape_text(self, text: str) -> str:
        return SPECIAL_PATTERN.sub(lambda match: match["url"] or f"\\{match[0]}", text)

    def render(self) -> str:
        """Use HTML tags for emphasis where the delimiters would not be recognized, as inside a word."""
        expected = [item.name for item in self.content if isinstance(item, Code) and item.name in HTML_TAGS]
        text = self._render_items(self.content)
        if not expected or _list_emphasis_events(re.sub(r"\n[>\s]*", "\n", text)) == expected:
            return text
        return self._render_items([*map(_convert_to_html, self.content)])

    def _render_items(self, content: Content) -> str:
        parts, is_line_start = [""], True
        for item in filter(None, content):
            if isinstance(item, str):
                text = self.escape_text(item)
                if is_line_start:
                    text = BLOCK_START_PATTERN.sub(r"\1\\", text)
                elif parts[-1].endswith("]") and text.startswith(("(", ":")):  # as after a footnote's reference
                    text = f"\\{text}"
            else:
                text = render_template(item.markup)
                if text.startswith("[") and parts[-1].endswith("!"):  # it would start an image
                    parts[-1] = parts[-1][:-1] + "\\!"
            if text:
                parts.append(text)
                is_line_start = isinstance(item, Code) and item.name == "line"
        return "".join(parts)


class MarkdownTableSegment(MarkdownSegment):
    def escape_text(self, text: str) -> str:
        return super().escape_text(text).replace("\\\\", "&#92;").replace("|", "\\|")  # any `\\|` is an escape


def _list_emphasis_events(text: str) -> list[str]:
    events: Any = pyromark.events(text, options=OPTIONS)
    tags = (event.get("Start") or event.get("End") for event in events if isinstance(event, dict))
    return [tag for tag in tags if isinstance(tag, str) and tag in HTML_TAGS]


def _convert_to_html(item: str | Code) -> str | Code:
    if isinstance(item, str) or item.name not in HTML_TAGS:
        return item
    return Code(item.role, f"<{'/' * (item.role is Role.END)}{HTML_TAGS[item.name]}>")
