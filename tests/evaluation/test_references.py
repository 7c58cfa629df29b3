"""Sets with several references."""

import json
import random
import re
from pathlib import Path

import pytest

from commands import run_command
from lowmt.errors import LowmtError
from lowmt.evaluation.metrics import evaluate_translation
from lowmt.evaluation.references import read_references
from lowmt.evaluation.scores import COMPARISON_BY_SYSTEM, METRIC_LABELS, load_scores
from lowmt.evaluation.significance import compare_systems
from project import build_plan, clean, read_rejected_rows, write_rows
from toy import generate_rows, read_rows

ROWS = generate_rows(["en", "xx"], 340)
TRAIN_ROWS, (SOURCES, TARGETS) = ROWS[:300], zip(*ROWS[300:], strict=True)


def write_variant(name, seed, rate=0.2):
    """Write the targets with a fraction `rate` of their words replaced."""
    generator = random.Random(seed)
    lines = [[word if generator.random() > rate else "zu" for word in text.split()] for text in TARGETS]
    return write_rows(name, ([" ".join(words)] for words in lines))


def build_data(*references):
    dev = {"en": write_rows("dev.en", zip(SOURCES)), "xx": list(references) if references[1:] else references[0]}
    return {"train": {"en-xx": write_rows("train.tsv", TRAIN_ROWS)}, "dev": {"en-xx": dev}}


def read_dev_set(*references):
    return clean(build_data(*references)).compare["en-xx/dev"].references


@pytest.mark.slow
def test_scores_signatures_and_bootstrap_equal_the_sacrebleu_command():
    references = [write_variant("first.xx", 1), write_variant("second.xx", 2)]
    paths = {name: Path(write_variant(name, seed, 0.3)) for seed, name in enumerate(["baseline", "other"], 3)}
    dev, options = read_dev_set(*references), {"extra_metrics": ["ter"]}
    evaluate_translation(paths["other"], dev, Path("scores.json"), system="other", direction="en-xx", **options)
    compare_systems(paths, "baseline", dev, "en-xx", Path("comparison.json"), **options)
    scores = dict(load_scores(Path("scores.json")))
    comparison = dict(COMPARISON_BY_SYSTEM.validate_json(Path("comparison.json").read_bytes())["other"])
    command = ["sacrebleu", *references, "-m", "bleu", "chrf", "ter", "--chrf-word-order", "2", "-w", "8", "--quiet"]
    expected_scores = json.loads(run_command(*command, "-i", "other"))
    table = run_command(*command, "-i", "baseline", "other", "--paired-bs", "-f", "text")  # its JSON output crashes
    intervals, p_values = (re.findall(pattern, table)[-3:] for pattern in (r"± (\d[\d.]+)", r"\(p = ([\d.]+)"))
    for metric, expected, interval, p_value in zip(METRIC_LABELS, expected_scores, intervals, p_values, strict=True):
        assert scores[metric] == pytest.approx(expected["score"], abs=1e-7)
        assert scores[f"{metric}_signature"] == expected["signature"]
        assert expected["signature"].startswith("nrefs:2|")
        assert comparison[f"{metric}_p"] == pytest.approx(float(p_value), abs=1e-4)
        assert comparison[f"{metric}_ci"] == pytest.approx(float(interval), abs=1e-4)


def test_read_references_gives_the_reverse_direction_one_reference():
    dev = read_dev_set(write_variant("first.xx", 1), write_variant("second.xx", 2))
    assert read_references(dev, "xx-en").streams == [list(SOURCES)]


def test_read_references_scores_a_row_that_any_file_has_a_reference_for():
    first, second = ["", "", *TARGETS[2:]], ["", TARGETS[1], "", *TARGETS[3:]]
    references = read_references(read_dev_set(write_rows("a.xx", zip(first)), write_rows("b.xx", zip(second))), "en-xx")
    assert references.row_mask[:3] == [False, True, True]
    assert [stream[:2] for stream in references.streams] == [[None, TARGETS[2]], [TARGETS[1], None]]


def test_leakage_filter_removes_a_sentence_of_the_second_reference():
    second = write_rows("second.xx", zip([TRAIN_ROWS[7][1], *TARGETS[1:]]))
    read_dev_set(write_rows("first.xx", zip(TARGETS)), second)
    assert list(TRAIN_ROWS[7]) in [list(row[3:]) for row in read_rejected_rows("clean/en-xx") if row[0] == "dev_leak"]


def test_second_reference_changes_only_the_keys_of_filters_and_of_its_directions_scoring():
    references, systems = [write_variant("first.xx", 1), write_variant("second.xx", 2)], {"model": "baseline"}
    keys = {"systems": {"tuned": systems | {"tune_length": True}}}
    single, double = (build_plan(data=build_data(*references[:count]), **keys) for count in (1, 2))
    changed = {
        (operation, getattr(job, "direction", None))
        for operation, jobs in single
        if isinstance(jobs, dict)
        for name, job in jobs.items()
        if hasattr(job, "cache_key") and job.cache_key != getattr(double, operation)[name].cache_key
    }
    assert changed == {("filter", None), ("tune_length", "en-xx"), ("evaluate", "en-xx"), ("compare", "en-xx")}


@pytest.mark.parametrize(
    ("section", "source", "message"),
    [
        ("train", {"en": "dev.en", "xx": ["a.xx", "a.xx"]}, "data.train.en-xx.*only `dev`, `test` and `sets`"),
        ("dev", {"en": ["dev.en", "dev.en"], "xx": ["a.xx", "a.xx"]}, "Only one language can have it"),
        ("dev", [{"en": "dev.en", "xx": ["a.xx", "a.xx"]}, "train.tsv"], "the same length in each source"),
        ("dev", {"en": "dev.en", "xx": ["a.xx", "short.xx"]}, "dev.en has 40 lines and short.xx has 39"),
        ("dev", {"en": "dev.en", "xx": []}, "data.dev.en-xx"),
    ],
)
def test_plan_rejects_an_invalid_list_of_references(section, source, message):
    write_rows("short.xx", zip(TARGETS[1:]))
    with pytest.raises(LowmtError, match=message):
        build_plan(data=build_data(write_variant("a.xx", 1)) | {section: {"en-xx": source}})


@pytest.mark.parametrize(("first_ending", "second_count"), [("", 38), ("\n\n", 39), ("", 40)])
def test_trailing_blank_references_count_if_they_complete_the_set(first_ending, second_count):
    Path("first.xx").write_text("\n".join(TARGETS) + "\n" + first_ending)
    Path("second.xx").write_text("".join(f"{text}\n" for text in TARGETS[:second_count]) + " \n" * (40 - second_count))
    dev = read_dev_set("first.xx", "second.xx")
    first, second = ([row[1] for row in read_rows(corpus.text_path)] for corpus in dev.reference_corpora)
    assert (first, second) == ([*TARGETS], [*TARGETS[:second_count], *[""] * (40 - second_count)])


@pytest.mark.parametrize("blank_count", [0, 1, 3])
def test_trailing_blank_references_are_refused_unless_they_complete_the_set(blank_count):
    write_rows("second.xx", zip([*TARGETS[:38], *[" "] * blank_count]))
    with pytest.raises(LowmtError, match=r"dev\.en has 40 lines and second\.xx has 38"):
        read_dev_set(write_variant("first.xx", 1), "second.xx")
