"""TSV files: like CSV, with a tab as the separator."""

from lowmt.data.archives import Document
from lowmt.documents.formats import csv
from lowmt.documents.translator import SegmentTranslator


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    return csv.translate_content(document, translator, default_separator="\t")
