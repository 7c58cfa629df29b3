import tarfile
from pathlib import Path

import pytest

from server_process import start_server, write_copy_export

ARCHIVE = Path(__file__).parents[1] / "fixtures/format_1/run.tar.xz"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server without an API key. en-xx is a trained toy model, and the other directions copy their source."""
    directory = tmp_path_factory.mktemp("server")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(directory, [member for member in archive if member.name.startswith("exports/baseline/")])
    copy_exports = [write_copy_export(direction, directory) for direction in ("bn-he", "he-bn", "mni_Mtei-xx")]
    (directory / "approved.csv").write_text("Hebrew,Bengali\nתודה רבה.,অনেক ধন্যবাদ।\n")
    with start_server("exports/baseline", *copy_exports, "--memory", "approved.csv", directory=directory) as server:
        yield server


@pytest.fixture(scope="session")
def keyed_server(tmp_path_factory):
    """A server whose API key is `test-key`."""
    directory = tmp_path_factory.mktemp("keyed_server")
    with start_server(write_copy_export("bn-he", directory), directory=directory, LOWMT_API_KEY="test-key") as server:
        yield server
