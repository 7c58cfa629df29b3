"""The stages that `auto` selects, and results/plan.yaml as a recipe."""

import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from lowmt.config.settings import Decoding
from lowmt.errors import LowmtError
from project import build_plan, write_rows
from toy import generate_rows

TRAIN, MONO = {"train": {"en-xx": "train.tsv"}}, {"mono": {"xx": "mono.xx", "en": "mono.en"}}
requires_apertium = pytest.mark.skipif(not shutil.which("apertium"), reason="needs: sudo apt install apertium-spa-arg")


def build_auto_plan(row_count, text="", recipe="auto", **keys):
    rows = generate_rows(["en", "xx"], 2 * row_count)
    write_rows("train.tsv", rows[:row_count])
    write_rows("mono.en", [row[:1] for row in rows[row_count:]])
    write_rows("mono.xx", [row[1:] for row in rows[row_count:]])
    return build_plan(text, recipe=recipe, **keys)


def get_candidates(plan):
    return set(plan.select["final/en-xx/dev"].selection.candidates)


def sum_updates(plan):
    return sum(job.training.updates for job in plan.train.values())


def get_reasons(plan):
    return YAML().load(plan.write_plan.text)["reasons"]


def test_auto_with_short_budget_trains_one_model_per_direction():
    plan = build_auto_plan(20_000, budget="3m", data=TRAIN | MONO)
    assert list(plan.train) == ["baseline/en-xx", "baseline/xx-en"]
    assert not plan.build_datastore
    assert all(get_reasons(plan)[subject].startswith("Skipped") for subject in ("back-translation", "ensemble", "kNN"))


def test_auto_gives_concurrent_models_more_updates_than_a_shared_model():
    separate, shared = (
        build_auto_plan(20_000, text, budget="8m", hardware={"cores": 2, "gflops": 100})
        for text in ("", "models: {baseline: {per: null}}")
    )
    assert (separate.training_concurrency["baseline/en-xx"], shared.training_concurrency["baseline/shared"]) == (2, 1)
    assert sum_updates(separate) > 1.2 * sum_updates(shared)


def test_fine_tuned_model_inherits_per_from_parent():
    plan = build_auto_plan(2000, "models: {tuned: {init: baseline, data: clean}}", budget="3m")
    assert plan.train["tuned/xx-en"].parents["baseline"].path.name == "xx-en"


def test_auto_back_translates_with_the_reverse_model():
    plan = build_auto_plan(5000, budget="1h", data=TRAIN | MONO, directions=["en-xx"])
    assert [model.path.name for model in plan.translate["backtranslated.raw/en-xx/baseline"].system.models] == ["xx-en"]
    assert [dataset.tagged for dataset in plan.train["augmented/en-xx"].datasets] == [False, True]
    assert {"copy", "baseline", "augmented", "knn_tuned"} <= get_candidates(plan)


def test_auto_adds_ensemble_when_one_model_cannot_use_the_budget():
    plan = build_auto_plan(100, budget="30m")
    seeds = {job.training.seed for job in plan.train.values()}
    assert len(plan.translate["ensemble/en-xx/dev"].system.models) == len(seeds) > 1


@requires_apertium
def test_auto_distills_from_both_apertium_modes():
    plan = build_auto_plan(2000, budget="1h", data=TRAIN | MONO, apertium={"en-xx": "spa-arg"}, directions=["en-xx"])
    modes = {job.system.apertium.mode for name, job in plan.translate.items() if ".raw/" in name}
    assert modes == {"spa-arg", "arg-spa"}
    assert {corpus.name for corpus in plan.extract["rule_based.raw/en-xx"].corpora} >= {"mono_clean", "rule_based_back"}
    assert {"copy", "apertium", "distilled", "patched", "apertium_corrected"} <= get_candidates(plan)


