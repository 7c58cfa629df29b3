"""Word documents: the paragraphs of the body, tables, text boxes, headers, footers, notes and comments.

The XML is edited in place. python-docx has no interface for footnotes, text boxes or fields, and setting a paragraph's
text through it deletes the formatting and the pictures.
"""

from typing import Any

from lowmt.data.archives import Document
from lowmt.documents.formats.docx_reading import is_code_paragraph, read_inline_content
from lowmt.documents.formats.docx_writing import ParagraphWriter
from lowmt.documents.package import Package
from lowmt.documents.segments import Segment
from lowmt.documents.translator import SegmentTranslator

TEXT_PART_TYPES = frozenset({"header", "footer", "footnotes", "endnotes", "comments"})
DESCRIPTION_ATTRIBUTES = ("descr", "title")  # of a picture


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    package = Package(document)
    main_name, main_root = package.parse_main_part("document")
    package.changed_parts = {main_name: main_root} | {
        name: package.parse_part(name)
        for part_type, name in package.list_related_parts(main_name).values()
        if part_type in TEXT_PART_TYPES
    }
    namespace = main_root.tag.removesuffix("document")  # Strict Open XML has its own
    roots = package.changed_parts.values()
    paragraphs = [
        (paragraph, *read_inline_content(paragraph))
        for root in roots
        for paragraph in root.iter(f"{namespace}p")
        if not is_code_paragraph(paragraph)
    ]
    segments = [Segment(content) for _, content, _ in paragraphs]
    descriptions: dict[tuple[Any, str], Segment] = {
        (element, name): Segment([element.get(name)])
        for root in roots
        for element in root.iter("{*}docPr")
        for name in DESCRIPTION_ATTRIBUTES
        if element.get(name)
    }
    translator.translate_segments([*segments, *descriptions.values()])
    writer = ParagraphWriter(namespace, translator.source, translator.target)
    for (paragraph, _, container), segment in zip(paragraphs, segments, strict=True):
        if segment.is_changed:
            writer.write_paragraph(paragraph, container, segment.content)
    for (element, name), segment in descriptions.items():
        element.set(name, segment.text)
    return package.serialize()
