"""A WMT submission: a test set's XML with its sources, and the translations in place of the references."""

from copy import deepcopy
from pathlib import Path

from lxml import etree

from lowmt.data import storage
from lowmt.data.archives import open_document
from lowmt.data.corpus import Corpus
from lowmt.data.readers.markup import iterate_elements, read_wmt_segments
from lowmt.data.sources import Source
from lowmt.errors import LowmtError
from lowmt.languages import format_language_tag

SYSTEM_NAME = "lowmt"
INVALID_XML_CHARACTERS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def write_submission(source: Source, corpus: Corpus, translation_path: Path, language: str, output_path: Path) -> None:
    """Insert the translation of `corpus`, which is in `language`, into the XML of `source`, one of its sources."""
    origin_batches = storage.read_tsv(corpus.origins_path, storage.ORIGIN)
    translations = {
        int(row): text
        for origins, texts in zip(origin_batches, storage.read_line_batches(translation_path), strict=True)
        for (file, row, _), text in zip(
            origins.iter_rows(), texts.str.replace_all(INVALID_XML_CHARACTERS, ""), strict=True
        )
        if file == source.origin
    }
    with open_document(source.files[0]) as xml:
        documents = list(iterate_elements(xml, ["doc"]))
    row_count = 0
    for document in documents:
        rows_by_id = {segment_id: row for row, segment_id in enumerate(read_wmt_segments(document), row_count + 1)}
        row_count += len(rows_by_id)
        for element in [*document.iterfind("{*}ref"), *document.iterfind("{*}hyp")]:
            document.remove(element)
        hypothesis = deepcopy(document.find("{*}src"))
        for position, segment in enumerate(hypothesis.iter("{*}seg")):
            if (row := rows_by_id[segment.get("id", position)]) not in translations:
                raise LowmtError(
                    f"{source.label}: document {document.get('id')} is in another language than the rest, so it "
                    "was not translated. Give each direction a file of its own."
                )
            segment[:], segment.text = [], translations[row]
        hypothesis.tag = hypothesis.tag.removesuffix("src") + "hyp"
        hypothesis.attrib.clear()
        hypothesis.attrib.update({"system": SYSTEM_NAME, "lang": format_language_tag(language)})
        document.find("{*}src").addnext(hypothesis)
    output_path.write_bytes(etree.tostring(documents[0].getroottree(), encoding="utf-8", xml_declaration=True))
