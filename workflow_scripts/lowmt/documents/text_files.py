"""Read a document's bytes under a size limit, and convert a text format's bytes to a string and back."""

import codecs
from typing import NamedTuple

from lowmt.data.archives import Document
from lowmt.data.readers.lines import build_encoding_error
from lowmt.errors import LowmtError

MAX_MARKUP_BYTES = 64 * 2**20  # of a text format's file, or of the XML parts that are parsed of a DOCX or xlsx file


class TextFile(NamedTuple):
    text: str  # with LF for the file's line ending
    line_ending: str
    has_byte_order_mark: bool

    def encode(self, text: str) -> bytes:
        """Return `text` in UTF-8, with this file's line ending and byte-order mark."""
        return text.replace("\n", self.line_ending).encode("utf-8-sig" if self.has_byte_order_mark else "utf-8")


def check_markup_size(file_label: str, byte_count: int) -> None:
    if byte_count > MAX_MARKUP_BYTES:
        raise LowmtError(
            f"{file_label} has over {MAX_MARKUP_BYTES // 2**20} MiB of text and markup, the limit. Split it."
        )


def read_markup(document: Document) -> bytes:
    content = document.stream.read(MAX_MARKUP_BYTES + 1)
    check_markup_size(document.label, len(content))
    return content


def read_text_file(document: Document) -> TextFile:
    return decode_text_file(document, read_markup(document))


def decode_text_file(document: Document, content: bytes) -> TextFile:
    """Decode `content`, which was read from `document`."""
    try:
        text = content.decode(document.encoding)
    except UnicodeDecodeError as error:
        line_number = content[: error.start].decode(document.encoding, "ignore").count("\n") + 1
        raise build_encoding_error(document, line_number) from None
    if "\0" in text:
        raise build_encoding_error(document, text.count("\n", 0, text.index("\0")) + 1)
    line_feed_count = text.count("\n")
    if not line_feed_count and "\r" in text:
        line_ending = "\r"
    else:
        line_ending = "\r\n" if 2 * text.count("\r\n") > line_feed_count else "\n"
    # Without a byte-order mark, a program that wrote a legacy encoding would assume it again.
    has_byte_order_mark = text.startswith("\ufeff") or codecs.lookup(document.encoding).name != "utf-8"
    text = text.replace("\r\n", "\n").replace(line_ending, "\n").removeprefix("\ufeff")
    return TextFile(text, line_ending, has_byte_order_mark)
