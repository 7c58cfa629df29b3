"""Corrections learned from dev."""

import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from lowmt.engines.corrections.learning import FOLD_COUNT, learn_corrections
from lowmt.engines.corrections.table import Corrections


def learn_from_pairs(rows, excluded_words=()):
    """Learn from (translation, reference) pairs, each with a distinct source."""
    return learn_corrections(
        pl.Series([f"source {n}" for n in range(len(rows))]), *map(pl.Series, zip(*rows, strict=True)), excluded_words
    )


def apply_corrections(corrections, line, source="new"):
    return corrections.apply(pl.Series([source]), pl.Series([line])).item()


def test_apply_preserves_case_and_spacing():
    corrections = learn_from_pairs([("o qual ye", "o cual ye"), ("Qual  casa?", "Cual ye la casa?")])
    assert apply_corrections(corrections, "Qual,  QUAL y d'qual; qualques") == "Cual,  CUAL y d'cual; qualques"


@pytest.mark.parametrize("apostrophe", ["'", "\N{RIGHT SINGLE QUOTATION MARK}"])
def test_learn_ignores_elided_words(apostrophe):
    line = f"qu{apostrophe}emiten"
    assert learn_from_pairs(3 * [(line, "que emiten")]).words == {}
    assert (
        apply_corrections(learn_from_pairs(3 * [("qu", "que")]), f"{line} qu{apostrophe}") == f"{line} que{apostrophe}"
    )


def test_learn_ignores_split_and_joined_words():
    split, joined = "lo buen pasar de toz", "lo buenpasar de toz"
    assert learn_from_pairs(3 * [(joined, split)]).words == learn_from_pairs(3 * [(split, joined)]).words == {}


def test_learn_skips_excluded_words_in_dev_too():
    corrections = learn_from_pairs(
        FOLD_COUNT * [("amán qual", "alredol cual")], excluded_words=["Ama\N{COMBINING ACUTE ACCENT}n"]
    )
    assert {apply_corrections(corrections, "amán qual", source) for source in ("new", "source 0")} == {"amán cual"}


def test_learn_keeps_vowel_signs_within_words():
    assert learn_from_pairs(2 * [("মী অদু লৈরি", "মী অদু লৈরে")]).words == {"লৈরি": "লৈরে"}


def test_learn_requires_larger_margin_for_non_respellings():
    replaced, unchanged = ("ei pas aciu", "ei non aciu"), ("un pas mès", "un pas mès")
    assert [
        learn_from_pairs(rows).words for rows in (2 * [replaced], 3 * [replaced], 3 * [replaced] + [unchanged])
    ] == [
        {},
        {"pas": "non"},
        {},
    ]


def test_learn_keeps_words_that_references_use_elsewhere():
    assert learn_from_pairs(3 * [("vinu cola neña", "vinu la neña"), ("y fala", "cola xente y fala")]).words == {}


def test_apply_distinguishes_source_names_from_common_words():
    sources = pl.Series([f"{n} bastante, Bolonia" for n in range(3)])
    corrections = learn_corrections(sources, pl.Series(3 * ["pro, Bolonia"]), pl.Series(3 * ["prou, Boloña"]))
    assert apply_corrections(corrections, "Pro en Bolonia", source="Bastante en Bolonia") == "Prou en Boloña"
    assert apply_corrections(corrections, "un Mac Pro ye pro", source="un Mac Pro basta") == "un Mac Pro ye prou"


@pytest.mark.parametrize("space", ["  ", "\N{NO-BREAK SPACE}"])
def test_apply_finds_names_after_any_whitespace(space):
    corrections = learn_from_pairs(3 * [("ye pro", "ye prou")])
    assert apply_corrections(corrections, "un Mac Pro", source=f"un Mac{space}Pro") == "un Mac Pro"
    sources = pl.Series([f"{n} en{space}Bolonia" for n in range(3)])
    assert learn_corrections(sources, pl.Series(3 * ["Bolonia"]), pl.Series(3 * ["Boloña"])).words == {
        "Bolonia": "boloña"
    }


def test_apply_ignores_sentence_initial_capitals_as_names():
    sources = pl.Series([f"La casa {n}" for n in range(3)])
    corrections = learn_corrections(sources, pl.Series(3 * ["La casa"]), pl.Series(3 * ["A casa"]))
    assert apply_corrections(corrections, "La mar, la tierra", source="La mar, la tierra") == "A mar, a tierra"
    assert (
        apply_corrections(corrections, "En La Riocha, veyer-la", source="En La Rioja, verla")
        == "En La Riocha, veyer-la"
    )


def test_learn_ignores_numbers_and_punctuation():
    assert learn_from_pairs(5 * [("a 1990 ; b x2", "a 1999 , b x3")]).words == {}


def test_apply_preserves_addresses_and_placeholders():
    line = "www.qual.com qual@x.es {qual} /qual"
    assert apply_corrections(learn_from_pairs(2 * [("qual", "cual")]), f"{line} qual.") == f"{line} cual."


def test_apply_uses_reference_casing_for_names():
    corrections = learn_from_pairs(3 * [("Macdonald , EEUU , Istanbul", "McDonald , América , İstanbul")])
    assert apply_corrections(corrections, "Istanbul, EEUU, Macdonald") == "İstanbul, América, McDonald"


def test_corrections_reject_replacement_with_line_break():
    with pytest.raises(ValidationError):
        Corrections(words={"a": "b\nc"}, held_out={})


def test_apply_uses_held_out_fold_for_dev_sources():
    filler = (5 * FOLD_COUNT - 5) * [("casa", "casa")]
    corrections = learn_from_pairs(3 * [("qual totz", "cual toz")] + filler + 2 * [("qual", "cual")])
    assert apply_corrections(corrections, "qual totz") == "cual toz"
    assert apply_corrections(corrections, "qual totz", source="source 0") == "cual totz"


def test_learn_counts_duplicate_sources_once():
    sources = pl.Series(FOLD_COUNT * ["Uno, dos.", "uno dos", "UNO DOS"])
    translations, references = (pl.Series(3 * FOLD_COUNT * [text]) for text in ("qual", "cual"))
    corrections = learn_corrections(sources, translations, references)
    assert corrections.words == {}
    assert corrections.apply(sources, translations).equals(translations)


def test_learn_finds_nothing_in_random_substitutions():
    generator, words = random.Random(0), [f"palabra{letter}" for letter in "abcdefghij"]
    lines = [generator.sample(words, 6) for _ in range(200)]
    rows = [(" ".join(line), " ".join([*line[:-1], generator.choice(words)])) for line in lines]
    assert learn_from_pairs(rows).words == {}


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_apply_preserves_text_without_listed_words(lines):
    texts = pl.Series(lines, dtype=pl.String)
    assert learn_corrections(texts, texts, texts).apply(texts, texts).to_list() == lines


def test_apply_leaves_protected_spans_and_names():
    corrections, line = Corrections(words={"qual": "cual", "mg": "x"}, held_out={}), "`o qual ye` --qual 5 mg"
    assert apply_corrections(corrections, f"{line} qual") == f"{line} cual"
    assert apply_corrections(corrections, "Qual Pérez y QUAL", "Qual Pérez y QUAL") == "Qual Pérez y QUAL"


@pytest.mark.parametrize(("keeps_names", "expected"), [(False, {"Ana": "anna"}), (True, {})])
def test_learn_replaces_names_unless_they_are_kept(keeps_names, expected):
    columns = ([f"{text} {index}" for index in range(3)] for text in ("de Ana", "de Ana", "de Anna"))
    assert learn_corrections(*map(pl.Series, columns), keeps_names=keeps_names).words == expected
