import polars as pl
import pytest

from dictionary_engine import translate_by_dictionary
from lowmt.engines.memory import MAX_ENTRY_SENTENCES, TranslationMemory

LONG_ENTRY = " ".join(f"Goat number {number}." for number in range(MAX_ENTRY_SENTENCES + 2))
ENTRIES = {
    "The goat sees the river.": "Uñ río ,  lo ve la cabra",
    "It's the café!": "¡Es el bar!",
    "Yes. Never.": "Sí y no.",
    "a) Old": "1: Mayor",
    "Take 1,5 now": "Toma uno y medio",
    "Press <b>Stop</b>.": "<i>Pare</i>.",
    "{n, plural, other {# goats}}": "{n, plural, few {#} other {# chivas}}",
    "我去。": "Voy.",
    "I go.": "我去。",
    "We could not open the selected file.": "Nun se pudo abrir el documentu escoyíu.",
    "Run `ls` in ____ now.": "En ____ usa `ls` ya.",
    "Name: ____ Age: ____": "Nome: ____ Edá: ____",
    LONG_ENTRY: "Diez cabras.",
}
APPROVED = ENTRIES["The goat sees the river."]


def translate_line(line):
    memory = TranslationMemory("en")
    memory.add_entries(pl.Series([*ENTRIES]), pl.Series([*ENTRIES.values()]))
    (result,) = memory.translate([line], translate_by_dictionary)
    return result.translation, result.origin


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *ENTRIES.items(),
        ("It’s\u00a0the  cafe\u0301 !", "¡Es el bar!"),
        ("  - It's the café!\tYes. Never.", "  - ¡Es el bar!\tSí y no."),
        ("Yes. Never. It's the café! Press <b>Stop</b>.", "Sí y no. ¡Es el bar! <i>Pare</i>."),
        ("The <g1>goat</g1> sees the river.<x2/>", "Uñ río ,  lo ve la <g1>cabra</g1><x2/>"),
        ("<g1>Yes. Never. It's the café! Yes. Never.</g1>", "<g1>Sí y no. ¡Es el bar! Sí y no.</g1>"),
        ("Run {x4} in {x7} now.", "En {x7} usa {x4} ya."),
        ("Age:", "Edá:"),
        ("我去。我去。", "Voy. Voy."),
        ("I go. I go.", "我去。我去。"),
        ("<p>**It's the café!**</p>", "<p>**¡Es el bar!**</p>"),
    ],
)
def test_translate_returns_approved_text(line, expected):
    assert translate_line(line) == (expected, "memory")


@pytest.mark.parametrize("template", ["{} The goat sees the river. Yes. Never.", "It's the café! Yes. Never. {}"])
@pytest.mark.parametrize("word", ["could", "open", "selected", "file"])
def test_translate_projects_markup_independently_of_other_sentences(template, word):
    sentence = "We could not open the selected file.".replace(word, f"<b>{word}</b>")
    assert translate_line(sentence)[0] in translate_line(template.format(sentence))[0]


def test_translate_uses_engine_for_other_sentences_of_line():
    line = "The old goat. The goat sees the river. The river."
    assert translate_line(line) == (f"cabra vieja la. {APPROVED} corriente la.", "model")


@pytest.mark.parametrize("line", ["The goat sees the river?", "So the goat sees the river.", "Take 1, 5 now", "Yes."])
def test_translate_uses_engine_for_different_sentence(line):
    assert translate_line(line) == (translate_by_dictionary([line])[0].translation, "model")


@pytest.mark.parametrize("source", ["1.", "1.1.", "a)", "IV.", "-", "25"])
def test_entry_without_words_matches_only_whole_line(source):
    memory = TranslationMemory("en")
    memory.add_entries(pl.Series([source, "Press <b>Stop</b>."]), pl.Series(["Wrong.", "Pare."]))
    lines = [f"{source} Zz.", f"{source}\tZz.", f"{source} Press <b>Stop</b>.", f"Zz! {source}", source]
    results = memory.translate(lines, translate_by_dictionary)
    assert ["Wrong." in result.translation for result in results] == [False, False, False, False, True]
