"""Systems with `translations`."""

from pathlib import Path

import pytest

from lowmt.data.translation_files import write_translation
from lowmt.errors import LowmtError
from project import build_plan, write_rows
from toy import generate_rows

ROWS = generate_rows(["en", "xx"], 1204)[-4:]
LINES = ["één", "", "dos\u2028tres", "four"]
STORED_TEXT = "één\n\ndos tres\nfour\n"


def plan_vendor(content=STORED_TEXT, entry="vendor.txt", translations=None, systems=None, **keys):
    Path("vendor.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    data = {"train": {"en-xx": "train.tsv"}, "test": {"en-xx": write_rows("test.tsv", ROWS)}}
    data["sets"] = {"new": {"en-xx": {"en": write_rows("new.en", [row[:1] for row in ROWS])}}}
    vendor = {"translations": translations or {"en-xx": {"test": entry}}}
    return build_plan(data=data, systems={"vendor": vendor} | (systems or {}), **keys)


def read_stored_text(plan):
    job = plan.read_translation["vendor/en-xx/test"]
    write_translation(job.sources, job.trailing_blank_count, Path("stored.txt"))
    return Path("stored.txt").read_bytes().decode()


def test_outside_system_is_scored_only_where_it_has_a_file_and_is_never_exported():
    plan = plan_vendor(final=None, against="vendor")
    assert [name for name in plan.evaluate if name.startswith("vendor")] == ["vendor/en-xx/test"]
    assert {name: job.baseline for name, job in plan.compare.items() if job.baseline != "baseline"} == {
        "en-xx/test": "vendor"
    }
    assert list(plan.export["en-xx"].candidates) == ["copy", "baseline"]


@pytest.mark.parametrize(
    ("content", "entry"),
    [
        ("\n".join(LINES), "vendor.txt"),
        ("\ufeff" + "\r\n".join(LINES) + "\r\n", "vendor.txt"),
        ("\n".join(LINES) + "\n\n \n", "vendor.txt"),
        ("\r\n".join(LINES).encode("utf-16"), {"path": "vendor.txt", "encoding": "utf-16"}),
    ],
)
def test_write_translation_stores_the_same_text_however_the_file_was_saved(content, entry):
    assert read_stored_text(plan_vendor(content, entry)) == STORED_TEXT


def test_empty_last_translation_is_kept_and_noted():
    plan = plan_vendor("one\n\nthree\n\n")
    assert read_stored_text(plan) == "one\n\nthree\n\n"
    assert plan.evaluate["vendor/en-xx/test"].marks["vendor"][1] == "empty translations: 2"


@pytest.mark.parametrize(("content", "count"), [("a\nb\nc\n", 3), ("a\nb\nc\nd\ne", 5), ("a\nb\nc\n\n\n", 3)])
def test_plan_rejects_a_wrong_line_count(content, count):
    message = f"systems.vendor.translations.en-xx.test: vendor.txt has {count} lines, .* the set has 4 rows"
    with pytest.raises(LowmtError, match=message):
        plan_vendor(content)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"final": "vendor"}, "final: `vendor` has only `translations`"),
        ({"systems": {"fixed": {"correct": "vendor"}}}, "systems.fixed.correct: `vendor` has only"),
        (
            {"corpora": {"tel": {"from": "train", "translate": "forward", "with": "vendor"}}},
            "corpora.tel.with: `vendor`",
        ),
        ({"systems": {"other": {"like": "vendor", "beam": 2}}}, "systems.other.beam: .* takes no other key"),
        ({"translations": {"en-xx": {"tset": "vendor.txt"}}}, "en-xx has no set `tset`.*`test`"),
        ({"translations": {"en-xx": {"dev": "vendor.txt"}}}, "dev is held out"),
        ({"translations": {"en-xx": {"new": "vendor.txt"}}}, "`new` has no references"),
        ({"entry": "absent.txt"}, "systems.vendor.translations.en-xx.test: .*absent.txt"),
    ],
)
def test_plan_rejects_a_misused_outside_system(keys, message):
    with pytest.raises(LowmtError, match=message):
        plan_vendor(**keys)


def test_plan_skips_the_translations_of_another_direction():
    plan = plan_vendor(translations={"en-yy": {"test": "vendor.txt"}})
    assert not plan.read_translation
    assert any("systems.vendor.translations.en-yy is skipped" in notice for notice in plan.notices)
