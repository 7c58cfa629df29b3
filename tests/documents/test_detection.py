import io
from pathlib import Path

import pytest

from lowmt.data.archives import Document
from lowmt.documents.detection import check_output_suffix, detect_format
from lowmt.errors import LowmtError


def detect(suffix, content=b"", language="en"):
    return detect_format(Document("The input", suffix, io.BufferedReader(io.BytesIO(content))), language)


@pytest.mark.parametrize(
    ("content", "format_name"),
    [
        (b"PK\x03\x04..xl/workbook.xml", "xlsx"),
        (b"PK\x03\x04..word/document.xml", "docx"),
        (b"\xef\xbb\xbf1\r\n00:00:01,000 --> 00:00:02,000\r\n", "srt"),
        (b"WEBVTT\n\n", "vtt"),
        (b'# title\n\nmsgid ""\n', "po"),
        (b'<?xml version="1.0"?>\n<xliff version="1.2">', "xliff"),
        (b"<!DOCTYPE html>\n", "html"),
        (b"\\id MRK\n", "usfm"),
        (b"id;English\n1;Water\n", "csv"),
    ],
)
def test_detect_format_asks_for_format_of_document_without_suffix(content, format_name):
    with pytest.raises(LowmtError, match=f"Add `--format {format_name}`, or `--format text`"):
        detect("", content)


@pytest.mark.parametrize("content", [b"", b"English, please\n", b"en\tkha\n", b"<b>Stop</b>\n", b"1\n2\n", b"a,b\n"])
def test_detect_format_accepts_plain_text(content):
    assert detect("", content) == "text"


def test_detect_format_reads_suffix_that_is_the_source_language_as_text():
    assert (detect(".srt", language="srt"), detect(".srt")) == ("text", "srt")


@pytest.mark.parametrize(("suffix", "hint"), [(".odt", "as DOCX"), (".xls", "as xlsx"), (".tmx", "data.sets")])
def test_detect_format_gives_remedy_for_unsupported_suffix(suffix, hint):
    with pytest.raises(LowmtError, match=f"does not translate.*{hint}"):
        detect(suffix)


@pytest.mark.parametrize(
    ("name", "format_name"),
    [("b.pdf", "docx"), ("b.txt", "docx"), ("b.xls", "xlsx"), ("b.txt", "html"), ("b.xlsx", "csv"), ("b.docx", "text")],
)
def test_check_output_suffix_rejects_conversion(name, format_name):
    with pytest.raises(LowmtError, match="converts no formats"):
        check_output_suffix(Path(name), format_name)


def test_check_output_suffix_requires_same_workbook_suffix_as_input():
    with pytest.raises(LowmtError, match=r"Give it the suffix \.xlsm"):
        check_output_suffix(Path("b.xlsx"), "xlsx", ".xlsm")
