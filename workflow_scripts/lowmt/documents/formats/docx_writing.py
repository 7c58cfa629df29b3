"""Write a translated segment into its Word paragraph."""

from copy import deepcopy
from typing import Any

from lxml import etree

from lowmt.data.readers.inline import get_local_name
from lowmt.documents.formats.docx_reading import PROPERTY_ELEMENTS, Container, Leaf
from lowmt.documents.language_tags import is_right_to_left
from lowmt.documents.package import XML_SPACE
from lowmt.documents.segments import Content, Role
from lowmt.languages import format_language_tag

# Word ignores the first of each pair for a complex script, such as Bengali or Arabic.
COMPLEX_SCRIPT_PROPERTIES = {"b": "bCs", "i": "iCs", "sz": "szCs"}
# The schema fixes the order of properties. These are the ones that must follow each key.
AFTER_LANGUAGE = frozenset({"eastAsianLayout", "specVanish", "oMath", "rPrChange"})
SUCCESSORS = {
    "lang": AFTER_LANGUAGE,
    "rtl": AFTER_LANGUAGE | {"cs", "em", "lang"},
    "bidi": {"adjustRightInd", "snapToGrid", "spacing", "ind", "contextualSpacing", "mirrorIndents", "suppressOverlap"}
    | {"jc", "textDirection", "textAlignment", "textboxTightWrap", "outlineLvl", "divId", "cnfStyle", "rPr", "sectPr"}
    | {"pPrChange"},
}


class ParagraphWriter:
    def __init__(self, namespace: str, source: str, target: str) -> None:
        """`namespace` is WordprocessingML's, in braces."""
        self.namespace, self.language_tag = namespace, format_language_tag(target)
        self.changes_direction = is_right_to_left(source) != is_right_to_left(target)
        self.direction_value = str(int(is_right_to_left(target)))

    def write_paragraph(self, paragraph: Any, container: Container, content: Content) -> None:
        _remove_content(paragraph)
        stack = [container]
        for item in content:
            parent = stack[-1].content_element
            if isinstance(item, str):
                self._append_text(parent, item, stack[-1].properties)
            elif isinstance(item.markup, list):
                self._append_leaves(parent, item.markup)
            elif item.role is Role.END:
                stack.pop()
            elif item.markup.element is None:
                stack.append(item.markup._replace(content_element=parent))
            else:
                _remove_content(item.markup.content_element)
                parent.append(item.markup.element)
                stack.append(item.markup)
        if self.changes_direction:
            if (properties := paragraph.find(f"{self.namespace}pPr")) is None:
                paragraph.insert(0, properties := paragraph.makeelement(f"{self.namespace}pPr"))
            self._set_property(properties, "bidi", val=self.direction_value)

    def _append_leaves(self, parent: Any, leaves: list[Leaf]) -> None:
        for leaf in leaves:
            (self._append_run(parent, leaf.properties) if leaf.is_in_run else parent).append(leaf.element)

    def _append_run(self, parent: Any, properties: Any) -> Any:
        run = etree.SubElement(parent, f"{self.namespace}r")
        if properties is not None:
            run.append(deepcopy(properties))
        return run

    def _append_text(self, parent: Any, text: str, source_properties: Any) -> None:
        run = self._append_run(parent, source_properties)
        properties = run[0] if len(run) else etree.SubElement(run, f"{self.namespace}rPr")
        elements = {get_local_name(element.tag): element for element in properties.iterchildren(f"{self.namespace}*")}
        for name, complex_name in COMPLEX_SCRIPT_PROPERTIES.items():
            if name in elements and complex_name not in elements:
                elements[name].addnext(run.makeelement(self.namespace + complex_name, elements[name].attrib))
        if self.changes_direction:
            self._set_property(properties, "rtl", val=self.direction_value)
        self._set_property(properties, "lang", val=self.language_tag, bidi=self.language_tag)
        etree.SubElement(run, f"{self.namespace}t", {XML_SPACE: "preserve"}).text = text

    def _set_property(self, properties: Any, name: str, **attributes: str) -> None:
        if (element := properties.find(self.namespace + name)) is None:
            element = etree.SubElement(properties, self.namespace + name)
            for sibling in properties.iterchildren("*"):
                if not sibling.tag.startswith(self.namespace) or get_local_name(sibling.tag) in SUCCESSORS[name]:
                    sibling.addprevious(element)
                    break
        element.attrib.update({self.namespace + key: value for key, value in attributes.items()})


def _remove_content(parent: Any) -> None:
    for child in [*parent.iterchildren("*")]:
        if get_local_name(child.tag) not in PROPERTY_ELEMENTS:
            parent.remove(child)
