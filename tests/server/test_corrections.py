import csv
import resource
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lowmt.errors import LowmtError
from lowmt.server.corrections import CorrectionFile, parse_corrections
from reading import read_files
from seeded import SPECIAL_STRINGS, seeded

FILE = CorrectionFile(Path(), "en-kha")
cell_text = st.lists(
    st.sampled_from([*SPECIAL_STRINGS, "en", "kha", '""']) | st.characters(codec="utf-8", exclude_categories=["Cc"]),
    min_size=1,
    max_size=8,
).map("".join)


@settings(seeded, max_examples=25)
@given(st.lists(st.tuples(cell_text, cell_text), min_size=1, max_size=6))
def test_append_rows_round_trips_through_reader(pairs):
    FILE.path.unlink(missing_ok=True)
    expected = []
    for pair in pairs:
        try:
            FILE.append_rows(corrections := parse_corrections(*pair))
        except LowmtError:
            continue
        expected += corrections
    assume(expected)
    assert read_files(FILE.path.name) == expected


def test_append_rows_writes_cells_that_a_spreadsheet_reads_as_text():
    texts = ["=1+1", "+1", "-1", "@A1", "007", "'a", '"a"', '"=1', 'a "b", c;d', "মহাক"]
    FILE.append_rows([(text, text) for text in texts])
    with FILE.path.open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    assert header == ["en", "kha"]
    assert rows == [[f"\ufeff{text}"] * 2 for text in texts[:-2]] + [[text] * 2 for text in texts[-2:]]
    assert read_files(FILE.path.name) == [(text, text) for text in texts]


@pytest.mark.parametrize("content", [b"EN\tkha\tNotes\r\none\twei\tchecked", b'"en"\t"kha"\r\n"one"\t"wei"\r\n\r\n'])
def test_append_rows_extends_file_that_user_edited(content):
    FILE.path.write_bytes(content)
    FILE.append_rows([('"two"', "ar")])
    assert read_files(FILE.path.name) == [("one", "wei"), ('"two"', "ar")]


def test_append_rows_refuses_file_with_swapped_columns():
    FILE.path.write_text("kha\ten\n")
    with pytest.raises(LowmtError, match="row 1, must start with the columns `en` and `kha`"):
        FILE.append_rows([("one", "wei")])
    assert FILE.path.read_text() == "kha\ten\n"


@pytest.mark.parametrize("correction", [("English", "Khasi"), ("English", "French")])
def test_append_rows_refuses_row_that_reads_as_header(correction):
    with pytest.raises(LowmtError, match="would be read as a header row"):
        FILE.append_rows([correction])


def test_append_rows_leaves_no_partial_row_when_write_fails():
    FILE.append_rows([("one", "wei")])
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE.path.stat().st_size + 5, original_limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            FILE.append_rows([("two", "ar tylli")])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert read_files(FILE.path.name) == [("one", "wei")]


def test_parse_corrections_pairs_non_blank_lines():
    assert parse_corrections("one\r\n\r\n two\tb", "wei\nar\n") == [("one", "wei"), ("two b", "ar")]
    assert parse_corrections("one two", "wei\nar") == [("one two", "wei ar")]


@pytest.mark.parametrize(
    ("source", "translation", "expected_message"),
    [("a\nb", "c", "2 non-blank lines"), ("a", " ", "correction has 0"), ("a", "b\0", r"U\+0000")],
)
def test_parse_corrections_refuses_invalid_pair(source, translation, expected_message):
    with pytest.raises(LowmtError, match=expected_message):
        parse_corrections(source, translation)


def test_parse_corrections_omits_source_without_words():
    assert parse_corrections("1.\na)\n2. Go.", "x\ny\n2. Ve.") == [("2. Go.", "2. Ve.")]
    with pytest.raises(LowmtError, match=r"`1\.` has no words"):
        parse_corrections("1.", "Choose a folder.")
