"""Inline markup, block tags and ICU messages."""

import random
import re

import pytest
from lxml import etree

from dictionary_engine import WORDS, translate_by_dictionary
from lowmt.engines.markup import MAX_DEPTH, MAX_ELEMENTS
from lowmt.engines.pipeline import Translation
from lowmt.engines.structure import translate_structured


def translate_line(line, translate=translate_by_dictionary):
    return translate_structured([line], translate)[0].translation


def generate_markup(generator, depth=0):
    parts = []
    for _ in range(generator.randint(1, 4)):
        name = f"g{generator.randrange(10**9)}"
        if depth < 3 and generator.random() < 0.4:
            parts.append(f"<{name}>{generate_markup(generator, depth + 1)}</{name}>")
        else:
            parts.append(generator.choice([*WORDS, "unknown", "25", "{name}", ".", "(", "", f"<{name}/>"]))
    return " ".join(parts)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("the <g1>goat</g1> sees", "mira <g1>cabra</g1> la"),
        (
            "<b>old <i>goat</i></b> sees <a href='x'>river</a>",
            "<a href='x'>corriente</a> mira <b><i>cabra</i> vieja</b>",
        ),
        ("<g1>old goat.</g1> river sees.", "<g1>cabra vieja.</g1> mira corriente."),
        ("<g1>old goat</g1>.", "<g1>cabra vieja</g1>."),
        ("the <b>g</b>oat", "<b>cabra</b> la"),
        ("<x1/>old goat.<x2/>", "<x1/>cabra vieja.<x2/>"),
        ("old goat.<x1/> the river.", "cabra vieja.<x1/> corriente la."),
        ("<li>old goat</li><li> the <b>river</b></li>", "<li>cabra vieja</li><li> <b>corriente</b> la</li>"),
        ("**old** goat _sees_ ~~river~~", "~~corriente~~ _mira_ cabra **vieja**"),
        ('the [**old** goat](https://a.org/x_(y) "t") sees', 'mira [cabra **vieja**](https://a.org/x_(y) "t") la'),
        ("![old goat](a.png) sees [river][1]", "[corriente][1] mira ![cabra vieja](a.png)"),
        ("goat sees 2×10<sup>-3</sup> mg", "2×10<sup>-3</sup> mg mira cabra"),
        ("<g1>goat 10<g2>3</g2></g1> sees 5<x3/>6", "5<x3/>6 mira <g1>10<g2>3</g2> cabra</g1>"),
        ("goat <del>10</del><ins>20</ins> sees ~~100~~ 200", "~~100~~ 200 mira <del>10</del><ins>20</ins> cabra"),
        ("goat sees H<sub>2</sub>O and 10<sup>n</sup>", "10<sup>n</sup> H<sub>2</sub>O mira cabra"),
        ("<sup>12</sup>25 old goats", "<sup>12</sup>cabras vieja 25"),
        ("goat `*old*` 2 * 3 * 4", "2 * 3 * 4 `*old*` cabra"),
        ("goat sees <del>20 €</del> <ins>15 €</ins>", "<del>20 €</del> <ins>15 €</ins> mira cabra"),
        ("goat sees <b>5</b> - <i>5 h</i>", "<b>5</b> - <i>5 h</i> mira cabra"),
        ("goat <g1><g2>x</g2><x3/> + <g4>y</g4></g1> sees", "mira <g1><g2>x</g2><x3/> + <g4>y</g4></g1> cabra"),
        ("old goat ________ The river ___/___/______", "cabra vieja ________ corriente la ___/___/______"),
        ("the ____ sees _goat_", "_cabra_ mira ____ la"),
    ],
)
def test_translate_structured_puts_markup_around_matching_words(line, expected):
    assert translate_line(line) == expected


def test_translate_structured_keeps_each_element_in_its_parent_and_changes_no_word():
    def list_parents(text):
        return sorted((node.tag, node.getparent().tag) for node in etree.XML(f"<root>{text}</root>").iterdescendants())

    generator = random.Random(0)
    for line in (generate_markup(generator) for _ in range(100)):
        translation, plain = translate_line(line), translate_line(re.sub("<.*?>", "", line))
        assert list_parents(translation) == list_parents(line)
        assert re.sub("<.*?>", "", translation) == plain


def test_translate_structured_warns_if_no_word_resembles_phrase():
    (result,) = translate_structured(["the <b>unknown</b> goat"], translate_by_dictionary)
    assert result.warnings == ("estimated_position",)


@pytest.mark.parametrize(
    "line",
    [
        "<b>old <i>goat</b> sees</i>",
        "<b>old</b> goat " * (MAX_ELEMENTS + 1),
        "<b>old " * 100 * MAX_DEPTH + "goat</b> " * 100 * MAX_DEPTH,
    ],
)
def test_translate_structured_keeps_tags_in_order_if_misnested_or_past_limits(line):
    assert re.findall("<.*?>", translate_line(line)) == re.findall("<.*?>", line)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "the {n, plural, offset:1 =0 {old goat} other {# goats}} sees",
            "mira {n, plural, offset:1 =0 {cabra vieja} other {cabras #}} la",
        ),
        (
            "{g, select, old {{n, plural, other { # <b>goats</b> {name}}}} other {}}",
            "{g, select, old {{n, plural, other { {name} <b>cabras</b> #}}} other {}}",
        ),
    ],
)
def test_translate_structured_translates_only_the_text_of_icu_message(line, expected):
    assert translate_line(line) == expected


def test_translate_structured_escapes_apostrophe_that_would_quote_icu_syntax():
    def elide_article(texts):
        return [Translation(text.replace("of ", "d'")) for text in texts]

    assert translate_line("{n, plural, other {of #}}", elide_article) == "{n, plural, other {d''#}}"
