"""Parse a gettext catalog, PO or MO, into messages and their translations."""

import codecs
import io
import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from gettext import c2py
from typing import Any, NamedTuple

import polib

from lowmt.data.archives import CorruptFileError, Document
from lowmt.data.limits import MAX_LINE_CHARACTERS
from lowmt.data.readers.lines import read_lines
from lowmt.errors import LowmtError

CHARSET_PATTERN = re.compile(rb"Content-Type:[^\n]*?charset=([\w.:-]+)", re.IGNORECASE)
ESCAPE_PATTERN = re.compile(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|x([0-9A-Fa-f]{1,2})|.)")
ESCAPED_BYTE_PATTERN = re.compile("[\udc80-\udcff]")


class Catalog(NamedTuple):
    language: str  # the `Language` header, or an empty string
    translations: dict[tuple[str | None, str], str]  # by (context, message); empty if untranslated or fuzzy


def parse_catalog(document: Document, *, is_compiled: bool) -> Catalog:
    content = document.read_bytes()
    charset = find_charset(document.label, content)
    try:
        if is_compiled:
            entries = polib.mofile(content, encoding=charset)
        else:
            document = apply_declared_charset(document, content, charset)
            entries = parse_entries(document.label, read_lines(replace(document, stream=io.BytesIO(content))))
        translations = {
            (context, decode_escaped_bytes(message, charset)): decode_escaped_bytes(translation, charset)
            for context, message, translation in _iterate_messages(document.label, entries)
        }
    except (OSError, ValueError, struct.error) as error:
        raise CorruptFileError(document.label, error) from None
    return Catalog(entries.metadata.get("Language", "").strip(), translations)


def apply_declared_charset(document: Document, content: bytes, charset: str) -> Document:
    """Return `document` with the encoding `charset`, unless the user named one or `content` is UTF-8.

    An editor that converts a file to UTF-8 leaves its declaration as it was.
    """
    return replace(document, encoding=charset) if document.encoding == "utf-8" and not _is_utf8(content) else document


def parse_entries(file_label: str, lines: Iterable[str]) -> Any:
    """Return the `polib.POFile` for `lines`. A syntax error raises `OSError` or `ValueError`."""
    # The final line feed keeps polib from treating the text as a path.
    return polib.pofile("\n".join(_prepare_lines(file_label, lines)) + "\n", encoding="utf-8")


def find_charset(file_label: str, content: bytes) -> str:
    match = CHARSET_PATTERN.search(content)
    charset = match[1].decode() if match and match[1] != b"CHARSET" else "utf-8"  # a template has `CHARSET`
    try:
        "".encode(charset)
        return codecs.lookup(charset).name
    except LookupError:
        if _is_utf8(content):
            return "utf-8"
        raise LowmtError(f"{file_label} declares the unknown charset `{charset}`. Save it as UTF-8.") from None


def _is_utf8(content: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        content.decode()
        return True
    return False


def _prepare_lines(file_label: str, lines: Iterable[str]) -> Iterator[str]:
    """Handle what polib does not: numeric escapes, Unicode line separators, unclosed strings and overlong messages."""
    string_length = 0
    for line_number, line in enumerate(lines, 1):
        if line and not line.lstrip().startswith("#") and not line.rstrip().endswith('"'):
            raise ValueError(f"line {line_number:,} does not end with a quotation mark")
        is_continuation = line.lstrip("#~| \t").startswith('"') or not line
        string_length = len(line) + (string_length if is_continuation else 0)
        if string_length > MAX_LINE_CHARACTERS:
            raise LowmtError(
                f"{file_label}, line {line_number:,}, is in a message of over {MAX_LINE_CHARACTERS:,} characters, the "
                "limit. Split the message, or remove it."
            )
        yield " ".join(ESCAPE_PATTERN.sub(_replace_numeric_escape, line).splitlines())


def _replace_numeric_escape(match: re.Match[str]) -> str:
    """Replace an octal or hexadecimal escape. A non-ASCII byte becomes a surrogate, until its string is complete."""
    if not match[1] and not match[2]:
        return match[0]
    byte = int(match[1], 8) if match[1] else int(match[2], 16)
    character = bytes([byte]).decode("ascii", "surrogateescape")
    return " " if character.isspace() else polib.escape(character)


def decode_escaped_bytes(text: str, charset: str) -> str:
    return text.encode(charset, "surrogateescape").decode(charset) if ESCAPED_BYTE_PATTERN.search(text) else text


def _iterate_messages(file_label: str, entries: Any) -> Iterator[tuple[str | None, str, str]]:
    """Yield the context, message and translation of each entry, and of both numbers of a plural entry."""
    header_indices = _parse_plural_forms(entries.metadata.get("Plural-Forms", ""))
    for entry in entries:
        if entry.obsolete:
            continue
        is_fuzzy = "fuzzy" in entry.flags
        if not entry.msgid_plural:
            yield entry.msgctxt, entry.msgid, "" if is_fuzzy else entry.msgstr
            continue
        forms = {} if is_fuzzy else entry.msgstr_plural
        if not header_indices and len(forms) > 2 and any(forms.values()):
            raise LowmtError(
                f"{file_label}: `{entry.msgid[:50]}` has {len(forms)} plural forms, but the catalog has no valid "
                "`Plural-Forms` header that says which is the singular. Add the header."
            )
        singular_index, plural_index = header_indices or (0, int(len(entry.msgstr_plural) != 1))
        if singular_index != plural_index:  # a single form has a number in it, like the English plural
            yield entry.msgctxt, entry.msgid, forms.get(singular_index, "")
        elif not any(forms.values()):
            yield entry.msgctxt, entry.msgid, ""
        yield entry.msgctxt, entry.msgid_plural, forms.get(plural_index, "")


def _parse_plural_forms(header: str) -> tuple[int, int] | None:
    """Return the index of the form for 1, and that of the first other form that serves several larger numbers."""
    if not (match := re.search(r"\bplural\s*=([^;]+)", header)):
        return None
    try:
        select_form = c2py(match[1].strip())
        singular_index, counts = select_form(1), Counter(map(select_form, range(2, 200)))
    except ValueError, ZeroDivisionError:
        return None
    plural_indices = [index for index, count in counts.items() if index != singular_index and count > 1]
    return singular_index, min(plural_indices, default=singular_index)
