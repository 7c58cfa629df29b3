"""The translation path, around small rule-based engines that fail in the ways that models do."""

import random
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmt.config.systems import SystemConfig
from lowmt.engines.base import Engine
from lowmt.engines.expressions import find_source_spans
from lowmt.engines.pipeline import TranslationPipeline
from lowmt.engines.repetition import remove_repetition
from lowmt.engines.spans import add_spans, find_spans
from lowmt.environments.device import Device
from seeded import line_text, seeded
from spans import assert_spans_come_through_once, generate_span_examples

SUBSTITUTES = {
    "default": lambda span, marker: span.text if span.kind == "number" else marker,
    "marker": lambda span, marker: marker,
    "printf": lambda span, marker: "%s",
    "short": lambda span, marker: re.search(r"\d+", span.text)[0] if span.kind == "number" else marker,
    "removed": lambda span, marker: "",
}


def garble_text(text):
    """Drop, repeat, alter and shuffle words, and add a placeholder that the source does not have."""
    generator = random.Random(text)
    variants = (
        generator.choice([[], [word], [word], [word, word], [word[:-1]], [word, "%d"]]) for word in text.split()
    )
    words = [word for variant in variants for word in variant]
    return " ".join(generator.sample(words, len(words)))


def build_pipeline(function=str, substitute="default", digit_zero=None, source="en"):
    class FunctionEngine(Engine):
        needs_single_sentences, target_digit_zero = True, digit_zero
        get_substitute = staticmethod(SUBSTITUTES[substitute])

        def translate(self, texts):
            return pl.Series([*map(function, texts)])

        def find_spans(self, text):
            foreign_word = r"[\p{Cyrillic}\p{Han}\p{Arabic}]+"
            spans = super().find_spans(text)
            return add_spans(text, spans, "foreign", f"{foreign_word}(?: {foreign_word})*") if source == "en" else spans

    return TranslationPipeline(FunctionEngine(SystemConfig(), f"{source}-xx", Device()))


def translate_line(line, *arguments, **options):
    (result,) = build_pipeline(*arguments, **options).translate([line], with_details=True)
    return result


@pytest.mark.parametrize("substitute", ["marker", "printf", "short", "removed"])
def test_translate_keeps_each_span_once_whatever_the_engine_writes(substitute):
    pipeline, sentences = (
        build_pipeline(garble_text, substitute),
        ["the old goat sees the river", "Open it. Then close it.", "go"],
    )
    assert_spans_come_through_once(
        lambda lines: [result.translation for result in pipeline.translate(lines)], sentences, 1000
    )


@seeded
@given(line_text | st.sampled_from([line for line, _ in generate_span_examples(["the old goat sees the river"])]))
def test_translate_with_identity_engine_changes_only_whitespace(line):
    translation = translate_line(line).translation
    assert "".join(translation.split()) == "".join(line.replace("\ufeff", "").split())
    assert translation.count("\t") == (line.count("\t") if line.strip() else 0)
    assert len(translation.splitlines()) <= 1


@pytest.mark.parametrize(
    ("line", "output", "expected", "warnings"),
    [
        ("take 4827 now", "toma 472 ya", "toma 4827 ya", ("estimated_position",)),
        ("take 5 pills", "toma 5 000 pastillas", "toma 5 pastillas", ("estimated_position",)),
        ("kovid-19 rose 5 percent", "COVID-19 subió un 5 %", "COVID-19 subió un 5 %", ()),
        ("from 12 to 30", "a 30 desde 12", "a 30 desde 12", ()),
        ("take 25 now", "toma 25 ya 25", "toma 25 ya", ()),
        ("take 25 pills daily", "toma pastillas diarias", "toma 25 pastillas diarias", ("estimated_position",)),
        ("five of 20", "5 de 20", "5 de 20", ()),
        ("five of 20", "6 de 20", "de 20", ("added_number",)),
        ("five of 20", "5 de 2", "5 de 20", ("estimated_position",)),
        ("one of them", "1 de 1 ellos", "1 de ellos", ("added_number",)),
        ("two hundred and five thousand goats", "205.000 cabras", "205.000 cabras", ()),
        ("the XIV plan", "el plan 14", "el plan 14", ()),
        ("take 10 - 20 now", "toma 10 -0 ya", "toma 10 - 20 ya", ("added_number",)),
        ("in 2019 it rained", "2019da nong", "2019da nong", ()),
        ("open %s with %d tools", "con \ufdd1 útiles abre \ufdd0", "con %s útiles abre %d", ()),
        ("open %1$s with %2$d tools", "con \ufdd1 útiles abre \ufdd0", "con %2$d útiles abre %1$s", ()),
        ('cannot open "%s" now', "ya no abre « »", "ya no abre « %s »", ()),
        ('cannot open "{name}" now', 'ya no abre "%s"', 'ya no abre "{name}"', ()),
        ("open the file", "abre %s el archivo", "abre el archivo", ()),
        ("open <b>the</b> file", "abre \ufdd1 el \ufdd0 archivo", "abre <b>el</b> archivo", ()),
    ],
)
def test_translate_repairs_spans_in_place(line, output, expected, warnings):
    result = translate_line(line, lambda _: output)
    assert (result.translation, result.warnings) == (expected, warnings)


