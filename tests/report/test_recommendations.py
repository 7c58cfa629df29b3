"""Each test takes the advice of a real plan, and where it names a setting, follows it in a second plan."""

import re
from collections import Counter

import pytest

from lowmt.filters.summary import KEPT, FilterSummary
from lowmt.report.recommendations import list_recommendations
from lowmt.training.history import Validation, write_history
from project import HARDWARE, build_plan, write_rows
from toy import generate_rows

ROWS = generate_rows(["en", "xx"], 9000)
DIRECTION = "en-kha"


def build_khasi_plan(text="", mono_row_count=0, gflops=HARDWARE["gflops"], **keys):
    data = {"train": {DIRECTION: write_rows("train.tsv", ROWS)}}
    if mono_row_count:
        data["mono"] = {"kha": write_rows("mono.txt", [row[1:] for row in ROWS[:mono_row_count]])}
    keys = {"recipe": "auto", "hardware": HARDWARE | {"gflops": gflops}} | keys
    return build_plan(text, directions=[DIRECTION], data=data, **keys)


def list_advice(plan, counts=None, completed_fraction=1):
    for job in plan.train.values():
        job.model_directory.mkdir(parents=True, exist_ok=True)
        write_history([Validation(round(completed_fraction * job.training.updates), 1, 1)], job.model_directory)
    summary = FilterSummary(reason_counts={"train.tsv": Counter(counts or {KEPT: len(ROWS)})})
    content = plan.report.content
    summaries = {corpus.id: summary for corpus in content.filtered_corpora}
    return list_recommendations(content, DIRECTION, next(iter(content.candidates[DIRECTION])), summaries)


def find_advice(pattern, plan, **options):
    return re.search(pattern, "\n".join(list_advice(plan, **options)))


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({KEPT: 9000}, ["Give it a budget", "pairs in English and Khasi"]),
        ({KEPT: 90}, ["Add sentence pairs", "Give it a budget"]),
        ({KEPT: 9000, "too_long": 9000}, ["cleaning dropped", "Give it a budget"]),
    ],
)
def test_list_recommendations_starts_with_the_worst_deficiency(counts, expected):
    first, second, *_ = list_advice(build_khasi_plan(budget="2m"), counts)
    assert expected[0] in first
    assert expected[1] in second


@pytest.mark.parametrize("gflops", [2, 100], ids=["at the minimum of updates", "above it"])
def test_list_recommendations_names_budget_that_raises_updates(gflops):
    plan = build_khasi_plan(budget="2m", gflops=gflops, recipe="baseline")
    budget = find_advice(r"a budget of (\w+) instead of 2m", plan)[1]
    (job,), (longer_job,) = (
        plan.train.values(),
        build_khasi_plan(budget=budget, gflops=gflops, recipe="baseline").train.values(),
    )
    assert longer_job.training.updates >= 1.5 * job.training.updates


@pytest.mark.parametrize(
    ("text", "completed_fraction"),
    [
        ("budget: 2m\nmodels: {baseline: {updates: 60}}", 1),
        ("budget: 2m\nsizes: {tiny: {training: {updates: 60}}}", 1),
        ("sizes: {tiny: {training: {updates: 60}}}", 1),
        ("budget: 2m", 0.7),
        ("budget: 9h", 1),
    ],
    ids=["explicit updates", "preset's maximum", "no budget", "stopped early", "converged"],
)
def test_list_recommendations_omits_budget_that_would_add_no_update(text, completed_fraction):
    plan = build_khasi_plan(text, recipe="baseline", size="tiny")
    assert not find_advice("Give it a budget", plan, completed_fraction=completed_fraction)


@pytest.mark.parametrize(
    ("budget", "mono_row_count", "pattern"),
    [
        ("1h", 0, r"Add about 9,000 sentences or more in Khasi alone, as data.mono.kha()\."),
        ("1h", 50, r"Add about 9,000 sentences or more in Khasi alone, as data.mono.kha()\."),
        ("5m", 0, r"Add about 9,000 .* and give it a budget of (\w+)\."),
        ("5m", 9000, r"With a budget of (\w+), it would also learn from your text in Khasi"),
    ],
)
def test_list_recommendations_names_monolingual_text_that_auto_uses(budget, mono_row_count, pattern):
    plan = build_khasi_plan(budget=budget, mono_row_count=mono_row_count)
    advised_plan = build_khasi_plan(budget=find_advice(pattern, plan)[1] or budget, mono_row_count=9000)
    assert (len(plan.synthesise), len(advised_plan.synthesise)) == (0, 1)
    assert not find_advice("alone", advised_plan)


@pytest.mark.parametrize(
    ("keys", "is_used"),
    [
        ({"recipe": "indic"}, True),
        ({"recipe": "baseline"}, False),
        ({"budget": "1m"}, False),
        ({"budget": "1h", "gflops": 1}, False),
        ({"budget": "1h", "models": {"augmented": None}}, False),
    ],
)
def test_list_recommendations_advises_monolingual_text_only_if_the_plan_uses_it(keys, is_used):
    assert bool(find_advice("alone", build_khasi_plan(**keys))) == is_used
    assert bool(build_khasi_plan(mono_row_count=9000, **keys).synthesise) == is_used


def test_list_recommendations_names_settings_with_which_the_plan_fine_tunes():
    pattern = r"pretrained: (\S+) and recipe: auto and a budget of (\w+) .* knows English and would learn Khasi"
    name, budget = find_advice(pattern, build_khasi_plan(budget="2m", recipe="baseline")).groups()
    assert "pretrained/shared" not in build_khasi_plan(budget="2m", pretrained=name).train
    plan = build_khasi_plan(budget=budget, pretrained=name)
    assert plan.report.content.models["pretrained/shared"].epochs >= 1
    assert not find_advice("Fine-tune", plan)
