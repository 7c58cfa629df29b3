"""Convert a Word paragraph to a segment's content.

Word splits a sentence into runs wherever it was edited or checked. Runs that look the same are joined here, and the
most frequent formatting needs no code, so the translator gets tags only where the reader sees a difference.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from lowmt.data.readers.inline import get_local_name
from lowmt.documents.segments import MAX_SCRIPT_CHARACTERS, Code, Content, Role

PROPERTY_ELEMENTS = frozenset({"pPr", "rPr", "smartTagPr", "customXmlPr"})
# Caches of the layout and the spelling checker, and hyphenation points of the source's words.
DISCARDED_ELEMENTS = frozenset({"proofErr", "lastRenderedPageBreak", "softHyphen"})
WRAPPER_ELEMENTS = frozenset({"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt"})
VALUE_CONTROLS = frozenset({"checkbox", "citation", "comboBox", "dataBinding", "date", "dropDownList"})
INVISIBLE_PROPERTIES = frozenset({"lang", "noProof", "bCs", "iCs", "szCs", "rtl", "cs", "webHidden"})
ROLES = {
    **dict.fromkeys(["tab", "ptab"], Role.BOUNDARY),
    **dict.fromkeys(["br", "cr"], Role.BREAK),
    **dict.fromkeys(["fldSimple", "oMath", "sdt"], Role.WORD),
}
CODE_STYLE_PATTERN = re.compile(
    r"(Source|HTML|Inline)?Code(Block|Char)?|VerbatimChar|SourceText|HTMLPreformatted|PreformattedText|\w+Tok"
)
TEXT_FIELD_PATTERN = re.compile(r"\s*(HYPERLINK|TOC)\b")  # the result of any other field is computed


class Leaf(NamedTuple):
    """A child of a run, or with `is_in_run` false, a sibling of runs."""

    element: Any
    name: str
    properties: Any = None  # its run's `rPr`
    is_in_run: bool = True


class Container(NamedTuple):
    """The markup of a `START` code: where its text goes, and with which properties."""

    properties: Any
    element: Any = None  # such as a hyperlink. Without one, the text stays in the enclosing container
    content_element: Any = None  # `element` or its child


def is_code_paragraph(paragraph: Any) -> bool:
    return bool(CODE_STYLE_PATTERN.fullmatch(get_attribute(paragraph.find("{*}pPr/{*}pStyle"), "val")))


def get_attribute(element: Any, name: str) -> str:
    """Return the attribute `name` in the namespace of `element`, or an empty string."""
    return "" if element is None else element.get(f"{element.tag.rpartition('}')[0]}}}{name}", "")


def read_inline_content(parent: Any) -> tuple[Content, Container]:
    """Return the content of `parent`, a paragraph or a wrapper of runs, and `parent` with its usual properties."""
    content_element = parent.find("{*}sdtContent") if get_local_name(parent.tag) == "sdt" else parent
    items = _group_fields([*_iterate_leaves(content_element)])
    keys = [_get_format_key(item.properties) if isinstance(item, Leaf) and item.name == "t" else None for item in items]
    lengths, properties_by_key = Counter[Any](), dict[Any, Any]()
    for item, key in zip(items, keys, strict=True):
        if isinstance(item, Leaf) and key is not None and _get_text_role(item, key) is None:
            lengths[key] += len(_get_text(item))
            properties_by_key.setdefault(key, item.properties)
    # Formatting that all runs share is safe for any word. Otherwise, the one with the most text is the default.
    base_key = open_key = max(lengths, key=lambda key: (all(map(key.issubset, lengths)), lengths[key]), default=None)
    content: Content = []
    for item, key in zip(items, keys, strict=True):
        inner_content = _convert_item(item, key)
        is_text = isinstance(inner_content[0], str)
        next_key = key if is_text else base_key if _has_range(inner_content) else open_key
        if next_key != open_key:
            content += [Code(Role.END, None, "run")] * (open_key != base_key)
            content += [Code(Role.START, Container(properties_by_key[next_key]), "run")] * (next_key != base_key)
            open_key = next_key
        content += inner_content
    content += [Code(Role.END, None, "run")] * (open_key != base_key)
    return content, Container(properties_by_key.get(base_key), parent, content_element)


def _has_range(content: Content) -> bool:
    return isinstance(content[0], Code) and content[0].role in {Role.START, Role.END}


def _iterate_leaves(parent: Any) -> Iterator[Leaf]:
    for child in parent.iterchildren("*"):
        if (name := get_local_name(child.tag)) == "r":
            properties = None
            for element in child.iterchildren("*"):
                if (name := get_local_name(element.tag)) == "rPr":
                    properties = element
                elif name not in DISCARDED_ELEMENTS:
                    yield Leaf(element, "t" if name == "noBreakHyphen" else name, properties)
        elif name not in PROPERTY_ELEMENTS and name not in DISCARDED_ELEMENTS:
            yield Leaf(child, name, is_in_run=False)


def _group_fields(leaves: list[Leaf]) -> list[Leaf | Code]:
    """Replace each field with one code, or a field whose result is text with a code on each side of it."""
    items: list[Leaf | Code] = []
    field: list[Leaf] = []
    depth = 0
    for leaf in leaves:
        boundary = get_attribute(leaf.element, "fldCharType") if leaf.name == "fldChar" else ""
        depth += boundary == "begin"
        if not depth:
            items.append(Code(Role.END, [leaf], "field") if boundary == "end" else leaf)
            continue
        field.append(leaf)
        depth -= boundary == "end"
        if boundary == "separate" and depth == 1:
            instruction = "".join(part.element.text or "" for part in field if part.name == "instrText")
            depth = 0 if TEXT_FIELD_PATTERN.match(instruction) else depth
        if not depth:
            has_result = any(part.name == "t" for part in field)
            role = Role.START if boundary == "separate" else Role.WORD if has_result else Role.ANCHOR
            items.append(Code(role, field, "field"))
            field = []
    return [*items, Code(Role.ANCHOR, field)] if field else items


def _convert_item(item: Leaf | Code, key: Any) -> Content:
    if isinstance(item, Code):
        return [item]
    if item.name == "t":
        return [Code(role, [item]) if (role := _get_text_role(item, key)) else _get_text(item)]
    if item.name in WRAPPER_ELEMENTS and (item.name != "sdt" or _is_text_control(item.element)):
        content, container = read_inline_content(item.element)
        return [Code(Role.START, container, item.name), *content, Code(Role.END, None, item.name)]
    is_page_break = item.name == "br" and get_attribute(item.element, "type") in {"page", "column"}
    return [Code(Role.BOUNDARY if is_page_break else ROLES.get(item.name, Role.ANCHOR), [item])]


def _is_text_control(control: Any) -> bool:
    names = (get_local_name(element.tag) for element in control.iterfind("{*}sdtPr/*"))
    return VALUE_CONTROLS.isdisjoint(names) and control.find("{*}sdtContent") is not None


def _get_text(leaf: Leaf) -> str:
    return "-" if leaf.element.tag.endswith("noBreakHyphen") else (leaf.element.text or "").replace("\n", " ")


def _get_text_role(leaf: Leaf, key: frozenset[tuple[str, str]]) -> Role | None:
    """Return the role of text that is not translated: code, hidden text, or a short superscript or subscript."""
    for name, value in key:
        if name == "rStyle" and CODE_STYLE_PATTERN.fullmatch(value):
            return Role.WORD
        if name == "vanish" and value not in {"0", "false"}:
            return Role.ANCHOR
        if name == "vertAlign" and value != "baseline" and len(_get_text(leaf)) <= MAX_SCRIPT_CHARACTERS:
            return Role.SCRIPT
    return None


def _get_format_key(properties: Any) -> frozenset[tuple[str, str]]:
    """Return a value that is equal for run properties that look the same."""
    if properties is None:
        return frozenset()
    return frozenset(
        (name, " ".join(value for key, value in sorted(element.items()) if not key.endswith("}hint")))
        for element in properties.iterdescendants("*")
        if (name := get_local_name(element.tag)) not in INVISIBLE_PROPERTIES
    ) - {("rFonts", "")}
