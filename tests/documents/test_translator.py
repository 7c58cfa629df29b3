import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from document_translation import TAG, convert_to_uppercase, look_up
from lowmt.documents.segments import Code, Role, Segment, pair_codes
from lowmt.documents.translator import SegmentTranslator
from lowmt.documents.wrapping import wrap_like
from lowmt.errors import LowmtError
from seeded import seeded

ROLES = {"^": Role.ANCHOR, "²": Role.SCRIPT, "$": Role.WORD, "|": Role.BOUNDARY, "/": Role.BREAK, "~": Role.WRAP}
ROLES |= dict.fromkeys("([", Role.START) | dict.fromkeys(")]", Role.END)
CODE_PATTERN = re.compile(r"([][()^²$|/~])")


def build_segment(notation):
    """Return a segment in which each character of `ROLES` is a code."""
    names = {"(": "round", ")": "round", "[": "square", "]": "square"}
    parts = CODE_PATTERN.split(notation)
    return Segment([Code(ROLES[part], part, names.get(part, "")) if part in ROLES else part for part in parts])


def translate_notation(notation, translate):
    segment = build_segment(notation)
    SegmentTranslator(translate, "en", "es", "a.txt").translate_segments([segment])
    return "".join(item if isinstance(item, str) else item.markup for item in segment.content)


@pytest.mark.parametrize(
    ("notation", "translations", "expected"),
    [
        ("a (red) [car]", {"a <g1>red</g1> <g2>car</g2>": "un <g2>coche</g2> <g1>rojo</g1>"}, "un [coche] (rojo)"),
        (" ^([Stop])^ ", {"Stop": "Alto"}, " ^([Alto])^ "),
        ("(red )car", {"<g1>red</g1> car": "coche<g1> rojo</g1>"}, "coche (rojo)"),
        ("(H)ello you", {"<g1>Hello</g1> you": "<g1>Hola</g1> tú"}, "(Hola) tú"),
        ("H²O and m² here²", {"{x4} and {x5} here": "aquí {x5} y {x4}"}, "aquí m² y H²O²"),
        ("Stop.^ Go on.", {"Stop.": "Alto.", "Go on.": "Sigue."}, "Alto.^ Sigue."),
        ("a (red)^ car", {"a <g1>red</g1><x2/> car": "un<x2/> coche <g1>rojo</g1>"}, "un coche (rojo)^"),
        (
            "{n, plural,\n other {a}}\n",
            {"{n, plural, other {a}}": "{n, plural, other {b}}"},
            "{n, plural, other {b}}\n",
        ),
        ("run $ now", {"run {x1} now": "ya {x1} corre"}, "ya $ corre"),
        ("Name:|(12)|Age ____", {"Name:": "Nombre:", "Age": "Edad"}, "Nombre:|(12)|Edad ____"),
        ("a (b|c) d", {"a <x01/>b": "A <x01/>B", "c<x001/> d": "C<x001/> D"}, "A (B|C) D"),
        ("Main Street/town", {"Main Street": "Calle", "town": "pueblo"}, "Calle/pueblo"),
        ("we go to the/old mill", {"we go to the old mill": "vamos al viejo molino"}, "vamos al viejo/molino"),
        ("Stop.~Go~home", {"Stop.": "Alto.", "Go home": "A casa"}, "Alto.~A~casa"),
        ("type <g1> or &lt;", {"type {x1} or {x2}": "{x2} o {x1}"}, "&lt; o <g1>"),
    ],
)
def test_translate_segments_sends_whole_sentences_with_tags(notation, translations, expected):
    assert translate_notation(notation, look_up(translations)) == expected


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("A <g1>B <g2>C</g1> D</g2> E", "A (B) C [D] E"),
        ("A </g1>B<g1> C <g2>D</g2> E", "A (B) C [D] E"),
        ("A <g1>B</g1> <g1>C</g1> <g7>D</g7> E", "A (B) C D [E]"),
        ("A <g1></g1> B <g2>D</g2>\nE\0", "A  (B) [D] E"),
        ("", "a (b) c [d] e"),
    ],
)
def test_translate_segments_repairs_tags(translation, expected):
    assert translate_notation("a (b) c [d] e", lambda lines: [translation]) == expected


def describe_nesting(content):
    """Return the enclosing `START` of each code that must keep one, and the order of the anchors."""
    starts, parents, stack = pair_codes(content), {}, [None]
    for code in (item for item in content if isinstance(item, Code)):
        if code in starts:
            stack.pop()
        if code.role in {Role.START, Role.END, Role.ANCHOR}:
            parents[code] = stack[-1]
        if code in starts.values():
            stack.append(code)
    return parents, [item for item in content if isinstance(item, Code) and item.role is Role.ANCHOR]


PLAIN = st.sampled_from(
    ["a", "bc ", " de f g h ", " ", "1", ".", "\n", "<g1>", "^", "²", "H", ". A", "$", "|", "/", "~"]
)
NOTATIONS = st.recursive(PLAIN, lambda inner: st.lists(inner).map("".join) | inner.map("({})".format), max_leaves=15)


@settings(seeded, max_examples=200)
@given(NOTATIONS, st.randoms(use_true_random=True))
def test_translate_segments_keeps_codes_and_nesting_whatever_the_translator_returns(notation, random):
    def shuffle_tags(line):
        tokens = [*re.findall(rf"{TAG}|\w+|.", line), "x", " ", "</g1>", "<x2/>"]
        return "".join(random.choices(tokens, k=len(tokens)))

    segment = build_segment(notation)
    before = [*segment.content]
    SegmentTranslator(lambda lines: [*map(shuffle_tags, lines)], "en", "es", "a").translate_segments([segment])
    codes = [Counter(item for item in content if isinstance(item, Code)) for content in (before, segment.content)]
    assert codes[0] == codes[1]
    assert describe_nesting(segment.content) == describe_nesting(before)
    assert segment.text.count("<g1>") == notation.count("<g1>")


@pytest.mark.parametrize(
    ("translation", "source_lines", "expected"),
    [
        ("uno dos tres cuatro cinco", ["one two", "three four five"], ["uno dos", "tres cuatro cinco"]),
        (
            "si llueve mucho, no voy a ir allí",
            ["if it does rain,", "I will not go"],
            ["si llueve mucho,", "no voy a ir allí"],
        ),
        ("我们明天回家", ["we go home", "on Monday"], ["我们明", "天回家"]),
        ("sí", ["of", "course", "yes"], ["sí", "", ""]),
    ],
)
def test_wrap_like_keeps_proportions(translation, source_lines, expected):
    assert wrap_like(translation, source_lines) == expected


def test_translate_texts_translates_a_repeated_line_once_and_reports_progress():
    batches, reports = [], []

    def translate(lines):
        batches.append(len(lines))
        return convert_to_uppercase(lines)

    texts = [f"row {index}" for index in range(841)] * 2
    translator = SegmentTranslator(translate, "en", "es", "a", report_progress=lambda *counts: reports.append(counts))
    assert translator.translate_texts(texts) == [text.upper() for text in texts]
    assert batches == [4, 16, 64, 256, 500, 1]
    assert reports == [(count, 841) for count in (0, 4, 20, 84, 340, 840, 841)]


def test_translate_texts_rejects_overlong_paragraph():
    with pytest.raises(LowmtError, match=r"a\.txt: the paragraph that starts with `aaa.*1,000,000 characters"):
        SegmentTranslator(convert_to_uppercase, "en", "es", "a.txt").translate_texts(["a" * 1_000_001])
