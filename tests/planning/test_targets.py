from pathlib import Path

import pytest

from lowmt.errors import LowmtError
from lowmt.planning.targets import expand_target
from project import build_plan


@pytest.fixture
def outputs():
    return set(build_plan("models: {baseline: {per: direction}, baseline_2: {like: baseline}}").index_jobs_by_output())


def test_expand_target_gives_the_files_under_a_directory(outputs):
    expected_directories = {
        "results/models/baseline": ["results/models/baseline/en-xx", "results/models/baseline/xx-en"],
        "./results/models/baseline/en-xx/": ["results/models/baseline/en-xx"],
        str(Path("results/export/xx-en").absolute()): ["results/export/xx-en"],
    }
    for target, expected in expected_directories.items():
        files = expand_target(target, outputs, {}, allow_unknown=False)
        assert sorted({str(Path(file).parent) for file in files}) == expected
    for target in ("models", "results/report.html", "results/mine.txt"):
        assert expand_target(target, outputs, {}, allow_unknown=False) == [target]


def test_expand_target_refuses_model_that_is_not_in_the_plan(outputs):
    Path("results/models/basline").mkdir(parents=True)
    with pytest.raises(LowmtError, match=r"results/models/basline is not among .* Did you mean `baseline`"):
        expand_target("results/models/basline/", outputs, {}, allow_unknown=False)
    assert expand_target("results/models/basline", outputs, {}, allow_unknown=True) == ["results/models/basline"]


@pytest.mark.parametrize("pattern", ["models/{}", "models/{}/shared", "translations/{}/en-xx/dev.txt"])
def test_expand_target_gives_each_replica_for_a_model_with_seeds(pattern):
    plan = build_plan("models: {baseline: {seed: [1, 2]}, baseline_big: {like: baseline, seed: 3}}")
    outputs = set(plan.index_jobs_by_output())

    def expand_name(name):
        return expand_target(f"results/{pattern.format(name)}", outputs, plan.replica_groups, allow_unknown=False)

    assert sorted(expand_name("baseline")) == sorted(expand_name("baseline_1") + expand_name("baseline_2"))
