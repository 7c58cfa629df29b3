"""The plans with a pretrained model. The planner reads only its config.json and its card."""

import json
import re
import shutil
from pathlib import Path

import pytest

from lowmt.config.loading import ConfigLayers
from lowmt.errors import LowmtError
from lowmt.languages import list_language_aliases
from project import HARDWARE, build_plan, write_rows
from toy import generate_rows

T5_SMALL = {"model_type": "t5", "num_layers": 6, "d_model": 512, "d_ff": 2048, "num_heads": 6, "vocab_size": 32128}
NODE = "{pretrained: t5, data: clean}"


@pytest.fixture(autouse=True)
def write_model_directory(use_temporary_directory):
    Path("t5").mkdir()
    Path("t5/config.json").write_text(json.dumps(T5_SMALL))
    Path("t5/model.safetensors").write_text("weights")
    Path("t5/README.md").write_bytes(b"---\r\nlanguage: en\r\nlicense: cc-by-nc-4.0\r\n---\r\nlicense: other")


def build_auto_plan(text="", **keys):
    return build_plan(text, recipe="auto", directions=["en-xx"], **{"pretrained": "t5"} | keys)


def build_long_corpus_plan(**keys):
    """Plan 12,000 pairs, of which one epoch of fine-tuning takes many minutes."""
    write_rows("train.tsv", generate_rows(["en", "xx"], 12_000))
    return build_auto_plan(**keys)


def list_cache_keys(plan):
    return [job.cache_key for job in [*plan.import_pretrained.values(), *plan.train.values()]]


def test_tuned_and_untuned_models_share_one_import():
    plan = build_plan(f"models: {{tuned: {NODE}, untuned: {{like: tuned, updates: 0}}}}")
    (job,) = plan.import_pretrained.values()
    tuned = plan.train["tuned/shared"]
    assert job.specification.provenance.license == "cc-by-nc-4.0"
    assert [parent.path for parent in tuned.parents.values()] == [tuned.vocabulary.path] == [job.model_directory]
    assert plan.translate["untuned/en-xx/dev"].system.models[0].path == job.model_directory
    assert plan.evaluate["tuned/en-xx/dev"].marks == {"tuned": ["from t5, which may have seen dev and test"]}


def test_child_of_pretrained_model_gets_fine_tuning_defaults():
    plan = build_plan(f"models: {{tuned: {NODE}, child: {{init: tuned, data: clean, per: direction}}}}")
    child = plan.train["child/en-xx"]
    assert (child.backend, child.training.optimizer) == ("pretrained", "adam")
    assert child.training.learning_rate == plan.train["tuned/shared"].training.learning_rate


def test_changed_weights_change_the_import():
    keys = list_cache_keys(build_auto_plan())
    Path("t5/model.safetensors").write_text("other weights")
    assert list_cache_keys(build_auto_plan())[0] != keys[0]


def test_knn_over_pretrained_model_runs_on_torch():
    plan = build_plan(f"models: {{tuned: {NODE}}}\nsystems: {{knn: {{model: tuned, knn: {{corpus: clean}}}}}}")
    assert (plan.translate["knn/en-xx/dev"].system.engine, plan.convert_to_onnx) == ("torch", {})


def test_import_sees_no_dev_or_test_text():
    corpora = "corpora: {seen: {from: dev, transductive: true}}"
    plan = build_plan(f"{corpora}\nmodels: {{tuned: {{pretrained: t5, data: [clean, seen]}}}}")
    assert [corpus.name for corpus in plan.import_pretrained["tuned"].specification.corpora] == ["clean"]


def test_auto_gives_most_of_a_short_budget_to_fine_tuning_and_selects_among_all():
    plan = build_auto_plan(budget="20m")
    assert 400 < plan.train["pretrained/shared"].training.updates < 900
    assert plan.export["en-xx"].candidates.keys() >= {"baseline", "pretrained", "untuned"}


def test_auto_gives_the_rest_of_a_long_budget_to_its_own_models():
    with_pretrained = build_auto_plan(budget="20h")
    shutil.rmtree("work")
    alone = build_auto_plan(budget="20h", pretrained=None)
    assert with_pretrained.train.pop("pretrained/shared").training.updates >= 600
    assert [job.cache_key for job in with_pretrained.train.values()] == list_cache_keys(alone)


