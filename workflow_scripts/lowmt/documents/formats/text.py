"""Plain text: one translated line for each line."""

from lowmt.data.archives import Document
from lowmt.documents.text_files import read_text_file
from lowmt.documents.translator import SegmentTranslator


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    file = read_text_file(document)
    return file.encode("\n".join(translator.translate_texts(file.text.split("\n"))))