@pytest.mark.parametrize(
    ("output", "expected"),
    [("take 2 pills at 18", "take 2 pills at 18"), ("take pills at 18 or 8", "take pills at 18 or")],
)
def test_translate_keeps_new_integer_where_number_words_are_unknown(output, expected):
    (result,) = build_pipeline(lambda _: output, source="fr").translate(["prenez deux pilules vers 18"])
    assert (result.translation, result.warnings) == (expected, ("added_number",))


@pytest.mark.parametrize(
    "line",
    [
        "open the <b>old</b> file now",
        "<p>open the <i>old file</i>.</p>",
        "%s: open it 😀",
        "see (https://example.org/a) for more",
        "write to ana@example.org.",
    ],
)
def test_translate_puts_removed_spans_back_at_their_positions(line):
    assert translate_line(line, substitute="removed").translation == line


def test_translate_follows_reordering_of_numbers_with_equal_first_digits():
    result = translate_line(
        "from 2.5 mg to 2.75 mg", lambda text: " ".join(text.split()[2:] + text.split()[:2]), "short"
    )
    assert (result.translation, result.warnings) == ("to 2.75 mg from 2.5 mg", ())


def test_translate_separates_unit_from_word_that_engine_joined_to_its_number():
    assert translate_line("we have 2 GB free", lambda _: "hay 2libres", "short").translation == "hay 2 GB libres"


def test_translate_warns_when_spans_share_a_substitute():
    assert translate_line("send a@b.org to c@d.org", substitute="printf").warnings == ("estimated_position",)


@pytest.mark.parametrize(
    "span",
    [
        *("1 000 000", "1'000'000", "10–20", ".5", "1e-5", "1920x1080", "2½", "<5", "±0.5", "30 %", "5€", "-5 °C"),
        *("500mg", "5 mg/kg", "12 m²", "COVID-19", "550e8400-e29b-41d4-a716-446655440000", "&lt;", "&#8364;"),
        *("https://example.org/a-b-", "https://example.org/Lima_(Perú)", "C:\\Users\\ana\\a.txt", "@maria", "#help"),
        *("1.º", "2ª", "3.er", "25ºC", "12 .01 .2015", "*.txt"),
        *("%d%%", "%%", "100%%", "US$30", "--dry-run", "Ctrl+S", "\\n"),
        *("%{name}", "{0, number}", '<a title="a>b">', "<!-- keep it -->", "`main loop()`", "<code>rm -r old</code>"),
    ],
)
def test_find_spans_takes_the_whole_span(span):
    assert [match.text for match in find_spans(f"we saw {span} there.")] == [span]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the end.then more", []),
        ("don&apos;t caf&eacute;", []),
        ("100%de", ["100%"]),
        ("5 %s", ["5", "%s"]),
        ("5 men", ["5"]),
    ],
)
def test_find_spans_leaves_words_alone(text, expected):
    assert [match.text for match in find_spans(text)] == expected


EXPRESSIONS = [
    *("987 10 99 67", "+91 98765 43210", "(985) 123-456", "+44 (0) 20 7946", "ES91 2100 0418 4502", "1 1/2"),
    *("4B", "12345678-Z", "3.º B", "10k", "18h30", "6pm", "6 am", "7:15 PM", "18:30 h", "8 min", "38,5 ºC"),
    *("10 - 20", "5 ± 2", "≤ 10 mg", "2 + 2 = 4", "(2 + 3) × 4", "3 x 4", "20 € 15 €", "x + y", "y = 2x", "n < 5"),
    *("x<sup>2</sup> + y", "{x1} = 5", "________", "___/___/______", "__/__/__", "+"),
]


