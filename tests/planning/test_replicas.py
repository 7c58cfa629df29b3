"""Models with a list of seeds."""

from pathlib import Path

import pytest

from lowmt.errors import LowmtError
from project import build_plan, write_rows
from toy import generate_rows

BASELINE = {"baseline": {"seed": [1, 2, 3]}}


def get_trainings(plan):
    return {name.partition("/")[0]: job.training for name, job in plan.train.items()}


def list_models(plan, system):
    return [model.path.parent.name for model in plan.translate[f"{system}/en-xx/dev"].system.models]


def test_replica_trains_as_a_model_with_that_single_seed():
    single = build_plan(models={"baseline": {"seed": 2}}, budget="30m").train["baseline/shared"]
    plan = build_plan(models=BASELINE, budget="30m")
    assert {name: training.seed for name, training in get_trainings(plan).items()} == {
        f"baseline_{seed}": seed for seed in (1, 2, 3)
    }
    assert plan.train["baseline_2/shared"].cache_key == single.cache_key


@pytest.mark.parametrize("budget", [None, "10m"])
@pytest.mark.parametrize("change", [{"rdrop": 5}, {"encoder_layers": 1}, {"data": "train"}, {"batch_tokens": 200}])
def test_ablation_gets_the_seeds_and_the_update_count_of_its_baseline(change, budget):
    plan = build_plan(models={"ablation": {"like": "baseline", **change}} | BASELINE, budget=budget)
    trainings = get_trainings(plan).values()
    assert sorted(training.seed for training in trainings) == [1, 1, 2, 2, 3, 3]
    assert len({(training.updates, training.warmup, training.dropout) for training in trainings}) == 1
    comparison = plan.compare["en-xx/dev"]
    assert (comparison.baseline, set(comparison.replica_groups)) == ("baseline", {"baseline", "ablation"})


def test_ablation_on_less_data_keeps_the_dropout_of_its_baseline():
    rows = generate_rows(["en", "xx"], 1200)
    sources = [write_rows("train.tsv", rows[100:]), {"path": write_rows("few.tsv", rows[:100]), "name": "few"}]
    small = {"like": "baseline", "data": "few"}
    single = {"data": "few", "updates": 60}
    models = {"baseline": {"seed": [1, 2], "updates": 60}, "small": small, "single": single}
    trainings = get_trainings(build_plan(data={"train": {"en-xx": sources}}, models=models))
    assert trainings["small_2"].dropout == trainings["baseline_2"].dropout < trainings["single"].dropout


def test_ablation_with_one_seed_gets_the_update_count_of_replicas():
    models = {"deeper": {"like": "one", "encoder_layers": 9}, "one": {"like": "baseline", "rdrop": 5, "seed": 1}}
    plan = build_plan(models=models | BASELINE, budget="10m", systems={"same": {"engine": "copy"}})
    trainings = get_trainings(plan)
    assert trainings["deeper"].updates == trainings["one"].updates == trainings["baseline_1"].updates
    assert set(plan.compare["en-xx/dev"].trained_systems) == set(trainings)


@pytest.mark.parametrize("recipe", ["baseline", "auto"])
def test_first_replica_keeps_the_pinned_schedule_after_the_data_grew(recipe):
    build_plan(recipe=recipe, budget="2h")
    write_rows("train.tsv", generate_rows(["en", "xx"], 2000))
    name, expected = next(job for job in build_plan(recipe=recipe, budget="2h").train.items() if "baseline" in job[0])
    assert (
        build_plan(recipe=recipe, budget="2h", models=BASELINE).train[name.replace("baseline", "baseline_1")].cache_key
        == expected.cache_key
    )


def test_ablation_keeps_its_own_updates():
    trainings = get_trainings(build_plan(models=BASELINE | {"short": {"like": "baseline", "updates": 7}}))
    assert trainings["short_3"].updates == 7 < trainings["baseline_3"].updates


def test_replicas_share_the_budget_as_separate_models_do():
    copies = {f"copy{seed}": {"like": "baseline", "seed": seed} for seed in (2, 3)}
    expected = get_trainings(build_plan(models=copies, budget="10m"))["copy3"]
    assert get_trainings(build_plan(models=BASELINE, budget="10m", replan=True))["baseline_3"] == expected


