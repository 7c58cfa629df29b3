from pathlib import Path

import pytest

from lowmt.storage.atomic import write_atomically, write_text_atomically


def test_write_atomically_keeps_concurrent_writers_apart():
    path = Path("result")
    with write_atomically(path) as temporary_path, temporary_path.open("w") as file:
        print("first", file=file, flush=True)
        write_text_atomically(path, "second writer")
        assert path.read_text() == "second writer"
        print("writer", file=file)
    assert (list(Path().iterdir()), path.read_text()) == ([path], "first\nwriter\n")


def test_write_atomically_keeps_previous_content_on_failure():
    write_text_atomically(path := Path("result"), "previous")
    with pytest.raises(UnicodeEncodeError):
        write_text_atomically(path, "\ud800")
    assert (list(Path().iterdir()), path.read_text()) == ([path], "previous")