def test_auto_only_scores_a_model_that_the_budget_cannot_fine_tune():
    plan = build_auto_plan(budget="10m", hardware=HARDWARE | {"gflops": 20})
    assert list(plan.train) == ["baseline/shared"]
    assert "pretrained/en-xx/dev" in plan.translate
    budget = re.search(r"t5 is only scored untuned.*`budget: (\w+)`", "".join(plan.notices))[1]
    assert "pretrained/shared" in build_auto_plan(budget=budget, hardware=HARDWARE | {"gflops": 20}).train


@pytest.mark.parametrize(("budget", "gflops"), [("20m", 200), ("2h", 200), ("10m", 20), (None, 200)])
def test_adding_pretrained_to_a_run_keeps_the_jobs_of_its_other_models(budget, gflops):
    keys = {"budget": budget, "hardware": HARDWARE | {"gflops": gflops}}
    before, after = build_auto_plan(pretrained=None, **keys), build_auto_plan(**keys)
    assert "pretrained/en-xx/dev" in after.translate
    assert [job.cache_key for name, job in after.train.items() if name != "pretrained/shared"] == list_cache_keys(
        before
    )


def test_auto_gives_half_of_the_time_to_fine_tuning_of_under_one_epoch():
    plan = build_long_corpus_plan(budget="10m")
    assert "gets 50% of the training time" in plan.report.content.reasons["models.pretrained"]
    assert any("models.pretrained is fine-tuned for only 0." in notice for notice in plan.notices)


def test_auto_fine_tunes_an_untuned_model_on_faster_hardware():
    slow = build_auto_plan(budget="10m", hardware=HARDWARE | {"gflops": 20})
    fast = build_auto_plan(budget="10m", hardware=HARDWARE | {"gflops": 900})
    assert fast.train.keys() == {"baseline/shared", "pretrained/shared"}
    assert fast.train["baseline/shared"].cache_key == slow.train["baseline/shared"].cache_key


def test_auto_tunes_the_length_of_the_fine_tuned_model():
    plan = build_auto_plan(budget="20m")
    system = plan.export["en-xx"].candidates["pretrained_length_tuned"].system
    assert [model.path for model in system.models] == [plan.train["pretrained/shared"].model_directory]
    assert system.decoding.no_repeat == 4
    assert system.tuned_decoding_path in plan.tune_length["pretrained_length_tuned/en-xx"].outputs
    without = build_auto_plan("systems: {pretrained_length_tuned: null}", budget="20m")
    assert "pretrained_length_tuned" not in without.export["en-xx"].candidates


@pytest.mark.parametrize(("gflops", "expected_count"), [(5, 1), (200, 0)])
def test_long_fine_tuning_without_a_budget_gets_a_notice(gflops, expected_count):
    plan = build_auto_plan(hardware=HARDWARE | {"gflops": gflops})
    assert sum("hours to fine-tune on this CPU" in notice for notice in plan.notices) == expected_count


def test_top_level_pretrained_overrides_the_plan_file():
    Path("plan.yaml").write_text(build_auto_plan(budget="20m").write_plan.text)
    shutil.copytree("t5", "other")
    plan = build_plan("recipe: plan.yaml", directions=["en-xx"], pretrained="other")
    assert [job.specification.provenance.name for job in plan.import_pretrained.values()] == ["other"]
    assert any("plan.yaml has the settings for t5" in notice for notice in plan.notices)


@pytest.mark.parametrize(("name", "expected"), [("a/b", "a/b@1f"), ("a/b@2e", "a/b@2e"), ("a/c", "a/c")])
def test_plan_file_keeps_its_commit_only_for_the_same_name(name, expected):
    Path("plan.yaml").write_text("models: {pretrained: {pretrained: a/b@1f}, untuned: {pretrained: a/b@1f}}")
    Path("my.yaml").write_text("recipe: plan.yaml\ndirections: [en-xx]\ndata: {train: {en-xx: train.tsv}}")
    config = ConfigLayers([Path("my.yaml")], {"pretrained": name}).build_config()
    assert [node.pretrained for node in config.models.values()] == [expected, expected]


