"""gettext catalogs: each empty message is translated and marked `fuzzy`. The other entries keep their bytes."""

import re
from collections.abc import Callable
from gettext import c2py
from typing import Any

import polib
from babel.messages.plurals import DEFAULT_PLURAL, PLURALS

from lowmt.data.archives import CorruptFileError, Document
from lowmt.data.readers import catalog
from lowmt.data.readers.gettext import CREDIT_CONTEXTS, CREDIT_MESSAGES
from lowmt.documents.formats.access_keys import insert_access_key, remove_access_key
from lowmt.documents.language_tags import check_declared_language, is_template_language
from lowmt.documents.text_files import decode_text_file, read_markup
from lowmt.documents.translator import SegmentTranslator
from lowmt.languages import get_base_code

STRINGS = r'(?:\s*+"(?:[^"\\\n]|\\.)*+")++'
ENTRY_PATTERN = re.compile(
    r"^(?P<comments>(?:[ \t]*+#(?!~).*\n)*+)"  # without an entry after them, they are matched alone
    rf"(?:(?P<keys>[ \t]*+(?:msgctxt{STRINGS}\s*+)?msgid{STRINGS}\s*+(?:msgid_plural{STRINGS}\s*+)?)"
    rf"(?P<translations>(?:\s*+msgstr(?:\[\d+\])?{STRINGS})++))?",
    re.MULTILINE,
)
ESCAPED_BYTES_PATTERN = re.compile(r"((?:\\[23][0-7]{2}|\\x[89A-Fa-f][0-9A-Fa-f])+)|\\.")
PLURAL_FORMS_PATTERN = re.compile(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    content = read_markup(document)
    charset = catalog.find_charset(document.label, content)
    file = decode_text_file(catalog.apply_declared_charset(document, content, charset), content)
    try:
        text = file.text if charset == "utf-8" else _decode_escaped_bytes(file.text, charset)
        lines = map(str.strip, _decode_escaped_bytes(text, "utf-8").split("\n"))
        entries = catalog.parse_entries(document.label, lines)
        matches = [match for match in ENTRY_PATTERN.finditer(text) if match["keys"]]
        has_header = bool(matches) and re.fullmatch(r'\s*msgid(\s*"")+\s*', matches[0]["keys"]) is not None
        pairs = [*zip(matches[has_header:], (entry for entry in entries if not entry.obsolete), strict=True)]
        header = _build_header(entries, translator)
        uses_singular = _list_singular_forms(header["Plural-Forms"])
    except (OSError, ValueError, ZeroDivisionError) as error:
        raise CorruptFileError(document.label, error) from None
    pending = [(match, entry, forms) for match, entry in pairs if (forms := _list_empty_forms(entry, uses_singular))]
    sources = {message: remove_access_key(message) for _, _, forms in pending for message in forms.values()}
    texts = translator.translate_texts(text for text, _ in sources.values())
    translations = {
        # gettext rejects a final line feed that the message lacks, as a translation with too few words could have.
        message: insert_access_key(text if message.endswith("\n") else text.rstrip("\n"), key)
        for (message, (_, key)), text in zip(sources.items(), texts, strict=True)
    }
    header_text = _format_translation("".join(f"{name}: {value}\n" for name, value in header.items()))
    parts, position = [f'msgid ""\n{header_text}\n\n'], 0
    if has_header:
        parts, position = [text[: matches[0].start("translations")], header_text], matches[0].end()
    for match, entry, forms in pending:
        strings = entry.msgstr_plural | {index: translations[message] for index, message in forms.items()}
        fields = _format_translation(strings if entry.msgid_plural else strings[0])
        parts += text[position : match.start()], _mark_fuzzy(match["comments"]), match["keys"], fields
        position = match.end()
    # gettext rejects a byte-order mark.
    return file._replace(has_byte_order_mark=False).encode("".join([*parts, text[position:]]))


def _decode_escaped_bytes(text: str, charset: str) -> str:
    """Replace the octal and hexadecimal escapes of non-ASCII characters, which depend on the `charset`."""

    def decode_match(match: re.Match[str]) -> str:
        return match[1].encode().decode("unicode_escape").encode("latin-1").decode(charset) if match[1] else match[0]

    return ESCAPED_BYTES_PATTERN.sub(decode_match, text)


def _build_header(entries: Any, translator: SegmentTranslator) -> dict[str, str]:
    """Return the header of `entries` for UTF-8, with the language and plural forms that a template lacks."""
    header = entries.metadata | {"Content-Type": "text/plain; charset=UTF-8"}
    if not entries.translated_entries() and is_template_language(header.get("Language"), translator.source):
        header |= {"Language": "", "Plural-Forms": ""} if header.get("Language") else {}
    header["Language"] = header.get("Language") or translator.target
    check_declared_language(translator.label, "target", header["Language"], translator.target)
    if not PLURAL_FORMS_PATTERN.match(header.get("Plural-Forms", "")):
        count, expression = PLURALS.get(translator.target) or PLURALS.get(
            get_base_code(translator.target), DEFAULT_PLURAL
        )
        header["Plural-Forms"] = f"nplurals={count}; plural={expression};"
    return header


def _list_singular_forms(plural_forms: str) -> list[bool | None]:
    """Return, for each form, True if it serves only 1, None if it serves larger numbers too, and else False."""
    count, expression = PLURAL_FORMS_PATTERN.findall(plural_forms)[0]
    select_form: Callable[[int], int] = c2py(expression.strip())
    is_shared = any(select_form(number) == select_form(1) for number in range(2, 200))
    return [(None if is_shared else True) if index == select_form(1) else False for index in range(int(count))]


def _list_empty_forms(entry: Any, uses_singular: list[bool | None]) -> dict[int, str]:
    """Return the message to translate for each empty form of `entry`, by index."""
    if entry.msgid in CREDIT_MESSAGES or entry.msgctxt in CREDIT_CONTEXTS:
        return {}
    if not entry.msgid_plural:
        return {} if entry.msgstr else {0: entry.msgid}
    # A form that serves 21 as well as 1 needs the number, which the singular may spell out.
    has_number = len(uses_singular) > 1 and all(
        entry.msgid.count(mark) == entry.msgid_plural.count(mark) for mark in "%{"
    )
    if all(entry.msgstr_plural.values()):
        return {}
    entry.msgstr_plural = {index: text for index, text in entry.msgstr_plural.items() if text}
    return {
        index: entry.msgid if is_singular or (is_singular is None and has_number) else entry.msgid_plural
        for index, is_singular in enumerate(uses_singular)
        if index not in entry.msgstr_plural
    }


def _format_translation(translation: str | dict[int, str]) -> str:
    """Return the `msgstr` lines for one translation, or for plural forms by index."""
    field = "msgstr" if isinstance(translation, str) else "msgstr_plural"
    return str(polib.POEntry(**{field: translation})).removeprefix('msgid ""\n').rstrip("\n")


def _mark_fuzzy(comments: str) -> str:
    if flags := re.search(r"(?m)^[ \t]*#,(.*)", comments):
        is_fuzzy = "fuzzy" in map(str.strip, flags[1].split(","))
        return comments if is_fuzzy else f"{comments[: flags.start(1)]} fuzzy,{comments[flags.start(1) :]}"
    return re.sub(r"(?m)^(?=#\||\Z)", "#, fuzzy\n", comments, count=1)  # flags precede the previous message
