import random

import polars as pl
import pytest

from dictionary_engine import WORDS, translate_by_dictionary
from lowmt.engines.glossary import Glossary
from lowmt.engines.pipeline import Translation
from lowmt.engines.spans import format_placeholder
from lowmt.engines.term_enforcement import MAX_SELECTIVE_TERMS, translate_with_terms


def translate_line(line, entries, translate=translate_by_dictionary):
    glossary = Glossary()
    glossary.add_entries(*map(pl.Series, zip(*entries, strict=True)))
    return translate_with_terms([line], translate, glossary)[0].translation


@pytest.mark.parametrize(
    ("line", "entries", "expected"),
    [
        ("the goat sees", [("goat", "chiva")], "mira chiva la"),
        ("the yak sees", [("yak", "yaque")], "mira yaque la"),
        ("the old goat", [("goat", "chiva"), ("old  goat", "chivo mayor")], "chivo mayor la"),
        ("the goat", [("goat", "first"), ("goat", "last"), ("goat", "")], "last la"),
        ("goat sees goat", [("goat", "chiva")], "chiva mira chiva"),
        ("the goats", [("goat", "chiva")], "cabras la"),
        ("the river", [("river", "corrient")], "corrient la"),
        ("the goat", [("goat", "CaBra")], "CaBra la"),
        ("the goat", [("Goat", "Chiva")], "chiva la"),
        ("The yak", [("yak", "yaque")], "Yaque la"),
        ("THE YAK", [("yak", "yaque")], "YAQUE la"),
        ("IT sees it", [("IT", "TI")], "mira TI"),
        ("the cafe\u0301’s", [("café's", "del bar")], "del bar la"),
        ("the goat.org `goat`", [("goat", "chiva")], "`goat` goat.org la"),
        ("the COVID-19", [("COVID-19", "la covid")], "la covid la"),
        ("the C++", [("C++", "C++ 20")], "C++ 20 la"),
    ],
)
def test_translate_with_terms_uses_term(line, entries, expected):
    assert translate_line(line, entries) == expected


def translate_by_table(table):
    return lambda lines: [Translation(table[line]) for line in lines]


def test_translate_with_terms_keeps_ending_that_only_the_sentence_has():
    translate = translate_by_table({"to the market": "keithelda", "market": "keithel"})
    assert translate_line("to the market", [("market", "keithel")], translate) == "keithelda"


@pytest.mark.parametrize(
    ("plain", "masked", "expected"),
    [
        ("Ana ve hoy un animal gris", "Ana ver hoy un {} gris", "Ana ve hoy un buey gris"),
        ("hoy ve un Ana gris", "Ana hoy ve un {} gris", "Ana hoy ve un buey gris"),  # or the name would be lost
        ("Ana ve un 5 gris", "Ana 5 ve un {} gris", "Ana 5 ve un buey gris"),
    ],
)
def test_translate_with_terms_takes_only_position_from_second_translation(plain, masked, expected):
    placeholder = format_placeholder("term9")
    table = {"Ana sees yak": plain, "yak": "", f"Ana sees {placeholder}": masked.format(placeholder)}
    assert translate_line("Ana sees yak", [("yak", "buey")], translate_by_table(table)) == expected


def test_translate_with_terms_finds_terms_in_unspaced_script():
    def copy_lines(lines):
        return [*map(Translation, lines)]

    assert translate_line("我去医院了", [("医院", "诊所")], copy_lines) == "我去诊所了"


def test_translate_with_terms_keeps_every_term_whatever_the_engine_drops():
    def drop_words(lines):
        kept = ([word for word in line.split() if "{" in word or generator.random() < 0.6] for line in lines)
        return translate_by_dictionary([" ".join(words) for words in kept])

    generator, entries = random.Random(0), [("goat", "cabra"), ("old", "anciana"), ("river", "agua"), ("yak", "buey")]
    for _ in range(60):
        words = generator.choices([*WORDS, "yak"], k=8)
        translated = translate_line(" ".join(words), entries, drop_words)
        assert all(term in translated for source, term in entries if source in words)
        assert "{" not in translated


def test_translate_with_terms_keeps_every_term_past_limit():
    count = MAX_SELECTIVE_TERMS + 1
    assert translate_line("goat " * count, [("goat", "chiva")]).split() == ["chiva"] * count
