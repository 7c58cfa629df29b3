import io
import re

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree

from document_translation import convert_to_uppercase, look_up, translate_bytes
from lowmt.documents import text_files
from lowmt.errors import LowmtError


def save_document(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def translate_docx(document, translate=convert_to_uppercase, **options):
    return docx.Document(io.BytesIO(translate_bytes(save_document(document), "docx", translate, **options)))


def translate_paragraph(xml, translate=convert_to_uppercase, **options):
    """Translate the content of one paragraph. `xml` has no prefixes, and `[a]` stands for a plain run of text."""
    xml = re.sub(r"\[(.*?)\]", r"<r><t>\1</t></r>", xml)
    xml = re.sub(r"(</?| (?=\w+=))(?=\w)", r"\1w:", xml)
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    output = etree.tostring(translate_docx(document, translate, **options).element.body[0], encoding="unicode")
    output = re.sub(r' xmlns:\w+="[^"]*"| xml:space="preserve"|w:', "", output)
    output = output.replace('<lang val="es" bidi="es"/>', "").replace("<rPr></rPr>", "")
    return re.sub(r"<r><t>([^<]*)</t></r>", r"[\1]", output).removeprefix("<p>").removesuffix("</p>")


def build_field(instruction, result):
    begin, separate, end = (f'<r><fldChar fldCharType="{name}"/></r>' for name in ("begin", "separate", "end"))
    return f"{begin}<r><instrText>{instruction}</instrText></r>{separate}{result}{end}"


def test_docx_keeps_formatting_on_its_words():
    document = docx.Document()
    paragraph = document.add_paragraph("I have a ", style="List Bullet")
    paragraph.add_run("red").bold = True
    paragraph.add_run(" ca")
    paragraph.add_run("r.")
    translate = look_up({"I have a <g1>red</g1> car.": "Tengo un <coche> <g1>rojo</g1>."})
    (paragraph,) = translate_docx(document, translate).paragraphs
    assert [(run.text, run.bold) for run in paragraph.runs] == [
        ("Tengo un <coche> ", None),
        ("rojo", True),
        (".", None),
    ]
    assert (paragraph.style.name, paragraph.runs[1].font.cs_bold) == ("List Bullet", True)


def test_docx_translates_tables_headers_and_comments():
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = "cell"
    document.sections[0].header.paragraphs[0].text = "header"
    document.add_comment(document.add_paragraph("a\tb").runs, text="comment")
    output = translate_docx(document)
    texts = [output.tables[0].cell(0, 0), output.sections[0].header.paragraphs[0], *output.comments, *output.paragraphs]
    assert [item.text for item in texts] == ["CELL", "HEADER", "COMMENT", "A\tB"]


@pytest.mark.parametrize(
    "template",
    [
        '[{0} ]<hyperlink anchor="x">[{0}]</hyperlink><r><footnoteReference id="2"/></r>',
        '<bookmarkStart id="1" name="x"/>[{0}]<bookmarkEnd id="1"/><r><br type="page"/></r>[{0}]',
        "[{0} ]" + build_field("REF x", "[table]") + "[ ]" + build_field("HYPERLINK x", "[{0}]"),
        '<ins id="1">[{0}]</ins><del id="2"><r><delText>old</delText></r></del>',
        "<sdt><sdtPr/><sdtContent>[{0}]</sdtContent></sdt><sdt><sdtPr><date/></sdtPr><sdtContent>[May]</sdtContent></sdt>",
        '[{0} ]<r><rPr><rStyle val="VerbatimChar"/></rPr><t>code</t></r>',
        '[{0}]<r><rPr><vertAlign val="superscript"/></rPr><t>a</t></r>',
        "[{0}]<r><pict><txbxContent><p>[{0}]</p></txbxContent></pict></r>",
        '<pPr><pStyle val="SourceCode"/></pPr>[code]',
    ],
)
def test_docx_changes_only_text(template):
    assert translate_paragraph(template.format("word")) == template.format("WORD")


def test_docx_joins_runs_that_look_the_same():
    xml = '[wo]<proofErr type="spellStart"/><r><rPr><lang val="en"/></rPr><lastRenderedPageBreak/><t>rd</t></r>'
    assert translate_paragraph(xml, look_up({"word": "palabra"})) == "[palabra]"


def test_docx_sets_right_to_left_in_schema_order():
    output = translate_paragraph('<pPr><keepNext/><jc val="center"/></pPr>[a]', direction="en-ar")
    assert output == (
        '<pPr><keepNext/><bidi val="1"/><jc val="center"/></pPr>'
        '<r><rPr><rtl val="1"/><lang val="ar" bidi="ar"/></rPr><t>A</t></r>'
    )


def test_docx_rejects_damaged_encrypted_and_other_packages():
    content = save_document(docx.Document())
    for data, format_name, message in [
        (content[:-100], "docx", "is damaged"),
        (content[:2000] + bytes(20) + content[2020:], "docx", "is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "docx", "is encrypted"),
        (content, "xlsx", "it has no workbook"),
    ]:
        with pytest.raises(LowmtError, match=message):
            translate_bytes(data, format_name)


def test_docx_rejects_oversized_part(monkeypatch):
    monkeypatch.setattr(text_files, "MAX_MARKUP_BYTES", 2**20)
    (document := docx.Document()).add_paragraph().add_run().add_text("a" * 2**20)
    content = save_document(document)
    with pytest.raises(LowmtError, match="has over 1 MiB of text and markup"):
        translate_bytes(content, "docx")
