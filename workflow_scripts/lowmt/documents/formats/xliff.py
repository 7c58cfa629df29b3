"""XLIFF 1.2 and 2: each segment without a translation gets one, in a state that asks for a review."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from lxml import etree

from lowmt.data.archives import CorruptFileError, Document
from lowmt.data.readers.inline import extract_text, get_local_name
from lowmt.data.readers.markup import parse_xml
from lowmt.data.readers.xliff import REVIEWED_STATES, XML_LANG
from lowmt.documents.formats.xliff_inline import read_inline_content, write_inline_content
from lowmt.documents.language_tags import check_declared_language, is_template_language
from lowmt.documents.segments import Segment
from lowmt.documents.text_files import read_markup
from lowmt.documents.translator import SegmentTranslator
from lowmt.languages import format_language_tag

UNTRANSLATED_STATE_PATTERN = re.compile(r"(x-)?(new|needs-translation)")
LANGUAGE_ATTRIBUTES = {"file": ("source-language", "target-language"), "xliff": ("srcLang", "trgLang")}


class Task(NamedTuple):
    unit: Any  # a `trans-unit`, or a `segment` of version 2
    target: Any  # the element that receives the translation
    segment: Segment


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    root = parse_xml(document.label, read_markup(document))
    if get_local_name(root.tag) != "xliff":
        raise CorruptFileError(document.label, f"its root element is `{get_local_name(root.tag)}`, not `xliff`")
    is_version_1 = not root.get("version", "1").startswith("2")
    for element in root.findall("{*}file") if is_version_1 else [root]:
        _declare_languages(element, translator)
    namespace = root.tag.removesuffix("xliff")
    units = [*root.iter(namespace + ("trans-unit" if is_version_1 else "segment"))]
    for target in root.iterfind(".//{*}trans-unit/{*}target"):
        check_declared_language(document.label, "target", target.get(XML_LANG), translator.target)
    tasks = [task for unit in units if _is_translatable(unit) for task in _list_tasks(unit)]
    translator.translate_segments(task.segment for task in tasks)
    for task in tasks:
        write_inline_content(task.target, task.segment.content)
        _mark_for_review(task)
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True) + b"\n"


def _declare_languages(element: Any, translator: SegmentTranslator) -> None:
    source_name, target_name = LANGUAGE_ATTRIBUTES[get_local_name(element.tag)]
    check_declared_language(translator.label, "source", element.get(source_name), translator.source)
    target = element.get(target_name)
    if not target or (
        is_template_language(target, translator.source) and not any(map(_has_text, element.iter("{*}target")))
    ):
        element.set(target_name, format_language_tag(translator.target))
    check_declared_language(translator.label, "target", element.get(target_name), translator.target)


def _is_translatable(unit: Any) -> bool:
    values = (element.get("translate") for element in (unit, *unit.iterancestors()))  # the innermost value applies
    is_locked = any(get_local_name(name) == "locked" and value in {"locked", "true"} for name, value in unit.items())
    is_header = unit.get("restype") == "x-gettext-domain-header"
    return next(filter(None, values), "yes") != "no" and not (is_locked or is_header)


def _list_tasks(unit: Any) -> Iterator[Task]:
    """Yield a task for each segment of `unit` that has no translation, and add the elements that they need."""
    source, target = unit.find("{*}seg-source"), unit.find("{*}target")
    if (source := unit.find("{*}source") if source is None else source) is None or not _has_text(source):
        return
    state = ("" if target is None else target.get("state", "")) or unit.get("state", "")
    if target is not None and (state in REVIEWED_STATES or state == "reviewed" or unit.get("approved") == "yes"):
        return
    source_segments, target_segments = _find_segments(source), _find_segments(target)
    is_copy = state == "initial" and extract_text(target) == extract_text(source)
    if is_copy or UNTRANSLATED_STATE_PATTERN.fullmatch(state) or not _has_text(target):
        target = _replace_target(source, target)
        pairs = [(segment, segment) for segment in _find_segments(target).values()] or [(target, target)]
    else:
        pairs = [
            (deepcopy(source_segments[key]), segment)
            for key, segment in target_segments.items()
            if key in source_segments and not _has_text(segment)
        ]
    for source_element, target_element in pairs:
        definition = _find_trados_definition(unit, target_element)
        if definition is None or definition.get("locked") != "true":
            yield Task(unit, target_element, Segment(read_inline_content(source_element), _collapses_whitespace(unit)))


def _has_text(element: Any) -> bool:
    return bool(extract_text(element).strip())


def _collapses_whitespace(unit: Any) -> bool:
    """Return whether the line breaks of `unit` are only the indentation of the file."""
    text = "".join(unit.find("{*}source").itertext()) if unit.find("{*}source") is not None else ""
    is_preserved = unit.xpath("string((ancestor-or-self::*|*[1])/@xml:space[. = 'preserve'])")
    return not is_preserved and bool(re.search(r"\n[ \t]", text))


def _find_segments(element: Any) -> dict[str, Any]:
    return {} if element is None else {mark.get("mid"): mark for mark in element.iterfind(".//{*}mrk[@mtype='seg']")}


def _replace_target(source: Any, old_target: Any) -> Any:
    """Return a `target` after `source` with a copy of its content, and with the attributes of `old_target`."""
    target = deepcopy(source)
    target.tag = re.sub(r"(seg-)?source$", "target", source.tag)
    target.attrib.pop(XML_LANG, None)
    if old_target is None:
        previous = source.getprevious()
        source.addnext(target)
        target.tail, source.tail = source.tail, source.getparent().text if previous is None else previous.tail
    else:
        target.attrib.update(old_target.attrib)
        target.tail = old_target.tail
        source.getparent().replace(old_target, target)
    return target


def _find_trados_definition(unit: Any, segment: Any) -> Any:
    definitions = unit.iterfind("{*}seg-defs/{*}seg")
    return next(
        (item for item in definitions if item.get("id", "").replace(" ", "_x0020_") == segment.get("mid")), None
    )


def _mark_for_review(task: Task) -> None:
    if get_local_name(task.unit.tag) == "segment":  # version 2 has no state between `initial` and `translated`
        task.unit.attrib.update({"state": "initial", "subState": "lowmt:needs-review"})
        return
    task.unit.find("{*}target").attrib.update({"state": "needs-review-translation", "state-qualifier": "mt-suggestion"})
    if (definition := _find_trados_definition(task.unit, task.target)) is not None:
        definition.attrib.update({"conf": "Draft", "origin": "mt"})
    if (memoq_status := "{MQXliff}status") in task.unit.attrib:
        task.unit.set(memoq_status, "MachineTranslated")
