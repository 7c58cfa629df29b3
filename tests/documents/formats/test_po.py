import polib
import pytest

from document_translation import look_up, translate_bytes, translate_text
from lowmt.documents.formats.access_keys import insert_access_key, remove_access_key
from lowmt.errors import LowmtError

HEADER = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset={}\\n"\n\n'
UNCHANGED_ENTRIES = """#: a.c:1
msgid "done"
msgstr "he"
"cho \\303\\241"

#, fuzzy
msgid "draft"
msgstr "borrador"

msgid "translator-credits"
msgstr ""

#~ msgid "old"
#~ msgstr ""

"""


def test_po_translates_only_empty_messages_and_marks_them_fuzzy():
    entry = '# note\n#, {}c-format\nmsgctxt "x"\nmsgid ""\n"\\tsay \\"%s\\"\\n"\nmsgstr "{}"\n'
    output = translate_text(HEADER.format("es", "UTF-8") + UNCHANGED_ENTRIES + entry.format("", ""), "po")
    assert output.endswith(UNCHANGED_ENTRIES + entry.format("fuzzy, ", '\\tSAY \\"%s\\"\\n'))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", ["ONE GOAT", "%d GOATS"]),
        ("ja", ["%d GOATS"]),
        ("ru", ["%d GOATS"] * 3),
        ("ar", ["%d GOATS", "ONE GOAT", *["%d GOATS"] * 4]),
        ("kha", ["ONE GOAT", "%d GOATS"]),
    ],
)
def test_po_template_gets_language_and_its_plural_forms(target, expected):
    text = (
        HEADER.format("en_US" if target == "ru" else "", "CHARSET")
        + 'msgid "One goat"\nmsgid_plural "%d goats"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    )
    catalog = polib.pofile(translate_text(text, "po", direction=f"en-{target}"))
    assert ([*catalog[0].msgstr_plural.values()], catalog[0].flags) == (expected, ["fuzzy"])
    assert catalog.metadata["Language"] == target
    assert catalog.metadata["Plural-Forms"].startswith(f"nplurals={len(expected)};")


def test_po_converts_declared_charset_to_utf8():
    text = HEADER.format("es", "ISO-8859-1") + 'msgid "a"\nmsgstr "é \\341"\n\nmsgid "é"\nmsgstr ""\n'
    catalog = polib.pofile(translate_bytes(text.encode("latin-1"), "po").decode())
    assert ([entry.msgstr for entry in catalog], catalog.encoding) == (["é á", "É"], "UTF-8")


def test_po_without_header_gets_one():
    catalog = polib.pofile(translate_text('\ufeffmsgid "Sa_ve"\nmsgstr ""\n \n', "po", look_up({"Save": "Salvar"})))
    assert (catalog.metadata["Language"], catalog[0].msgstr) == ("es", "Sal_var")


@pytest.mark.parametrize(
    ("text", "message"),
    [(HEADER.format("fr", "UTF-8"), "target language `fr`, but the export's is `es`"), ('msgid "a', "is damaged")],
)
def test_po_rejects_other_language_and_damage(text, message):
    with pytest.raises(LowmtError, match=message):
        translate_text(text, "po")


@pytest.mark.parametrize(
    ("message", "translation", "expected"),
    [("&Save %s", "Guardar %s", "&Guardar %s"), ("_Open…", "开…", "开(_O)…"), ("R&D file_name", "I+D", "I+D")],
)
def test_insert_access_key_marks_a_letter_outside_placeholders(message, translation, expected):
    assert insert_access_key(translation, remove_access_key(message)[1]) == expected
