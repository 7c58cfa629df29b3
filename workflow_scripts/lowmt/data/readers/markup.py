"""Stream the units of an XML file: TMX, XLIFF or WMT's test set format."""

from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree

from lowmt.data.archives import Document
from lowmt.data.readers.inline import extract_text, get_local_name
from lowmt.data.readers.xliff import XML_LANG, XliffReader
from lowmt.data.sources import Units
from lowmt.errors import LowmtError

UNIT_ELEMENTS = ("tu", "trans-unit", "segment", "doc")
# libxml2 also limits the nesting depth, the size of a text node and the expansion of entities.
SAFE_PARSER_OPTIONS: dict[str, Any] = {"resolve_entities": "internal", "no_network": True}


class InvalidXmlError(LowmtError):
    def __init__(self, file_label: str, cause: str) -> None:
        super().__init__(
            f"{file_label} is not XML that can be read safely: {cause}. Correct the markup, or export it again."
        )


def read_xml_units(document: Document) -> Units:
    return enumerate(_iterate_units(document), 1)


def iterate_elements(document: Document, names: Iterable[str]) -> Iterator[Any]:
    """Yield each element that has one of the local `names`, as soon as its end tag is parsed."""
    parser = etree.iterparse(
        document.stream,
        tag=[f"{{*}}{name}" for name in names],
        remove_comments=True,
        remove_pis=True,
        **SAFE_PARSER_OPTIONS,
    )
    try:
        yield from (element for _, element in parser)
    except etree.XMLSyntaxError as error:
        raise InvalidXmlError(document.label, error.msg) from None


def parse_xml(file_label: str, content: bytes) -> Any:
    """Return the root element of `content`, with its comments and processing instructions."""
    try:
        return etree.fromstring(content, etree.XMLParser(**SAFE_PARSER_OPTIONS))
    except etree.XMLSyntaxError as error:
        raise InvalidXmlError(file_label, error.msg) from None


def release_element(element: Any) -> None:
    """Free the memory of a streamed `element` and of the preceding siblings that have its tag."""
    element.clear()
    if (previous := element.getprevious()) is not None and previous.tag == element.tag:
        element.getparent().remove(previous)


def _iterate_units(document: Document) -> Iterator[dict[str, str]]:
    xliff_reader = XliffReader()
    for element in iterate_elements(document, UNIT_ELEMENTS):
        match get_local_name(element.tag):
            case "tu":
                yield _read_tmx_unit(element)
            case "doc":
                yield from read_wmt_segments(element).values()
            case _:
                yield from xliff_reader.read_unit(element)
        release_element(element)


def _read_tmx_unit(unit: Any) -> dict[str, str]:
    return {
        variant.get(XML_LANG) or variant.get("lang", ""): extract_text(variant.find("{*}seg"))
        for variant in unit.iterfind("{*}tuv")
    }


def read_wmt_source_language(document: Document) -> str:
    """Return the source language of the first WMT document, or an empty string for another kind of XML."""
    first_unit = next(iterate_elements(document, UNIT_ELEMENTS), None)
    source = None if first_unit is None else first_unit.find("{*}src")
    return "" if source is None else source.get("lang", "")


def read_wmt_segments(element: Any) -> dict[str, dict[str, str]]:
    """Return the texts by segment id and language for a `doc` element: its source, and each first reference."""
    segments: dict[str, dict[str, str]] = {}
    for side in [*element.iterfind("{*}src"), *element.iterfind("{*}ref")]:
        for index, segment in enumerate(side.iter("{*}seg")):
            segments.setdefault(segment.get("id", index), {}).setdefault(side.get("lang", ""), extract_text(segment))
    return segments
