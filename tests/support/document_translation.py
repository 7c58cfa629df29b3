"""Translate documents with small functions whose output is predictable."""

import io
import re

from lowmt.data.archives import Document
from lowmt.documents.translation import translate_document
from lowmt.documents.translator import SegmentTranslator

TAG = r"</?g\d+>|<x\d+/>|\{x\d+\}"


def convert_to_uppercase(lines):
    """Return `lines` in upper case, except for their tags and `printf` placeholders."""
    return [re.sub(rf"({TAG}|%\w)|.", lambda match: match[1] or match[0].upper(), line) for line in lines]


def look_up(translations):
    """Return a function that knows only `translations`, so that any other line fails the test."""
    return lambda lines: [translations[line] for line in lines]


def translate_bytes(
    content, format_name, translate=convert_to_uppercase, direction="en-es", encoding="utf-8", **options
):
    document = Document(f"a.{format_name}", "", io.BytesIO(content), encoding)
    translator = SegmentTranslator(translate, *direction.split("-"), document.label, **options)
    return translate_document(document, format_name, translator)


def translate_text(text, *arguments, **options):
    return translate_bytes(text.encode(), *arguments, **options).decode()
