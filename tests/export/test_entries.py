from pathlib import Path

import openpyxl
import pytest

from lowmt.errors import LowmtError
from lowmt.export.entries import read_entry_files


def read_pairs(file_name):
    return [pair for rows in read_entry_files("memory", file_name, ["es", "ast"]) for pair in rows.rows()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"en,mni\nYes.,Hoi.\n", "row 1, names the languages en and mni, not es and ast"),
        (b"es,ast\ncaf\xe9,caf\xe9\n", r"is not UTF-8[^`]*Save it as UTF-8, or as xlsx\.$"),
        (b"uno,dos,tres\nuna,dos,tres\n", r"3 `tres`\. Save it as one table, with the header `es` above"),
        (b"es\nuno\n", r"contains one language\. Save it as one table"),
    ],
)
def test_read_entry_files_rejects_file_with_remedy_that_needs_no_config(content, message):
    Path("a.csv").write_bytes(content)
    with pytest.raises(LowmtError, match=message):
        read_pairs("a.csv")


def test_read_entry_files_recommends_separate_file_for_sheet():
    workbook = openpyxl.Workbook()
    for sheet, header in [(workbook.active, ("es", "ast")), (workbook.create_sheet(), ("Source", "Target"))]:
        sheet.append(header)
        sheet.append(("uno", "un"))
    workbook.save("a.xlsx")
    with pytest.raises(LowmtError, match=r"Save the sheet to read as a separate file\.$"):
        read_pairs("a.xlsx")


def test_read_entry_files_reads_language_codes_below_header_as_entry():
    Path("a.csv").write_text("es,ast\nen,mni\n")
    assert read_pairs("a.csv") == [("en", "mni")]


@pytest.mark.parametrize("content", ["", "es,ast\n", "es,ast\nuno,\n"])
def test_read_entry_files_warns_of_file_without_entries(content, caplog):
    Path("a.csv").write_text(content)
    read_pairs("a.csv")
    assert "memory: a.csv has no row with text in both es and ast." in caplog.messages


def test_read_entry_files_only_warns_of_three_letter_words_that_are_language_codes(caplog):
    Path("a.csv").write_text("sol,sun\n")
    assert read_pairs("a.csv") == [("sol", "sun")]
    assert "names the languages sol and sun" in caplog.text
