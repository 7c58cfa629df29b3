"""One file for each language, line by line."""

import bz2
import gzip
import lzma
from compression import zstd

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowmt.data import limits
from lowmt.data.size_estimate import estimate_size
from lowmt.errors import LowmtError
from mirror import build_tar
from reading import build_source, build_zip, read_files, write_file
from seeded import line_text, seeded

EXPECTED = [("one", "wei"), ("two", "ar")]


def read_pair(english, khasi="wei\nar\n", **options):
    return read_files(write_file("a.en", english), write_file("a.kha", khasi), **options)


@pytest.mark.parametrize("inner", ["\r", "\f", "\x85", "\u2028", "\u2029", "\t"])
def test_read_lines_splits_only_at_line_feed(inner):
    assert read_pair(f"o{inner}ne\r\ntwo\r\n") == [("o ne", "wei"), ("two", "ar")]


@pytest.mark.parametrize("text", ["\ufeffone\ntwo\n", "one\n\ufefftwo\n", "one\ntwo", "one\ntwo\n\n \n"])
def test_read_lines_ignores_byte_order_marks_and_trailing_blank_lines(text):
    assert read_pair(text) == EXPECTED


def test_read_parallel_lines_reports_both_line_counts():
    with pytest.raises(LowmtError, match=r"data\.train: a\.en has 3 lines and a\.kha has 2"):
        read_pair("one\ntwo\nthree\n\n")


def test_read_parallel_lines_counts_trailing_blank_lines_only_in_a_set():
    with pytest.raises(LowmtError, match=r"a\.en has 1 lines and a\.kha has 2"):
        read_pair("one\n\n")


def test_read_parallel_lines_keeps_one_sided_blank_line():
    assert read_pair("\ntwo\n") == [("", "wei"), ("two", "ar")]


def test_read_lines_reports_line_and_key_for_wrong_encoding():
    latin = "one\ncafé\n".encode("cp1252")
    with pytest.raises(LowmtError, match=r"a\.en, line 2, is not UTF-8.*`encoding:`"):
        read_pair(latin)
    assert read_pair(latin, encoding="cp1252")[1] == ("café", "ar")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_read_lines_rejects_utf16_read_as_utf8(encoding):
    with pytest.raises(LowmtError, match="`encoding:`"):
        read_pair("one\ntwo\n".encode(encoding))


def test_read_lines_rejects_carriage_return_line_endings():
    with pytest.raises(LowmtError, match="CR alone"):
        read_pair("one\rtwo\r", "wei\rar\r")


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("xz", lzma.compress),
        ("bz2", bz2.compress),
        ("zst", zstd.compress),
        ("zip", lambda text: build_zip({"__MACOSX/._a": b"", "README": b"", "a.en": text})),
    ],
)
def test_open_document_decompresses_and_reports_truncation(suffix, compress):
    compressed = compress(b"one\ntwo\n")
    assert read_files(write_file(f"a.en.{suffix}", compressed), write_file("a.kha", "wei\nar\n")) == EXPECTED
    with pytest.raises(LowmtError, match=rf"a\.en\.{suffix} is damaged"):
        read_files(write_file(f"a.en.{suffix}", compressed[:-6]), "a.kha")


def test_open_document_selects_zip_member():
    write_file("both.zip", build_zip({"corpus.en": "one\ntwo\n", "corpus.kha": "wei\nar\n"}))
    assert read_files("both.zip", "both.zip") == EXPECTED
    with pytest.raises(LowmtError, match="`member:`"):
        read_files("both.zip", languages=["en"])
    assert read_files("both.zip", languages=["en"], member="corpus.en") == [("one",), ("two",)]


@pytest.mark.parametrize(
    ("name", "build_archive"), [("a.zip", build_zip), ("a.tgz", build_tar), ("a.tar.gz", build_tar)]
)
def test_open_document_selects_the_one_member_that_a_glob_matches(name, build_archive):
    write_file(name, build_archive({"d/._a.en": "metadata", "d/a.en": "one\n", "d/a.kha": "wei\n", "d/b.kha": "ar\n"}))
    assert read_files(name, languages=["en"], member="*.en") == [("one",)]
    assert read_files(name, languages=["kha"], member="d/b.kha") == [("ar",)]
    with pytest.raises(LowmtError, match=r"d/a\.kha, d/b\.kha\. Name the file"):
        read_files(name, languages=["kha"], member="*.kha")
    with pytest.raises(LowmtError, match=r"no member `d/a\.eng`\. Did you mean `d/a\.en`"):
        read_files(name, languages=["en"], member="d/a.eng")


