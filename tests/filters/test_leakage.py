import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmt.filters.leakage import LeakDetector, build_row_keys, read_normalized_batches
from project import clean, read_corpus_rows, read_rejected_rows, write_rows
from seeded import seeded
from toy import generate_rows, store_corpus

LONG, SHORT, WORD = "The ferry leaves before the market opens.", "Close the gate.", "Yes."
CHINESE = "渡船在市场开门之前出发。"


def find_leaks(protected_texts, texts):
    detector = LeakDetector(read_normalized_batches([store_corpus("test", "en", [*zip(protected_texts)])]))
    return detector.find_leaks(build_row_keys(pl.DataFrame({"en": texts})), len(texts)).tolist()


@pytest.mark.parametrize("sentence", [LONG, SHORT, CHINESE])
@pytest.mark.parametrize(
    "template",
    ["12 {}", "3:16 {}", "Mark 3:16 {}", "<p>{}</p>", '<li class="a">{}', "{} It is late.", "Hurry! {} Now."],
)
def test_find_leaks_finds_sentence_inside_longer_row(sentence, template):
    assert find_leaks([sentence], [template.format(sentence), template.format("Feed the hens.")]) == [True, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("we know the ferry leaves before the market opens on monday", True),
        ("The ferry leaves <b>before</b> the market opens.", True),
        ("The ferry leaves before the market closes.", False),
        ("No bus leaves before the market opens.", False),
        ("Close the gate when you leave.", False),
        ("It treats amyotrophic lateral sclerosis.", False),
        ("7 Yes.", True),
        ("<p>Yes</p>", True),
        ("Yes. I will come.", False),
        ("Her eyes are green.", False),
    ],
)
def test_find_leaks_requires_more_context_to_match_for_shorter_sentence(text, expected):
    assert find_leaks([LONG, SHORT, WORD, "amyotrophic lateral sclerosis"], [text]) == [expected]


@seeded
@given(st.lists(st.sampled_from(["a", "É", "ß", "İ", "ς", "한", "\u09df", "ো", "ộ", " ", ", ", "7"]), min_size=1))
def test_find_leaks_matches_sentence_in_any_case_and_normal_form(parts):
    text = "x" + 8 * "".join(parts)
    copies = [text, text.upper(), unicodedata.normalize("NFD", text), f"«{text.replace(' ', '')}»", f"y{text[1:]}"]
    assert find_leaks([text], copies) == [True, True, True, True, False]


@seeded
@given(*2 * [st.lists(st.lists(st.sampled_from(["a" * 20, "b" * 20]), min_size=2).map("".join), min_size=1)])
def test_find_leaks_matches_direct_substring_search(sentences, texts):
    assert find_leaks(sentences, texts) == [any(sentence in text for sentence in sentences) for text in texts]


def test_filter_corpus_removes_and_counts_embedded_test_sentences():
    rows = generate_rows(["en", "xx"], 40)
    train, dev, test = rows[:30], rows[30:35], rows[35:]
    embedded = [
        (f"4 {test[0][0]}", f"4 {test[0][1]}"),
        (f"{test[1][0]} {test[2][0]}", f"{test[1][1]} {test[2][1]}"),
        ("another translation of it", f"<p>{test[3][1]}</p>"),
    ]
    sets = {"train": train + embedded, "dev": dev, "test": test}
    clean({name: {"en-xx": write_rows(f"{name}.tsv", rows)} for name, rows in sets.items()})
    assert read_corpus_rows("clean/en-xx") == train
    assert [row[0] for row in read_rejected_rows("clean/en-xx")] == 3 * ["test_leak"]