def test_name_of_replicas_resolves_by_the_key_that_has_it():
    children = {"tuned": {"init": "baseline", "data": "clean", "seed": [3, 9]}, "one": {"like": "tuned", "seed": 3}}
    systems = {"all": {"model": "baseline"}, "knn": {"model": "baseline", "knn": {"corpus": "clean"}}}
    corpora = {"forward": {"from": "train", "translate": "forward", "with": "baseline"}}
    plan = build_plan(models=BASELINE | children, systems=systems, corpora=corpora)
    parents = {name: list(plan.train[f"{name}/shared"].parents) for name in ("tuned_3", "tuned_9", "one")}
    assert parents == {"tuned_3": ["baseline_3"], "tuned_9": ["baseline_1"], "one": ["baseline_1"]}
    assert list_models(plan, "all") == list(plan.export["en-xx"].candidates) == [f"baseline_{n}" for n in (1, 2, 3)]
    assert list_models(plan, "knn") == ["baseline_1"]
    assert {teacher for job in plan.synthesise.values() for teacher in job.shards_by_teacher} == {"baseline_1"}


def test_model_that_teaches_its_template_is_no_cycle():
    corpora = {"forward": {"from": "train", "translate": "forward", "with": "teacher"}}
    models = {
        "baseline": {"data": ["clean", "forward"]},
        "teacher": {"like": "baseline", "data": "clean", "seed": [1, 2]},
    }
    assert set(get_trainings(build_plan(models=models, corpora=corpora))) == {"baseline", "teacher_1", "teacher_2"}


def test_auto_uses_the_replicas_as_members_of_its_ensemble():
    plan = build_plan(recipe="auto", budget="20h", models=BASELINE)
    assert list_models(plan, "ensemble") == [f"baseline_{seed}" for seed in (1, 2, 3, 4)]
    assert plan.compare["en-xx/dev"].replica_groups == {"baseline": ["baseline_1", "baseline_2", "baseline_3"]}


@pytest.mark.parametrize("recipe", ["baseline", "auto"])
def test_plan_file_with_replicas_plans_the_same_jobs(recipe):
    models = BASELINE | {"ablation": {"like": "baseline", "rdrop": 5}, "one": {"like": "ablation", "seed": 1}}
    plan = build_plan(recipe=recipe, budget="20h", models=models)
    Path("plan.yaml").write_text(plan.write_plan.text)
    for keys in ({}, {"models": models}):
        repeated = build_plan(recipe="plan.yaml", replan=True, **keys)
        assert (repeated.train, repeated.compare) == (plan.train, plan.compare)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": {"baseline": {"seed": [1, 1]}}}, r"models.baseline.seed: \[1, 1\] has a seed twice"),
        ({"models": {"baseline": {"seed": []}}}, "models.baseline.seed: .*at least 1"),
        ({"models": {"baseline": {"seed": [1, -1]}}}, "models.baseline.seed.*greater than or equal to 0"),
        ({"models": BASELINE | {"baseline_2": {"data": "train"}}}, "replica `baseline_2` has another model's name"),
        ({"models": BASELINE, "systems": {"baseline": {"engine": "copy"}}}, "systems.baseline: a system has this name"),
        ({"models": {"baseline": {"seed": [1, 2], "each": {"shared": {"seed": 4}}}}}, "all replicas one seed"),
    ],
)
def test_plan_rejects_an_invalid_list_of_seeds(keys, message):
    with pytest.raises(LowmtError, match=message):
        build_plan(**keys)


@pytest.mark.parametrize(("seed", "has_equal_updates"), [([1], True), (1, False)])
def test_ablation_of_one_seed_gets_equal_updates_only_if_the_seed_is_a_list(seed, has_equal_updates):
    write_rows("train.tsv", generate_rows(["en", "xx"], 5000))
    plan = build_plan(models={"baseline": {"seed": seed}, "ablation": {"like": "baseline", "rdrop": 5}}, budget="5m")
    baseline, ablation = (training.updates for training in get_trainings(plan).values())
    assert (baseline == ablation) == has_equal_updates
