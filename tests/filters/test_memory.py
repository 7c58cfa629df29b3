"""`data.memory` and `data.glossary`, from the config through the data stage to an export."""

from pathlib import Path

import pytest

from lowmt import LowmtError, Translator
from lowmt.config.systems import SystemConfig
from lowmt.export.writing import write_export
from project import build_plan, clean, read_corpus_rows, read_rejected_rows, write_rows
from toy import generate_rows

ROWS = generate_rows(["en", "xx"], 1000)


@pytest.mark.slow
def test_memory_is_trained_on_replaces_older_pairs_and_leaves_other_dev_rows():
    data = {"train": {"en-xx": write_rows("train.tsv", ROWS)}}
    clean(data)
    dev = read_corpus_rows("dev/en-xx")
    long_row = max(dev[10:], key=lambda row: len(row[0]))
    corrected = [*dev[:10], *[row for row in ROWS if row not in dev][:40]]
    memory = [(source.upper(), f"{target} approved {index}") for index, (source, target) in enumerate(corrected)]
    memory.append((f"{long_row[0]}. And more.", "contains a dev sentence"))
    clean(data | {"memory": {"en-xx": write_rows("memory.tsv", [("en", "xx"), *memory])}})
    kept = read_corpus_rows("clean/en-xx")
    assert read_corpus_rows("dev/en-xx") == [row for row in dev[10:] if row != long_row]
    assert kept[-len(memory) :] == memory
    assert set(kept).isdisjoint(corrected)


def test_memory_bypasses_rules_but_not_leak_removal_and_its_last_row_wins():
    memory = [("xx", "en"), ("old", "first"), ("old", "no no no no no"), ("old", ""), (ROWS[0][1], "leaks dev")]
    clean(
        {
            "train": {"en-xx": write_rows("train.tsv", ROWS[2:30])},
            "dev": {"en-xx": write_rows("dev.tsv", ROWS[:2])},
            "memory": {"xx-en": write_rows("memory.tsv", memory)},
        }
    )
    assert read_corpus_rows("clean/en-xx") == [*ROWS[2:30], ("no no no no no", "old")]
    assert [row[0] for row in read_rejected_rows("clean/en-xx")] == ["replaced", "empty", "dev_leak"]
    assert read_corpus_rows("dev/en-xx") == ROWS[:2]


def test_export_ships_memory_and_glossary_for_both_directions():
    memories = {"en-xx": [("Go.", "Leit."), ("Come.", "Wan."), ("Stay.", "")], "xx-en": [("Wan.", "Do come.")]}
    clean(
        data := {
            "train": {"en-xx": write_rows("train.tsv", ROWS[:200])},
            "memory": {key: write_rows(f"{key}.tsv", rows) for key, rows in memories.items()},
            "glossary": {"en-xx": write_rows("terms.tsv", [("water", "um")])},
        }
    )
    lines = {"en-xx": ["Go.", "Stay.", "cold water"], "xx-en": ["Leit.", "Wan.", "cold um"]}
    translations = {}
    for direction, job in build_plan(data=data).export.items():
        write_export("copy", SystemConfig(), direction, Path(direction), None, job.memories, job.glossaries)
        translations[direction] = Translator(direction).translate(lines[direction])
    assert translations == {"en-xx": ["Leit.", "Stay.", "cold um"], "xx-en": ["Go.", "Do come.", "cold water"]}


@pytest.mark.parametrize(("section", "readers"), [("memory", {"hold_out", "filter"}), ("glossary", set())])
def test_plan_makes_only_these_jobs_depend_on_entries(section, readers):
    plan = build_plan(data={"train": {"en-xx": "train.tsv"}, section: {"en-xx": write_rows("a.tsv", ROWS[:5])}})
    path = Path(f"results/corpora/data.{section}/en-xx/text.tsv")
    operations = ("hold_out", "filter", "extract", "translate", "evaluate", "export")
    dependent = {name for name in operations if any(path in job.inputs for job in getattr(plan, name).values())}
    assert dependent == {"export", *readers}


def test_plan_rejects_kind_on_memory():
    entry = {"path": write_rows("a.tsv", ROWS[:5]), "kind": "noisy"}
    with pytest.raises(LowmtError, match=r"data\.memory\.en-xx: `name` and `kind`"):
        build_plan(data={"train": {"en-xx": "train.tsv"}, "memory": {"en-xx": entry}})
