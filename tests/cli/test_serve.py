import socket
from pathlib import Path

import pytest

from lowmt.cli.main import parse_arguments
from lowmt.errors import LowmtError
from server_process import start_server, write_copy_export


@pytest.fixture(autouse=True)
def write_exports(use_temporary_directory, monkeypatch):
    monkeypatch.delenv("LOWMT_API_KEY", raising=False)
    for direction in ("bn-he", "he-bn"):
        write_copy_export(direction)


def run_serve(*argv):
    arguments = parse_arguments(["serve", "--port", "0", *argv])
    arguments.run_command(arguments)


@pytest.mark.slow
def test_serve_applies_correction_at_once_and_after_kill():
    Path("approved.tsv").write_text(memory := "Come in.\tfrom the memory\nSit down.\tשב.\n")
    Path("temporary").mkdir()
    arguments = ["bn-he", "he-bn", "--memory", "bn-he=approved.tsv", "--corrections", "new/directory"]
    direction = {"source": "bn", "target": "he"}
    with start_server(*arguments, TMPDIR=str(Path("temporary").absolute())) as server:
        for translation in ("first", '="second"'):
            server.client.post("suggest", json=direction | {"q": "Come in.", "s": translation}).raise_for_status()
            assert server.translate_text("Come in. Sit down.") == f"{translation} שב."
        server.client.post("translate_file", data=direction, files={"file": ("a.txt", b"text")}).raise_for_status()
        server.process.kill()
    with start_server(*arguments) as server:
        assert server.translate_text("Come in.") == '="second"'
        assert server.translate_text("Sit down.", "he", "bn") == "Sit down."
    assert server.process.returncode == 0
    assert [path.name for path in Path("new/directory").iterdir()] == ["corrections.bn-he.tsv"]
    assert (Path("approved.tsv").read_text(), [*Path("temporary").iterdir()]) == (memory, [])


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--host", "0.0.0.0"], "needs an API key"),
        (["bn-he"], "both translate bn-he"),
        (["--corrections", "bn-he/new"], "would be inside the export"),
        (["--corrections", "plain.tsv"], "cannot be written"),
        (["--memory", "./corrections.bn-he.tsv"], "is loaded without a flag"),
        (["he-bn", "--glossary", "plain.tsv"], "Give its direction, as in `--glossary bn-he=plain.tsv`"),
        (["he-bn", "--memory", "missing.tsv"], "missing.tsv cannot be opened"),
    ],
)
def test_serve_refuses_invalid_arguments(arguments, expected_message):
    Path("plain.tsv").write_text("one sentence\tits translation\n")
    Path("corrections.bn-he.tsv").write_text("bn\the\n")
    with pytest.raises(LowmtError, match=expected_message):
        run_serve("bn-he", *arguments)


def test_serve_reports_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(LowmtError, match="already in use"):
        run_serve("bn-he", "--port", str(listener.getsockname()[1]))