@pytest.mark.parametrize("byte_count", [100, 515])
def test_open_document_rejects_truncated_tar(byte_count):
    write_file("a.tar", build_tar({"a.en": "one\ntwo\n"}, "w")[:byte_count])
    with pytest.raises(LowmtError, match="damaged, truncated"):
        read_files("a.tar", languages=["en"], member="a.en")


def test_open_document_bounds_the_tar_members_that_it_skips(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 1000)
    write_file("a.tgz", build_tar({"padding": "a" * 10**6, "a.en": "one\n"}))
    with pytest.raises(LowmtError, match="decompresses to over 200 times"):
        read_files("a.tgz", languages=["en"], member="a.en")


def test_estimate_size_extrapolates_from_the_member_instead_of_its_archive():
    write_file("a.tar", build_tar({"a.en": "one\n" * 100_000, "a.ids": "1" * 10**6}, "w"))
    assert estimate_size(build_source("a.tar", languages=["en"], member="a.en")) == (100_000, 300_000)


def test_read_source_rejects_empty_file():
    with pytest.raises(LowmtError, match=r"a\.txt contains no text"):
        read_files(write_file("a.txt", "\n"), languages=["en"])


def test_read_lines_rejects_overlong_line():
    with pytest.raises(LowmtError, match=r"a\.en, line 2, is over 1,000,000 characters"):
        read_pair("one\n" + "x" * 3 * limits.MAX_LINE_CHARACTERS)


def test_open_document_rejects_excessive_compression_ratio(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(LowmtError, match=r"a\.gz decompresses to over 200 times"):
        read_files(write_file("a.gz", gzip.compress(b"a\n" * 10**6)), languages=["en"])


def test_open_document_rejects_deeply_nested_archives():
    compressed = b"one\n"
    for _ in range(4):
        compressed = gzip.compress(compressed)
    with pytest.raises(LowmtError, match="nests over 3"):
        read_files(write_file("a.gz.gz.gz.gz", compressed), languages=["en"])


def test_read_source_splits_paragraphs_into_sentences():
    book = write_file("book.txt", "The river rose. Dr. Lyngdoh left\nthe village at dawn.\n\nNobody followed.\n")
    assert read_files(book, languages=["en"], split="sentences") == [
        ("The river rose.",),
        ("Dr. Lyngdoh left the village at dawn.",),
        ("Nobody followed.",),
    ]


@pytest.mark.parametrize(("name", "tool"), [("book.pdf", "pdftotext"), ("book.docx", "pandoc")])
def test_read_source_suggests_converter_for_unsupported_format(name, tool):
    with pytest.raises(LowmtError, match=tool):
        read_files(write_file(name, b"\xff"), languages=["en"])


def test_read_source_accepts_special_characters_in_paths():
    assert read_files(write_file("""মৈতৈ "it's" $x.en""", "one\ntwo\n"), write_file("a b.kha", "wei\nar\n")) == EXPECTED


@seeded
@given(st.lists(st.tuples(line_text, line_text), min_size=1, max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_read_parallel_lines_keeps_sides_aligned(texts, line_end):
    english, khasi = (
        "".join(f"{text}[{row}]{line_end}" for row, text in enumerate(side)) for side in zip(*texts, strict=True)
    )
    rows = read_pair(english, khasi)
    assert len(rows) == len(texts)
    for number, row in enumerate(rows):
        assert all(side.endswith(f"[{number}]") and "\t" not in side and len(side.splitlines()) == 1 for side in row)


@pytest.mark.parametrize(("name", "line"), [("a.txt.gz", "\n"), ("a.txt.gz", " \r\n"), ("a.csv.gz", ",\n")])
def test_read_source_rejects_mostly_blank_file(name, line, monkeypatch):
    monkeypatch.setattr("lowmt.data.readers.lines.MAX_BLANK_LINES", 1000)
    write_file(name, gzip.compress(f"one\n{line * 100_000}two".encode()))
    with pytest.raises(LowmtError, match=rf"{name} has over 1,000 blank lines"):
        read_files(name, languages=["en"])
    assert len(read_files(write_file("a.txt", "one\n\n" * 2000), languages=["en"])) == 3999
