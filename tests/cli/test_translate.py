import io
import json
import os
import sys
from pathlib import Path

import openpyxl
import pytest

from lowmt.cli import translate
from lowmt.cli.main import parse_arguments
from lowmt.config.systems import SystemConfig
from lowmt.engines.base import Hypothesis
from lowmt.engines.copy import CopyEngine
from lowmt.errors import LowmtError
from lowmt.export.writing import write_export
from lowmt.logs import logger


@pytest.fixture(autouse=True)
def copy_export(monkeypatch):
    """Write an export that copies, and a memory that makes one sentence differ."""
    write_export("copy", SystemConfig(), "en-es", Path("export"))
    Path("memory.tsv").write_text("en\tes\nGood morning.\tBuenos días.\n")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "level", logger.level)


def run_translate(*argv):
    arguments = parse_arguments(["translate", "export", "--memory", "memory.tsv", *argv])
    arguments.run_command(arguments)


def test_translate_writes_document_and_reports_progress(capfd, monkeypatch):
    monkeypatch.setattr(translate, "PROGRESS_INTERVAL_SECONDS", 0)
    Path("a.html").write_text("<h1>Good morning.</h1><p>Run <code>a &lt; b</code> <b>now</b>")
    run_translate("a.html", "-o", "b.html")
    assert Path("b.html").read_text() == "<h1>Buenos días.</h1><p>Run <code>a &lt; b</code> <b>now</b>"
    assert capfd.readouterr() == ("", "2/2 segments, 0m00s left\n")


def test_translate_reads_table_from_standard_input_with_format(capfdbinary, monkeypatch):
    workbook = openpyxl.Workbook()
    for row in [("id", "phrase"), (1, "Good morning.")]:
        workbook.active.append(row)
    workbook.save("a.xlsx")
    with Path("a.xlsx").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        with pytest.raises(LowmtError, match=r"The input looks like a document.*`--format xlsx`"):
            run_translate()
        run_translate("--format", "xlsx", "--column", "phrase")
    sheet = openpyxl.load_workbook(io.BytesIO(capfdbinary.readouterr().out)).active
    assert [*sheet.values] == [("id", "phrase", "es"), (1, "Good morning.", "Buenos días.")]


def test_translate_writes_plain_text_whole_or_not_at_all():
    Path("a.md").write_text("Good morning.\n\n")
    run_translate("a.md", "--format", "txt", "-o", "b.txt")
    Path("a.txt").write_bytes(b"one\n" * 20_000 + b"\xff")
    with pytest.raises(LowmtError, match="line 20,001, is not UTF-8"):
        run_translate("a.txt", "-o", "b.txt")
    assert Path("b.txt").read_text() == "Buenos días.\n\n"


def test_translate_rejects_other_encoding_until_named(capfd):
    Path("old.txt").write_bytes("café\n".encode("cp1252"))
    with pytest.raises(LowmtError, match=r"old\.txt, line 1, is not UTF-8"):
        run_translate("old.txt")
    run_translate("old.txt", "--encoding", "cp1252")
    assert capfd.readouterr().out == "café\n"


def test_translate_writes_json_object_for_each_line(capfd):
    Path("a.txt").write_text("  one\ttwo\n\nGood morning.\n")
    run_translate("a.txt", "--json")
    assert [*map(json.loads, capfd.readouterr().out.splitlines())] == [
        {"translation": translation, "origin": origin, "confidence": 1, "warnings": []}
        for translation, origin in [("  one\ttwo", "model"), ("", "model"), ("Buenos días.", "memory")]
    ]


def test_translate_writes_into_a_pipe_without_replacing_it():
    os.mkfifo("pipe")
    Path("a.md").write_text("# Good morning.\n")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        run_translate("a.md", "-o", "pipe")
        assert pipe.read().decode() == "# Buenos días.\n"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["a.md", "-o", "./a.md"], "a.md is an input"),
        (["a.md", "-o", "memory.tsv"], "memory.tsv is an input"),
        (["a.md", "-o", "b.docx"], "converts no formats"),
        (["a.md", "--json"], "`--json` is for plain text"),
        (["a.md", "--column", "2"], "`--column` is for tables"),
    ],
)
def test_translate_rejects_conflicting_arguments(argv, message):
    Path("a.md").write_text("one")
    with pytest.raises(LowmtError, match=message):
        run_translate(*argv)


def test_translate_summarizes_doubtful_lines_and_segments(capfd, monkeypatch):
    def translate_with_details(self, texts):
        return [Hypothesis(text, 0.1 if "Low" in text else 1, ["too_short"] * ("Short" in text)) for text in texts]

    monkeypatch.setattr(CopyEngine, "translate_with_details", translate_with_details)
    Path("a.txt").write_text("Fine.\n\n" + "Low.\n" * 11 + "Short.\n")
    run_translate("a.txt")
    assert capfd.readouterr().err.splitlines() == [
        "Doubtful lines: 12 of 14. Review these 10 first.",
        *(f"  line {number}: low confidence" for number in range(3, 12)),
        "  line 14: too_short",
    ]
    logger.handlers.clear()
    Path("a.html").write_text("<p>Fine.<p>Low <code>a</code> tide.")
    run_translate("a.html")
    assert capfd.readouterr().err == "Doubtful segments: 1 of 2.\n  `Low … tide.`: low confidence\n"
