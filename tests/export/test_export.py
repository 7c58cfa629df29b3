"""Exports that need no trained model. tests/integration has the others."""

import json
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest

from commands import BIN
from lowmt import LowmtError, Translator
from lowmt.config.systems import ApertiumConfig, SystemConfig
from lowmt.engines.apertium.process import ApertiumProcess
from lowmt.export.writing import write_export
from lowmt.storage.digests import compute_digest

APERTIUM = SystemConfig(apertium=ApertiumConfig(mode="spa-arg"))
EXPORT = Path("it's an export")
needs_apertium = pytest.mark.skipif(not shutil.which("apertium"), reason="needs: sudo apt install apertium-spa-arg")


def run_translate(*arguments, stdin=b""):
    return subprocess.run([BIN / "lowmt", "translate", *arguments], input=stdin, capture_output=True, check=False)


def change_manifest(**changes):
    manifest = json.loads((EXPORT / "export.json").read_text())
    (EXPORT / "export.json").write_text(json.dumps(manifest | changes))


@pytest.fixture
def copy_export():
    write_export("copy", SystemConfig(), "en-xx", EXPORT)


@pytest.mark.usefixtures("copy_export")
class TestTranslateCommand:
    def test_writes_one_line_for_each_line(self):
        text = "\ufeffone\r\n\ntwo\u2028halves\x0c\n  \n\n" + "many\n" * 40_000 + "last"
        assert run_translate(EXPORT, stdin=text.encode()).stdout.decode() == (
            "one\n\ntwo halves\n\n\n" + "many\n" * 40_000 + "last\n"
        )
        assert run_translate(EXPORT).stdout == b""

    def test_answers_a_line_before_reading_the_next(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([BIN / "lowmt", "translate", EXPORT], bufsize=0, **pipes) as process:
            for line in (b"one\n", b"two\n"):
                process.stdin.write(line)
                assert process.stdout.readline() == line

    def test_reports_full_disk_in_one_line(self):
        with Path("/dev/full").open("wb") as output:
            command = [BIN / "lowmt", "translate", EXPORT]
            result = subprocess.run(command, input=b"one\n", stdout=output, stderr=subprocess.PIPE, check=False)
        (line,) = result.stderr.decode().splitlines()
        assert (result.returncode, "No space left on device" in line) == (1, True)


@pytest.mark.usefixtures("copy_export")
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3}, "newer lowmt"),
        ({"files": {"model.bin": "0"}}, r"model\.bin is missing or has changed"),
        ({"files": {"../outside": "0"}}, "is damaged"),
    ],
)
def test_translator_rejects_invalid_export(changes, message):
    change_manifest(**changes)
    with pytest.raises(LowmtError, match=message):
        Translator(EXPORT)


@pytest.mark.usefixtures("copy_export")
def test_translator_rejects_gpu_for_engine_without_one():
    with pytest.raises(LowmtError, match="has no GPU implementation"):
        Translator(EXPORT, device="cuda")


@pytest.mark.usefixtures("copy_export")
def test_translator_suggests_export_inside_wrong_directory():
    with pytest.raises(LowmtError, match=f"Did you mean {EXPORT}"):
        Translator(".")


@pytest.mark.usefixtures("copy_export")
def test_translator_names_index_of_line_that_is_no_string():
    with Translator(EXPORT) as translator, pytest.raises(TypeError, match=r"lines\[1\] must be a string, not None"):
        translator.translate(["one", None])


@needs_apertium
def test_export_includes_apertium_data():
    write_export("apertium", APERTIUM, "es-arg", EXPORT)
    lines = ["Vengo de", "", "el pueblo ^ $ <b>"]
    with Translator(EXPORT) as translator:
        assert (
            translator.translate(lines)
            == ApertiumProcess(APERTIUM.apertium).translate(pl.Series(lines)).to_list()
            != lines
        )
    assert "/" not in (EXPORT / "apertium/pipeline.json").read_text()


@needs_apertium
@pytest.mark.parametrize("step", [["touch", "0.ran"], ["lt-proc", "$(touch ran)"], ["lt-proc", "-w", "/etc/passwd"]])
def test_translator_rejects_foreign_commands_in_pipeline(step):
    write_export("apertium", APERTIUM, "es-arg", EXPORT)
    (steps := EXPORT / "apertium/pipeline.json").write_text(json.dumps([step]))
    change_manifest(files={"apertium/pipeline.json": compute_digest(steps)})
    with pytest.raises(LowmtError, match="is not one of Apertium's programs, options or files"):
        Translator(EXPORT)


@needs_apertium
def test_translator_rejects_grammar_with_external_rule():
    write_export("apertium", APERTIUM, "es-arg", EXPORT)
    (grammar,) = EXPORT.glob("apertium/*.rlx.bin")
    Path("grammar").write_text('DELIMITERS = "<.>" ;\nSECTION\nEXTERNAL ONCE /bin/true (*) ;\n')
    subprocess.run(["cg-comp", "grammar", grammar], check=True, capture_output=True)
    change_manifest(files={})
    with pytest.raises(LowmtError, match="starts a program of its own"):
        Translator(EXPORT)


@pytest.mark.usefixtures("copy_export")
def test_translator_ignores_unknown_manifest_keys():
    change_manifest(comment="from a later release", decoding={"beam": 2, "added_later": 1})
    assert Translator(EXPORT).translate(["one"]) == ["one"]
