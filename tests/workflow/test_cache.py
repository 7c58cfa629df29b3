from pathlib import Path

import pytest

from lowmt.errors import LowmtError
from lowmt.workflow.cache import run_cached_file
from lowmt.workflow.cleanup import classify_cache_entries, delete_cache_entries
from lowmt.workflow.jobs.translation import MergeShardsJob

OUTPUT_PATH = Path("results/translations/out.txt")


class RevisedJob(MergeShardsJob):
    revision = 2


@pytest.fixture(autouse=True)
def create_output_directory(use_temporary_directory):
    OUTPUT_PATH.parent.mkdir(parents=True)


def run_copy_job(content, input_name="input", job_class=MergeShardsJob):
    """Return whether the result was computed, and not taken from the cache."""
    calls = []
    Path(input_name).write_text(content)
    OUTPUT_PATH.unlink(missing_ok=True)
    run_cached_file(
        job_class(name="out", shard_paths=[input_name]), lambda path: calls.append(path.write_text(content))
    )
    assert OUTPUT_PATH.read_text() == content
    return bool(calls)


def test_run_cached_computes_once_for_each_key_and_input_content():
    runs = [("a",), ("a",), ("a", "input", RevisedJob), ("b",), ("a", "moved")]
    assert [run_copy_job(*arguments) for arguments in runs] == [True, False, True, True, False]


def test_run_cached_deletes_partial_files_of_a_killed_job_and_keeps_its_state():
    def leave_files(path):
        for name in ("checkpoint_9.pt.0123456789ab.partial", "checkpoint_8.pt"):
            path.with_name(name).touch()
        raise KeyboardInterrupt

    Path("input").write_text("a")
    with pytest.raises(KeyboardInterrupt):
        run_cached_file(MergeShardsJob(name="out", shard_paths=["input"]), leave_files)
    run_copy_job("a")
    assert [path.name for path in Path("work").rglob("checkpoint*")] == ["checkpoint_8.pt"]


def test_run_cached_recomputes_edited_result():
    run_copy_job("a")
    OUTPUT_PATH.write_text("edited")
    assert run_copy_job("a")


def test_run_cached_keeps_state_of_failed_job():
    def write_in_two_attempts(path):
        if not (state_path := path.with_name("state")).exists():
            state_path.write_text("half")
            raise KeyboardInterrupt
        path.write_text(state_path.read_text())

    job = MergeShardsJob(name="out", shard_paths=[])
    with pytest.raises(KeyboardInterrupt):
        run_cached_file(job, write_in_two_attempts)
    assert classify_cache_entries().recomputable == []
    run_cached_file(job, write_in_two_attempts)
    assert OUTPUT_PATH.read_text() == "half"


def test_delete_cache_entries_frees_only_superseded_results():
    run_copy_job("a" * 5000)
    run_copy_job("b")
    Path("work/notes/mine").mkdir(parents=True)
    assert 5000 <= delete_cache_entries(classify_cache_entries().recomputable) < 5100
    assert Path("work/notes/mine").exists()
    assert [run_copy_job("b"), run_copy_job("a" * 5000)] == [False, True]


def test_classify_cache_entries_rejects_directory_without_run():
    with pytest.raises(LowmtError, match="There is no run in"):
        classify_cache_entries()
