import json

import pytest

from lowmt.engines.source_adaptation import SourceAdapter
from lowmt.tokenization.tokenizer import Tokenizer
from prepared import VOCABULARY_DIRECTORY, build_tokenizer
from toy import generate_rows

ROWS = generate_rows(["en", "xx"], 200)
CASED = [(f"{english.capitalize()}, says Moses (today).", other) for english, other in ROWS]
TOKENIZED = [(f"{english} , says moses ( today ) .", f"{other} , ১২ .") for english, other in ROWS]


def build_adapter(rows, *, has_conventions=True):
    build_tokenizer({"en-xx": rows}, 700)
    if not has_conventions:  # as format 1 stored a vocabulary
        (VOCABULARY_DIRECTORY / "spelling.json").write_text(json.dumps({"en": {}, "xx": {}}))
    tokenizer = Tokenizer(VOCABULARY_DIRECTORY)
    return SourceAdapter(tokenizer, tokenizer.get_conventions("en"))


@pytest.mark.parametrize("has_conventions", [True, False])
def test_adapt_restores_training_case_of_capitals_and_title_case(has_conventions):
    adapter, expected = build_adapter(CASED, has_conventions=has_conventions), "The old goat sees %s, says Moses."
    lines = ["THE OLD GOAT SEES %s, SAYS MOSES.", "The Old Goat Sees %s, Says Moses.", expected]
    assert [*map(adapter.adapt_sentence, lines)] == [(expected, True), (expected, False), (expected, False)]
    assert adapter.adapt_sentence("The NATO goat sees Red Cross people") == (
        "The NATO goat sees Red Cross people",
        False,
    )


@pytest.mark.parametrize("has_conventions", [True, False])
def test_adapt_lowercases_and_tokenizes_for_such_training_text(has_conventions):
    adapter, expected = build_adapter(TOKENIZED, has_conventions=has_conventions), "the goat , says moses ( today ) ."
    assert [adapter.adapt_sentence(line)[0] for line in ("The goat, says Moses (today).", expected)] == [expected] * 2


def test_adapt_replaces_punctuation_that_the_vocabulary_lacks():
    assert build_adapter(CASED).adapt_sentence("The goat， says Moses") == ("The goat, says Moses", False)


def test_add_foreign_spans_finds_unseen_scripts_and_symbols():
    spans = build_adapter(CASED).add_foreign_spans("the ñandú → sees Нижний Новгород", [])
    assert [span.text for span in spans] == ["→", "Нижний Новгород"]


def test_add_unencodable_words_finds_words_with_a_letter_that_the_vocabulary_lacks():
    adapter = build_adapter([(f"{english} café", other) for english, other in CASED])
    lines = ["the goat sees Muñoz and a pin\u0303ata", "the cafe\u0301 sees Moses", "THE CAFÉ SEES MOSES"]
    assert [[span.text for span in adapter.add_unencodable_words(line, [])] for line in lines] == [
        ["Muñoz", "pin\u0303ata"],
        [],
        [],
    ]


def test_add_unseen_names_finds_only_capitalized_words_that_training_lacked():
    adapter, lines = (
        build_adapter(CASED),
        ["Today the Goat sees María Fernández, says Moses", "The Goat Sees Zebras", "NASA"],
    )
    assert [[span.text for span in adapter.add_unseen_names(line, [])] for line in lines] == [
        ["María Fernández"],
        [],
        ["NASA"],
    ]


def test_learn_vocabulary_records_digits_of_each_language():
    tokenizer = build_tokenizer({"en-xx": TOKENIZED})
    assert [tokenizer.get_conventions(language).digit_zero for language in ("en", "xx")] == [None, "০"]


def test_adapt_keeps_capitals_that_a_mostly_lowercased_corpus_has():
    cased = [(f"{english} , says Prime Minister .", other) for english, other in ROWS[:60]]
    adapter, lines = build_adapter(TOKENIZED + cased), ["The goat sees the Minister", "The goat sees Moses"]
    assert [adapter.adapt_sentence(line)[0] for line in lines] == [lines[0], lines[1].lower()]


def test_adapt_takes_no_acronym_in_caseless_script_for_capitals():
    assert build_adapter(CASED).adapt_sentence("BRICS গী মীফম অমা পাংথোকখ্রে")[1] is False