@requires_apertium
def test_auto_shares_model_when_apertium_covers_one_direction_and_prunes_orphan_corrections():
    plan = build_auto_plan(2000, "systems: {patched: null}", budget="1h", apertium={"en-xx": "spa-arg"})
    assert list(plan.train) == ["baseline/shared", "distilled/shared"]
    assert [plan.compare[f"{direction}/dev"].baseline for direction in ("en-xx", "xx-en")] == ["apertium", "baseline"]
    assert {name for name in get_candidates(plan) if "corrected" in name} == {"apertium_corrected"}


def test_user_nodes_override_auto_and_become_candidates():
    plan = build_auto_plan(
        2000,
        "models: {baseline: {seed: 7}, mine: {like: baseline}}\nsystems: {knn_shorter: null, knn_longer: null}",
        budget="15m",
    )
    assert (plan.train["mine/en-xx"].training.seed, plan.build_datastore) == (7, {})
    assert "mine" in get_candidates(plan)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {"length_tuned", "knn_tuned"}),
        ("against: knn_longer", {"length_tuned", "knn_tuned", "knn_longer"}),
        ("final: [shorter]\nsystems: {longer: {beam: 8}}", {"length_tuned", "knn_tuned", "shorter", "longer"}),
        ("systems: {shorter: null, longer: null, knn_shorter: null}", {"knn_tuned"}),
    ],
)
def test_auto_builds_length_presets_only_where_config_names_them(text, expected):
    plan = build_auto_plan(2000, text, budget="15m", directions=["en-xx"])
    searches = {name.split("/")[0]: job.system.decoding for name, job in plan.translate.items()}
    assert searches.keys() - {"ensemble", *(name.split("/")[0] for name in plan.train)} == expected
    assert "longer" not in expected or searches["longer"] == Decoding(
        beam=8, length_penalty=1.3, beam_patience=3, no_repeat=4
    )


def test_user_nodes_are_valid_whatever_auto_selects():
    nodes = "models: {augmented: {data: clean}}\nsystems: {knn_shorter: null, knn_longer: null, ensemble: null}"
    for budget in ("2m", "1h"):
        plan = build_auto_plan(5000, nodes, budget=budget, data=TRAIN | MONO)
        assert (plan.train["augmented/shared"].parents, plan.build_datastore) == ({}, {})


def test_auto_cleans_monolingual_text_only_when_referenced():
    assert "mono_clean/xx" not in build_auto_plan(2000, budget="2m", data=TRAIN | MONO).filter
    assert (
        "mono_clean/xx"
        in build_auto_plan(2000, "vocabularies: {joint: {from: mono_clean}}", budget="2m", data=TRAIN | MONO).filter
    )


def test_auto_reallocates_budget_when_monolingual_text_is_added():
    before, after = (build_auto_plan(8000, budget="15m", data=data) for data in (TRAIN, TRAIN | MONO))
    assert len(before.train) < len(after.train)
    assert sum_updates(after) < sum_updates(before)


def test_auto_raises_dropout_only_for_many_epochs():
    short, long = (
        build_auto_plan(20_000, size="small", budget=budget).train["baseline/en-xx"] for budget in ("3m", "1d")
    )
    assert short.training.dropout < long.training.dropout


def test_auto_lowers_dropout_when_back_translation_shares_the_budget():
    alone, augmented = (
        build_auto_plan(20_000, size="small", budget="2h", data=data).train["baseline/en-xx"].training
        for data in (TRAIN, TRAIN | MONO)
    )
    assert augmented.dropout < alone.dropout


def test_auto_grows_the_model_with_the_budget():
    architectures = [
        build_auto_plan(20_000, budget=budget).train["baseline/en-xx"].architecture for budget in ("3m", "50m", "8h")
    ]
    assert [(architecture.width, architecture.positions) for architecture in architectures] == [
        (128, "rotary"),
        (192, "rotary"),
        (256, "rotary"),
    ]


def test_auto_on_gpu_trains_deep_ensemble_with_rdrop_and_ignores_further_time():
    write_rows("train.tsv", generate_rows(["en", "xx"], 60_000))
    plans = [
        build_plan(recipe="auto", hardware={"device": "cuda"}, **keys)
        for keys in ({}, {"budget": "1d"}, {"budget": "2d"})
    ]
    job = plans[0].train["baseline/shared"]
    assert (job.architecture.encoder_layers, job.training.rdrop, len(plans[0].train)) == (6, 5, 4)
    assert plans[0].train == plans[1].train == plans[2].train


