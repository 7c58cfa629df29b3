import hashlib
import shutil
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest
from ruamel.yaml import YAML

from lowmt.config.merging import merge_trees
from lowmt.config.schema import HardwareConfig
from lowmt.config.settings import Architecture, Training
from lowmt.data.downloads import get_download_path
from lowmt.errors import LowmtError
from lowmt.planning.hardware import ResolvedHardware
from lowmt.planning.planner import make_plan
from lowmt.planning.state import PlanState
from lowmt.workflow.jobs.base import serialize_key
from project import HARDWARE, build_plan, write_rows
from toy import generate_rows

TRAIN = {"en-xx": "train.tsv"}


def get_updates(plan, model="baseline/shared"):
    return plan.train[model].training.updates


def get_cache_keys(plan, *operations):
    return {
        (operation, name): serialize_key(job.cache_key)
        for operation in operations
        for name, job in getattr(plan, operation).items()
    }


def test_merge_trees_merges_mappings_replaces_lists_and_deletes_null():
    base, overrides = {"a": {"b": 1, "c": [1, 2], "d": 3}}, {"a": {"c": [4], "d": None, "e": 5}}
    assert merge_trees(base, overrides) == {"a": {"b": 1, "c": [4], "e": 5}}


def test_like_inherits_unset_keys():
    plan = build_plan(
        "models: {baseline: {rdrop: 5, seed: 3}, ablation: {like: baseline, seed: 2, directions: [xx-en]}}"
    )
    ablation = plan.train["ablation/shared"]
    assert (ablation.training.rdrop, ablation.training.seed, ablation.directions) == (5, 2, ["xx-en"])


def test_fine_tuned_model_uses_parent_of_its_direction():
    plan = build_plan(
        "models: {baseline: {per: direction, width: 64}, tuned: {init: baseline, per: direction, data: clean}}"
    )
    tuned = plan.train["tuned/xx-en"]
    assert (tuned.parents["baseline"].path, tuned.architecture.width) == (Path("results/models/baseline/xx-en"), 64)


def test_named_source_is_a_corpus_with_leak_filter():
    glossary = {"path": write_rows("words.tsv", [("dog", "ksew")]), "name": "glossary", "kind": "lexicon"}
    plan = build_plan("models: {baseline: {data: {glossary: 0.1}}}", data={"train": {"en-xx": ["train.tsv", glossary]}})
    assert [(entry.weight, entry.datasets[0].directory.parts[-2]) for entry in plan.train["baseline/shared"].data] == [
        (1, "clean"),
        (0.1, "glossary.usable"),
    ]
    assert list(plan.filter["glossary.usable/en-xx"].protected_sets) == ["held_out"]


def test_against_sets_the_comparison_baseline():
    nodes = "models: {other: {like: baseline, directions: [en-xx]}}"
    plan = build_plan(nodes, against="other")
    assert [plan.compare[f"{direction}/dev"].baseline for direction in ("en-xx", "xx-en")] == ["other", "baseline"]
    with pytest.raises(LowmtError, match=r"against: .*Did you mean `other`"):
        build_plan(nodes, against="othr")


def test_language_codes_may_be_no_or_non_ascii():
    write_rows("a.txt", [("ord",)])
    build_plan()
    Path("my.yaml").write_text("directions: no-মৈতৈ_Mtei\ndata: {train: {no-মৈতৈ_Mtei: train.tsv}, mono: {no: a.txt}}")
    assert "mono/no" in make_plan([Path("my.yaml")], {})[0].read


def test_updates_scale_with_budget_and_gflops():
    write_rows("train.tsv", generate_rows(["en", "xx"], 20_000))
    short, long = (get_updates(build_plan(budget=budget, size="small")) for budget in ("10m", "20m"))
    assert 2 < long / short < 2.5
    faster = build_plan(budget="10m", size="small", hardware=HARDWARE | {"gflops": 400}, replan=True)
    assert get_updates(faster) == pytest.approx(2 * short, abs=1)


def test_pinned_schedule_holds_until_replan():
    first = build_plan(budget="2m")
    write_rows("train.tsv", generate_rows(["en", "xx"], 20_000))
    changes = {"budget": "2m", "hardware": HARDWARE | {"gflops": 50}, "models": {"other": {"like": "baseline"}}}
    second = build_plan(**changes)
    assert (
        get_cache_keys(first, "train", "hold_out", "learn_vocabulary").items()
        < get_cache_keys(second, "train", "hold_out", "learn_vocabulary").items()
    )
    assert get_updates(second, "other/shared") == get_updates(second)
    assert "planned for 2,400 rows on cpu, and now has 40,000" in second.notices[0]
    assert get_updates(build_plan(**changes, replan=True)) < get_updates(first)


def test_paper_size_has_published_settings():
    job = build_plan(size="paper", models={"baseline": {"updates": 50_000}}).train["baseline/shared"]
    training = job.training
    assert (job.architecture.width, training.optimizer, training.learning_rate, training.warmup) == (
        512,
        "adam",
        5e-4,
        4000,
    )


