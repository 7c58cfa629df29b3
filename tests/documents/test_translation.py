import gzip
from pathlib import Path

import pytest

from document_translation import convert_to_uppercase, translate_bytes
from lowmt.documents import text_files
from lowmt.documents.registry import SUFFIXES_BY_FORMAT
from lowmt.documents.translation import translate_file, translate_html_strings
from lowmt.errors import LowmtError


def translate_path(input_name, output_name, translate=convert_to_uppercase, **options):
    translate_file(Path(input_name), Path(output_name), translate, "en", "es", **options)


def test_translate_file_selects_format_by_inner_suffix():
    Path("a.MD.gz").write_bytes(gzip.compress(b"one `two`\n"))
    translate_path("a.MD.gz", "b.md")
    assert Path("b.md").read_text() == "ONE `two`\n"


def test_translate_file_lists_suffixes_for_unknown_one():
    Path("a.pdf").write_text("one")
    with pytest.raises(LowmtError, match=r"a\.pdf is in none of the supported formats: \.txt, \.docx"):
        translate_path("a.pdf", "b.pdf")


@pytest.mark.parametrize("output_name", ["a.partial", "symbolic", "hard"])
def test_translate_file_never_overwrites_input(output_name):
    Path("a.partial").write_text("one")
    Path("symbolic").symlink_to("a.partial")
    Path("hard").hardlink_to("a.partial")
    with pytest.raises(LowmtError, match="is an input, and is never overwritten"):
        translate_path("a.partial", output_name, format_name="text")
    assert Path("a.partial").read_text() == "one"


def test_translate_file_keeps_previous_output_when_interrupted():
    def interrupt(lines):
        raise KeyboardInterrupt

    Path("a.txt").write_text("one")
    Path("b.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        translate_path("a.txt", "b.txt", interrupt)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a.txt": "one", "b.txt": "old"}


def test_translate_file_reports_unwritable_output_before_translating():
    Path("a.txt").write_text("one")
    with pytest.raises(LowmtError, match=r"a\.txt/b\.txt cannot be written"):
        translate_path("a.txt", "a.txt/b.txt", translate=None)


@pytest.mark.parametrize("format_name", SUFFIXES_BY_FORMAT)
def test_translate_document_rejects_binary_data(format_name):
    with pytest.raises(LowmtError, match=rf"^a\.{format_name}\b"):
        translate_bytes(bytes(range(256)), format_name)


@pytest.mark.parametrize("format_name", sorted(SUFFIXES_BY_FORMAT.keys() - {"docx", "xlsx"}))
def test_translate_document_rejects_oversized_text(format_name, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_MARKUP_BYTES", 2**20)
    with pytest.raises(LowmtError, match="has over 1 MiB of text and markup, the limit"):
        translate_bytes(b"a" * (2**20 + 1), format_name)


@pytest.mark.parametrize(
    ("content", "encoding", "expected"),
    [
        (b"\xef\xbb\xbfa\r\n\r\n  b\r\n", "utf-8", "\ufeffA\r\n\r\n  B\r\n"),
        (b"a\rb", "utf-8", "A\rB"),
        ("é\n".encode("utf-16"), "utf-16", "\ufeffÉ\n"),
    ],
)
def test_translate_document_keeps_line_endings_and_writes_utf8(content, encoding, expected):
    assert translate_bytes(content, "text", encoding=encoding).decode() == expected


def test_translate_html_strings_makes_one_call():
    calls = []

    def translate(lines):
        calls.append(lines)
        return convert_to_uppercase(lines)

    assert translate_html_strings(["<td>a", "", "b</div>"], translate, "en", "es") == ["<td>A", "", "B</div>"]
    assert calls == [["a", "b"]]


def test_translate_file_accepts_string_paths_and_checks_output_suffix():
    Path("a.md").write_text("# one\n")
    translate_file("a.md", "b.md", lambda lines: ["uno"], "en", "es")
    assert Path("b.md").read_text() == "# uno\n"
    with pytest.raises(LowmtError, match="converts no formats"):
        translate_file("a.md", "b.docx", lambda lines: ["uno"], "en", "es")