@pytest.mark.parametrize("text", ["size: paper", "models: {baseline: {width: 100}}"])
def test_auto_keeps_sinusoids_for_paper_size_and_odd_head_width(text):
    assert build_auto_plan(300, text, budget="3m").train["baseline/en-xx"].architecture.positions == "sinusoidal"


def test_removed_override_is_not_pinned():
    assert build_auto_plan(2000, "models: {baseline: {dropout: 0.4}}").train["baseline/en-xx"].training.dropout == 0.4
    assert build_auto_plan(2000).train["baseline/en-xx"].training.dropout < 0.4


def test_auto_keeps_training_settings_when_rows_are_added():
    before, after = (build_auto_plan(row_count, budget="20m") for row_count in (1000, 9000))
    assert {name: job.training for name, job in after.train.items()} == {
        name: job.training for name, job in before.train.items()
    }


@pytest.mark.parametrize(
    ("recipe", "keys"),
    [
        ("auto", {}),
        ("indic", {"directions": ["en-xx"]}),
        ("spain", {"models": {"baseline": {"each": {"xx-en": {"updates": 77}}}}}),
        pytest.param("auto", {"apertium": {"en-xx": "spa-arg"}}, marks=requires_apertium),
    ],
)
def test_plan_file_as_recipe_plans_same_jobs_on_other_hardware(recipe, keys):
    first = build_auto_plan(3000, recipe=recipe, budget="1h", data=TRAIN | MONO, **keys)
    Path("plan.yaml").write_text(first.write_plan.text)
    shutil.rmtree("work")
    second_plan = build_plan(
        recipe="plan.yaml", data=TRAIN | MONO, directions=first.report.content.directions, hardware={"gflops": 9}
    )
    for operation in ("filter", "learn_vocabulary", "train", "extract", "translate", "select", "compare"):
        assert getattr(second_plan, operation) == getattr(first, operation)


def test_edited_plan_file_overrides_budget():
    recipe = YAML().load(build_auto_plan(2000, budget="5m").write_plan.text)
    recipe["models"]["baseline"]["updates"] = 123
    YAML().dump(recipe, Path("plan.yaml"))
    plan = build_plan(recipe="plan.yaml", budget="2h")
    assert plan.train["baseline/en-xx"].training.updates == 123
    assert "`size` and `budget` change no model" in plan.notices[-1]


def test_config_deletions_and_keys_override_plan_file():
    nodes = "systems: {length_tuned: null}\nmodels: {baseline: {each: {en-xx: {updates: 77}}}}"
    Path("plan.yaml").write_text(build_auto_plan(2000, nodes, budget="5m").write_plan.text)
    plan = build_plan("systems: {length_tuned: null}\nmodels: {baseline: {updates: 50}}", recipe="plan.yaml")
    assert "length_tuned" not in get_candidates(plan)
    assert [job.training.updates for job in plan.train.values()] == [50, 50]


@pytest.mark.parametrize(
    ("stage", "deletion", "row_count"),
    [
        ("augmented", "models: {augmented: null}", 6000),
        ("augmented", "corpora: {backtranslated: null}", 6000),
        ("ensemble", "systems: {ensemble: null}", 100),
        pytest.param("distilled", "models: {distilled: null}", 6000, marks=requires_apertium),
    ],
)
def test_auto_skips_deleted_stage(stage, deletion, row_count):
    keys = {"budget": "1h", "data": TRAIN if stage == "ensemble" else TRAIN | MONO}
    keys["apertium"] = {"en-xx": "spa-arg"} if stage == "distilled" else {}
    assert stage in get_candidates(build_auto_plan(row_count, **keys))
    reduced = build_auto_plan(row_count, deletion, **keys)
    assert get_candidates(reduced) & {stage, "length_tuned"} == {"length_tuned"}
    assert stage != "ensemble" or list(reduced.train) == ["baseline/en-xx", "baseline/xx-en"]
    assert "your config deletes it" in get_reasons(reduced)[stage]