def test_threshold_is_not_in_scorer_cache_keys():
    def build_plan_with(threshold):
        first = {"filters": [{"alignment": threshold}]}
        return build_plan(corpora={"clean": first, "cleaner": {"from": "clean", "filters": ["labse"]}})

    loose, strict = build_plan_with(-9), build_plan_with({"keep": 0.5})
    assert get_cache_keys(loose, "fit", "score") == get_cache_keys(strict, "fit", "score")
    assert {job.corpus.name for job in strict.score.values()} == {"train"}
    assert [entry.threshold.keep for entry in strict.filter["cleaner/en-xx"].thresholds] == [0.5, None]


def test_extra_set_changes_no_training_and_exposes_no_references():
    before = build_plan()
    after = build_plan(
        data={"train": TRAIN, "sets": {"blind": {"en-xx": {"en": write_rows("blind.en", [("hello",)])}}}}
    )
    stages = "filter", "learn_vocabulary", "encode", "train"
    assert get_cache_keys(before, *stages) == get_cache_keys(after, *stages)
    assert "final/en-xx/blind" in after.select
    assert not any(job.references.name == "blind" for job in after.evaluate.values())
    assert not any("corpora" in file.parts for job in after.translate.values() for file in job.inputs)


def test_read_cache_key_depends_on_content_and_not_path(monkeypatch):
    before = get_cache_keys(build_plan(), "read")
    Path("moved").mkdir()
    shutil.copy("train.tsv", "moved")
    monkeypatch.chdir("moved")
    assert get_cache_keys(build_plan(), "read") == before
    write_rows("train.tsv", generate_rows(["en", "xx"], 1200, seed=1))
    assert get_cache_keys(build_plan(), "read") != before


def test_globs_are_paired_by_captures():
    for name in ("a.en", "ab.en", "a_x.txt", "ab_x.txt"):
        write_rows(name, [("text",)])
    plan = build_plan(data={"train": {"en-xx": ["train.tsv", {"en": "*.en", "xx": "*_x.txt"}]}})
    assert [source.label for source in plan.read["train/en-xx"].sources[1:]] == ["a.en + a_x.txt", "ab.en + ab_x.txt"]


def test_url_is_fetched_and_verified_except_in_dry_run(monkeypatch, tmp_path):
    monkeypatch.setenv("LOWMT_CACHE", str(tmp_path / "cache"))
    build_plan()
    checksum = hashlib.sha256(Path("train.tsv").read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        source = {"path": f"http://127.0.0.1:{server.server_port}/train.tsv?token=secret", "sha256": checksum}
        make_plan([Path("my.yaml")], {"data": {"train": {"en-xx": source}}})
        assert not (tmp_path / "cache").exists()
        with pytest.raises(LowmtError, match=r"train\.tsv does not match its `sha256:`"):
            build_plan(may_fetch=True, data={"train": {"en-xx": source | {"sha256": "0" * 64}}})
        plan = build_plan(may_fetch=True, data={"train": {"en-xx": source}})
        server.shutdown()
    assert [get_download_path(name).read_bytes() for name in plan.fetch] == [Path("train.tsv").read_bytes()]
    assert "secret" not in serialize_key(plan.read["train/en-xx"].cache_key)


def test_small_and_unused_corpora_add_notices():
    write_rows("train.tsv", generate_rows(["en", "xx"], 100))
    plan = build_plan(data={"train": TRAIN | {"en-yy": "train.tsv"}})
    assert [notice[:34] for notice in plan.notices] == [
        "data.train.en-yy is skipped, since",
        "data.train.en-xx has only 100 rows",
    ]


def test_plan_file_contains_resolved_values():
    plan = build_plan(budget="5m")
    recipe = YAML().load(plan.write_plan.text)
    assert (recipe["size"], recipe["models"]["baseline"]["updates"]) == ("tiny", get_updates(plan))


def test_plan_file_contains_the_settings_that_are_at_their_defaults():
    recipe = YAML().load(build_plan("systems: {knn: {model: baseline, knn: {corpus: clean}}}").write_plan.text)
    assert {*Architecture.model_fields, *Training.model_fields} <= recipe["models"]["baseline"].keys()
    assert [recipe["models"]["baseline"][key] for key in ("beam", "length_penalty", "average")] == [4, 1.0, 1]
    assert recipe["corpora"]["clean"]["filters"][0]["rules"]["max_words"] == 80
    assert recipe["systems"]["knn"]["knn"]["k"] == [8, 16, 32]


def test_undeclared_gflops_is_measured():
    hardware = ResolvedHardware(HardwareConfig(device="cpu"), PlanState(), core_limit=1)
    assert hardware.cores == 1
    assert 1 < hardware.gflops < 5000


def test_held_out_fraction_shrinks_when_corpus_grows():
    assert build_plan().hold_out["dev/en-xx"].fraction == 0.1
    write_rows("train.tsv", generate_rows(["en", "xx"], 40_000))
    assert build_plan().hold_out["dev/en-xx"].fraction == 0.025


def test_changed_size_preset_changes_schedule():
    build_plan()
    assert get_updates(build_plan(sizes={"tiny": {"training": {"updates": 77}}})) == 77
