import pytest

from document_translation import look_up, translate_text
from lowmt.errors import LowmtError

VERSION_1 = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
    '<file source-language="en-US" target-language="es"><body>{}</body></file></xliff>'
)
VERSION_2 = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="es">'
    '<file id="f"><unit id="1">{}</unit></file></xliff>'
)
DECLARATION = "<?xml version='1.0' encoding='UTF-8'?>\n"
REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def assert_translation(template, body, expected, *arguments):
    assert translate_text(template.format(body), "xliff", *arguments) == f"{DECLARATION}{template.format(expected)}\n"


@pytest.mark.parametrize("old_target", ["", "<target/>", '<target state="needs-translation">a</target>'])
def test_xliff_1_adds_target_with_inline_elements_for_review(old_target):
    source = (
        '<source>a <g id="1">red</g> <bpt id="2">&lt;b></bpt>car<ept id="2">&lt;/b></ept> <ph id="3">%s</ph></source>'
    )
    target = '<ph id="3">%s</ph> <bpt id="2">&lt;b&gt;</bpt>coche<ept id="2">&lt;/b&gt;</ept> <g id="1">&lt;rojo</g>'
    translate = look_up({"a <g1>red</g1> <g2>car</g2> {x3}": "{x3} <g2>coche</g2> <g1><rojo</g1>"})
    unit = '<trans-unit id="1">{}<note>n</note></trans-unit>'
    expected = unit.format(f"{source.replace('b>', 'b&gt;')}<target {REVIEW}>{target}</target>")
    assert_translation(VERSION_1, unit.format(source + old_target), expected, translate)


def test_xliff_1_keeps_finished_draft_and_locked_units():
    body = (
        '<trans-unit id="1"><source>a</source><target state="final">b</target></trans-unit><!-- c -->'
        '<trans-unit id="2"><source>a</source><target state="needs-review-translation">b</target></trans-unit>'
        '<group translate="no"><trans-unit id="3"><source>a</source></trans-unit></group>'
    )
    assert_translation(VERSION_1, body, body, None)


def test_xliff_1_fills_only_empty_segments():
    unit = (
        '<trans-unit id="1"><source>a b</source><seg-source><mrk mtype="seg" mid="1">a</mrk> <mrk mtype="seg" mid="2">b'
        '</mrk></seg-source><target{}><mrk mtype="seg" mid="1">x</mrk> <mrk mtype="seg" mid="2">{}</mrk></target>'
        '<seg-defs><seg id="1" conf="Translated"/><seg id="2"{}/></seg-defs></trans-unit>'
    )
    assert_translation(VERSION_1, unit.format("", "", ""), unit.format(f" {REVIEW}", "B", ' conf="Draft" origin="mt"'))


def test_xliff_2_translates_initial_segments():
    finished = "<segment><source>a</source><target>b</target></segment><ignorable><source> </source></ignorable>"
    content = '{} <pc id="1">{}</pc><ph id="2" equiv=" "/><mrk id="3" translate="no">e</mrk>'
    source = f"<source>{content.format('c', 'd')}</source>"
    expected = f'<segment state="initial" subState="lowmt:needs-review">{source}<target>{content.format("C", "D")}'
    assert_translation(VERSION_2, f"{finished}<segment>{source}</segment>", f"{finished}{expected}</target></segment>")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VERSION_1.replace('"es"', '"fr"'), "declares the target language `fr`"),
        (VERSION_1.format('<trans-unit><source>a</source><target xml:lang="fr"/></trans-unit>'), "language `fr`"),
        (VERSION_2.replace('"en"', '"de"'), "declares the source language `de`"),
        ("<tmx/>", "its root element is `tmx`"),
        (VERSION_1[:-5], "is not XML that can be read safely"),
        ('<!DOCTYPE xliff [<!ENTITY e SYSTEM "secret.txt">]>' + VERSION_1.format("&e;"), "can be read safely"),
    ],
)
def test_xliff_rejects_other_language_and_invalid_xml(text, message):
    with pytest.raises(LowmtError, match=message):
        translate_text(text, "xliff")


@pytest.mark.parametrize("attribute", ["", ' target-language="en"'])
def test_xliff_template_gets_target_language(attribute):
    template = VERSION_1.replace(' target-language="es"', attribute).format("")
    assert 'target-language="es"' in translate_text(template, "xliff")