def test_auto_keeps_monolingual_stage_when_parallel_text_grows():
    before = build_auto_plan(3000, budget="1h", data=TRAIN | MONO)
    write_rows("train.tsv", generate_rows(["en", "xx"], 15_000))
    assert list(build_plan(recipe="auto", budget="1h", data=TRAIN | MONO).train) == list(before.train)


def test_size_is_selected_again_when_directions_change():
    assert YAML().load(build_auto_plan(300, budget="2h", directions=["en-xx"]).write_plan.text)["size"] == "tiny"
    assert YAML().load(build_auto_plan(20_000, budget="2h").write_plan.text)["size"] == "small"


@requires_apertium
def test_direction_without_pairs_is_reported_first():
    with pytest.raises(LowmtError, match="en-xy has no pairs"):
        build_auto_plan(2000, budget="3m", directions=["en-xy"], apertium={"en-xy": "spa-arg"})


def test_unused_apertium_mode_adds_notice():
    plan = build_auto_plan(2000, budget="2h", apertium={"en-xy": "spa-arg"})
    assert "apertium.en-xy is skipped, since no direction needs it. Did you mean `en-xx`?" in plan.notices
    assert "distillation" not in get_reasons(plan)


@requires_apertium
def test_auto_without_baseline_needs_no_parallel_text():
    keys = {"data": {"dev": TRAIN["train"]}, "apertium": {"en-xx": "spa-arg"}, "directions": ["en-xx"], "budget": "1h"}
    with pytest.raises(LowmtError, match=r"To use Apertium alone, set `models: \{baseline: null\}`"):
        build_auto_plan(100, **keys)
    plan = build_auto_plan(100, "models: {baseline: null}", **keys)
    assert (plan.train, get_candidates(plan)) == ({}, {"copy", "apertium", "apertium_corrected"})


def test_user_model_replaces_deleted_baseline():
    assert get_candidates(build_auto_plan(2000, "models: {baseline: null, mine: {data: clean}}", budget="1h")) == {
        "copy",
        "mine",
    }


@requires_apertium
def test_auto_without_baseline_filters_and_pins_nothing():
    keys = {"apertium": {"en-xx": "spa-arg"}, "directions": ["en-xx"], "budget": "2h"}
    build_auto_plan(20_000, "models: {baseline: null}", data={"dev": TRAIN["train"]} | MONO, **keys)
    write_rows("mono.xx", [("a little text",)])
    later = build_plan(recipe="auto", data=TRAIN | MONO, **keys)
    assert (YAML().load(later.write_plan.text)["size"], "rule_based_back/en-xx" in later.filter) == ("small", False)
    alone = build_plan("models: {baseline: null}", recipe="auto", data=TRAIN | MONO, **keys)
    assert (alone.filter, alone.learn_vocabulary, "size" in get_reasons(alone)) == ({}, {}, False)


def test_untranslated_direction_adds_notice():
    assert (
        "No model or `apertium` mode translates en-xx" in build_auto_plan(2000, "models: {baseline: null}").notices[0]
    )


def test_deletion_in_wrong_section_names_the_right_one():
    with pytest.raises(LowmtError, match=r"models\.shorter: .* It belongs under `systems`"):
        build_auto_plan(2000, "models: {shorter: null}")


def test_all_pairs_are_held_out_when_no_model_is_trained():
    plans = [build_auto_plan(300, text, budget="2m") for text in ("models: {baseline: null}", "")]
    assert [plan.hold_out["dev/en-xx"].fraction for plan in plans] == [1, 0.1]
    assert ["only 300 rows" in str(plan.notices) for plan in plans] == [False, True]
    unused = build_auto_plan(300, "models: {baseline: null}", data=TRAIN | {"dev": TRAIN["train"]})
    assert "data.train.en-xx is not used" in unused.notices[0]