def test_base_manifest_is_an_input_of_the_final_model_but_not_of_its_checkpoints():
    plan = build_auto_plan(budget="20m")
    job, manifest_path = plan.train["pretrained/shared"], plan.import_pretrained["pretrained"].outputs[0]
    assert manifest_path.name == "model.json"
    assert manifest_path in job.inputs
    assert "model.json" not in str(job.build_checkpoint_key()) + str(plan.train["baseline/shared"].build_key())


def test_only_the_descendants_of_a_pretrained_model_name_it_as_an_ancestor():
    text = "recipe: distill\nmodels: {scratch: {data: clean}}\nfinal: [student, scratch]"
    candidates = build_plan(text, directions=["en-xx"], pretrained="t5").export["en-xx"].candidates
    assert [(model.name, model.license) for model in candidates["student"].pretrained_ancestors] == [
        ("t5", "cc-by-nc-4.0")
    ]
    assert candidates["scratch"].pretrained_ancestors == []


def test_auto_keeps_its_numbers_on_other_hardware_and_in_its_plan_file():
    plan = build_auto_plan("models: {pretrained: {languages: {xx: French}}}", budget="20m")
    faster = build_auto_plan(
        "models: {pretrained: {languages: {xx: French}}}", budget="20m", hardware=HARDWARE | {"gflops": 900}
    )
    Path("plan.yaml").write_text(plan.write_plan.text)
    shutil.rmtree("work")
    replayed = build_plan("recipe: plan.yaml", directions=["en-xx"], pretrained="t5")
    assert list_cache_keys(plan) == list_cache_keys(faster) == list_cache_keys(replayed)


def test_auto_without_baseline_trains_only_the_pretrained_model():
    assert list(build_auto_plan("models: {baseline: null}", budget="20m").train) == ["pretrained/shared"]


def test_distill_recipe_trains_a_small_model_on_what_the_teacher_has_time_to_translate():
    write_rows("mono.txt", generate_rows(["en"], 12_000, seed=3))
    data = {"train": {"en-xx": "train.tsv"}, "mono": {"en": "mono.txt"}}
    plan = build_plan(recipe="distill", directions=["en-xx"], pretrained="t5", budget="30m", data=data)
    student = plan.train["student/shared"]
    assert (student.backend, student.parents) == ("transformer", {})
    assert student.marks == ["from t5, which may have seen dev and test"]
    assert 1000 < plan.extract["teacher_output.raw/en-xx"].sample_size < 12_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pretrained: t5", "pretrained: the recipe `baseline` has no model for it"),
        ("recipe: distill", "models.pretrained.backend requires `pretrained`"),
        ("models: {baseline: {updates: 0}}", "models.baseline.updates: only a model with `pretrained`"),
        ("models: {baseline: {languages: {xx: fr}}}", "models.baseline.languages requires `pretrained`"),
        ("models: {a: {pretrained: t5, data: clean, languages: {xxx: fr}}}", "`xxx` is in none .* Did you mean `xx`"),
        ("models: {a: {pretrained: t5, data: clean, width: 64}}", "models.a.width: its parent has 512"),
        ("models: {a: {pretrained: ./t6, data: clean}}", "./t6 is neither a directory nor the name of a hub model"),
        ("models: {a: {pretrained: ., data: clean}}", "has no valid config.json"),
    ],
)
def test_invalid_pretrained_config_names_its_key(text, message):
    with pytest.raises(LowmtError, match=message):
        build_plan(text)


def test_unsupported_model_type_is_refused():
    Path("t5/config.json").write_text('{"model_type": "IndicTrans"}')
    with pytest.raises(LowmtError, match="t5 has the type `IndicTrans`"):
        build_auto_plan()


def test_dry_run_assumes_the_size_of_a_model_that_is_not_fetched(monkeypatch):
    monkeypatch.setenv("LOWMT_CACHE", str(Path("cache").absolute()))
    plan = build_auto_plan(pretrained="some/model")
    assert plan.train["pretrained/shared"].architecture.width == 1024
    assert any("some/model is not downloaded yet" in notice for notice in plan.notices)
    assert not list(Path().glob("cache/models/*"))


@pytest.mark.parametrize(
    ("language", "alias"), [("en", "eng"), ("ar", "arb"), ("fra", "fr"), ("fr_CA", "French"), ("mni_Mtei", "mni")]
)
def test_list_language_aliases_includes_the_codes_of_each_family(language, alias):
    assert alias in list_language_aliases(language)
