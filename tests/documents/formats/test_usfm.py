import pytest
import usfmtc

from document_translation import look_up, translate_text
from lowmt.errors import LowmtError

BOOK = r"""\id MRK a draft
\h {0}
\rem a remark
\c 1
\s1 {0}
\r (Matt 3:1)
\p
\v 1 {0} \nd {0}\nd*\f + \fr 1:1a \ft {0} \fq {0}\f* {0}\x - \xo 1:1 \xt Isa 40:3\x*
\v 2-3a \va 4\va* \wj {0} \+w {0}|lemma="grace"\+w*\wj* \qt-s |who="Ana"\*{0}\qt-e\* \tl talitha\tl*
\fig {0}|src="a.jpg" size="col" ref="1:2"\fig*
\tr \tc1 {0} \tcr2 {0}
"""


def list_elements(text):
    root = usfmtc.USX.fromUsfm(text).getroot()
    return [(element.tag, element.attrib) for element in root.iter()]


def test_usfm_changes_only_text():
    output = translate_text(BOOK.format("word"), "usfm")
    assert output == BOOK.format("WORD")
    assert list_elements(output) == list_elements(BOOK.format("word"))


def test_usfm_translates_verse_across_poetry_lines():
    translate = look_up({"Clear <g1>the way</g1> for him.": "Abrid <g1>todo el camino</g1>.", "Go": "Id"})
    output = translate_text("\\q1\n\\v 1 Clear \\wj the way\\wj*\n\\q2 for him.\n\\v 2 Go\n", "usfm", translate)
    assert output == "\\q1\n\\v 1 Abrid \\wj todo el\\wj*\n\\q2 \\wj camino\\wj*.\n\\v 2 Id\n"


def test_usfm_translation_stays_text():
    book = "\\id MRK\n\\c 1\n\\p\n\\v 1 \\w a\\w*\n"
    assert list_elements(translate_text(book, "usfm", lambda lines: ["\\v 2 b|c // d"])) == list_elements(book)


def test_usfm_rejects_text_without_markers():
    with pytest.raises(LowmtError, match="is damaged"):
        translate_text("Dear Ana,", "usfm")