@pytest.mark.parametrize("substitute", SUBSTITUTES)
def test_translate_keeps_expression_whole_and_adds_no_digit(substitute):
    generator = random.Random(0)
    pipeline = build_pipeline(lambda text: garble_text(f"{text} 77 h8 -0"), substitute)
    for expression in EXPRESSIONS * 5:
        words = ["the", "old", "goat", "sees", "the", "river"]
        words.insert(generator.randint(0, len(words)), expression)
        (result,) = pipeline.translate([" ".join(words)])
        before, match, after = result.translation.partition(expression)
        assert match, (words, result)
        assert not re.search(r"[\d_+=]", before + after), (words, result)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("más de 5 y ≤ 10 mg", "es", ["5", "≤ 10 mg"]),
        ("on May 12, 2007 I left", "en", ["12", "2007"]),
        ("the 1990s, its 1st and 2ND", "en", ["1990", "1", "2"]),
        ("in 2019 J. Smith had 5 hens", "en", ["2019", "5"]),
        ("nimm 2 am Tag", "de", ["2"]),
        ("C++ 11 and snake__case", "en", ["11"]),
        ("5 {x1} + y", "en", ["5", "{x1}", "+"]),
    ],
)
def test_find_source_spans_excludes_words(text, language, expected):
    assert [span.text for span in find_source_spans(text, language)] == expected


@pytest.mark.parametrize("marker", ["## ", "- [x] ", "  > ", "a) ", "1) ", "(iv) ", "A. ", "ii. ", "1,", "2."])
def test_translate_keeps_list_and_heading_markers(marker):
    assert translate_line(f"{marker}Open it", lambda _: "abre").translation == f"{marker}abre"


def test_translate_keeps_indents_and_tabs_and_translates_every_sentence():
    result = translate_line("  one two. three four!\t\tfive six ", lambda text: text.split()[0].upper())
    assert result.translation == "  ONE THREE\t\tFIVE"


@pytest.mark.parametrize(("source", "line"), [("km", "ខ្ញុំទៅ។ អ្នកមក។"), ("bo", "ང་འགྲོ། ཁྱོད་ཡོང་།"), ("zh", "我去。你来。")])
def test_translate_splits_sentences_of_unspaced_scripts(source, line):
    assert translate_line(line, lambda _: "One.", source=source).translation == "One. One."


def test_translate_joins_full_width_sentences_without_space():
    assert translate_line("One. Two.", lambda _: "一。").translation == "一。一。"


@pytest.mark.parametrize("line", ["4827", "2027-01-09", "* * *", ".", "😀", "https://example.org/", "%s: {name}"])
def test_translate_returns_line_without_words_unchanged(line):
    assert translate_line(line, lambda _: "wrong", digit_zero="০").translation == line


def test_translate_warns_of_line_in_unseen_script():
    result = translate_line("Это Москва.", lambda _: "wrong")
    assert (result.translation, result.confidence, result.warnings) == ("Это Москва.", 0, ("unseen_words",))


def test_translate_writes_only_numbers_in_target_digits():
    assert translate_line("seat 12A at 6 pm", digit_zero="০").translation == "seat 12A at ৬ pm"
    assert translate_line("pay 1,250 at x86 or a1@b.org", digit_zero="০").translation == "pay ১,২৫০ at x86 or a1@b.org"


@pytest.mark.parametrize(
    ("translation", "source", "expected"),
    [
        ("Khohohohohokkkkk ba", "Come now", "Khok ba"),
        ("u ong ba ba ba ba ba", "he said that", "u ong ba"),
        ("and he went out, and he went out, and he went out, then", "x", "and he went out, then"),
        ("bha bha, holy, holy, holy", "very good", "bha bha, holy, holy, holy"),
        ("ja ja ja ja ja", "ha ha ha ha ha", "ja ja ja ja ja"),
        ("100000 km", "a hundred thousand km", "100000 km"),
    ],
)
def test_remove_repetition_collapses_only_runaway_repeats(translation, source, expected):
    assert remove_repetition(translation, source) == expected
