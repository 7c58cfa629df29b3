"""Convert between the inline elements of an XLIFF segment and a segment's content."""

from copy import deepcopy
from typing import Any

from lowmt.data.readers import inline
from lowmt.documents.segments import Code, Content, Role

WRAPPER_ELEMENTS = frozenset({"g", "pc", "mrk"})
START_ELEMENTS, END_ELEMENTS = frozenset({"bpt", "bx", "sc", "sm"}), frozenset({"ept", "ex", "ec", "em"})
WRAPPER = "wrapper"  # the name of the codes of an element that contains its text


def read_inline_content(element: Any) -> Content:
    content: Content = [element.text or ""]
    for child in element:
        name = inline.get_local_name(child.tag) if isinstance(child.tag, str) else ""
        pair_id = child.get("rid") or child.get("startRef") or child.get("id", "")
        if child.get("translate") == "no" or child.get("mtype") == "protected":
            content.append(Code(Role.WORD, child))
        elif name in WRAPPER_ELEMENTS and not inline.is_tracked_deletion(child):
            content += Code(Role.START, child, WRAPPER), *read_inline_content(child), Code(Role.END, None, WRAPPER)
        elif name in START_ELEMENTS or name in END_ELEMENTS:
            content.append(Code(Role.START if name in START_ELEMENTS else Role.END, child, f"#{pair_id}"))
        else:
            content.append(Code(_get_placeholder_role(child) if name else Role.ANCHOR, child))
        content.append(child.tail or "")
    return content


def _get_placeholder_role(element: Any) -> Role:
    """Return the role of a standalone element, from the text that the corpus reader would put between two words."""
    holder = element.makeelement("source")
    holder.append(copy := deepcopy(element))
    holder.text = copy.tail = "-"
    equivalent = inline.extract_text(holder)[1:-1]
    return Role.BREAK if equivalent.isspace() else Role.WORD if equivalent else Role.ANCHOR


def write_inline_content(element: Any, content: Content) -> None:
    """Replace the text and the children of `element` with `content`, whose codes' elements are moved there."""
    stack = [element]
    _remove_content(element)
    for item in content:
        parent = stack[-1]
        if isinstance(item, str):
            if (last_child := next(reversed(parent), None)) is None:
                parent.text = (parent.text or "") + item
            else:
                last_child.tail = (last_child.tail or "") + item
        elif item.markup is None:
            stack.pop()
        else:
            item.markup.tail = None
            parent.append(item.markup)
            if item.name == WRAPPER:
                stack.append(item.markup)
                _remove_content(item.markup)


def _remove_content(element: Any) -> None:
    element.text = None
    del element[:]
