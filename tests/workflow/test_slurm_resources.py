import re
from functools import partial
from inspect import signature
from pathlib import Path
from types import SimpleNamespace

import pytest

from commands import run_lowmt
from lowmt.planning.corpus_size import CorpusSize
from lowmt.planning.resources import estimate_resources
from lowmt.workflow.profile import Profile
from lowmt.workflow.resource_policy import ResourcePolicy
from papers import write_profile, write_project
from project import build_plan

GPU = {"device": "cuda"}
DEFAULT_RESOURCES, TRAINING_RESOURCES = (
    {"slurm_partition": "cpu"},
    {"gpu": 4, "slurm_partition": "gpu", "gpu_model": "a100", "runtime": 60},
)
SYSTEMS = "systems: {knn: {model: baseline, knn: {corpus: clean}}}"


def build_policy(plan, training=TRAINING_RESOURCES, defaults=DEFAULT_RESOURCES):
    return ResourcePolicy(
        plan.device, partial(estimate_resources, plan=plan), Profile(False, defaults, {"train": training})
    )


def get_request(plan, jobs, name, attempt=1, training=TRAINING_RESOURCES, defaults=DEFAULT_RESOURCES):
    """Evaluate a job's resource functions as Snakemake does, for 4 threads."""
    arguments = {"attempt": attempt, "threads": 4}
    return {
        key: function(
            SimpleNamespace(job=name), **{arg: arguments[arg] for arg in [*signature(function).parameters][1:]}
        )
        for key, function in build_policy(plan, training, defaults).get_resources(jobs).items()
    }


def scale_corpora(plan, factor):
    return plan.model_copy(
        update={"corpus_sizes": {path: size.scale(factor) for path, size in plan.corpus_sizes.items()}}
    )


def test_only_gpu_jobs_inherit_training_placement():
    plan, keys = build_plan(SYSTEMS, hardware=GPU), ("device", "gpu", "gpu_model", "slurm_partition")
    requests = [get_request(plan, plan.translate, f"{system}/en-xx/dev") for system in ("knn", "baseline")]
    assert [[request[key] for key in keys] for request in requests] == [
        ["cuda", 1, "a100", "gpu"],
        ["cpu", None, None, "cpu"],
    ]


@pytest.mark.slow
def test_shipped_profile_sets_placement_and_time_limit():
    write_project("recipe: indic\nmodels: {baseline: {updates: 10000000}}", device="cuda")
    write_profile(gpus=4)
    jobs = re.findall(
        r"rule (\w+):\n(?:    .*\n)*?    resources: (.*)", run_lowmt(Path(), "--profile", "cluster", "-n")
    )
    requests = [(rule, dict(re.findall(r"(\w+)=([^,]*)", resources))) for rule, resources in jobs]
    placements = {(rule, *map(request.get, ("slurm_partition", "gpu_model", "gpu"))) for rule, request in requests}
    assert {placement for placement in placements if placement[0] in {"train", "build_datastore", "encode"}} == {
        ("train", "gpu", "toy", "4"),
        ("build_datastore", "gpu", "toy", "1"),
        ("encode", "cpu", None, None),
    }
    minutes = sorted(int(request["runtime"]) for rule, request in requests if rule == "train")
    assert minutes[0] < minutes[-1] == 240


def test_large_translation_uses_gpu_if_available():
    for hardware, device, environment in [(GPU, "cuda", "nmt-cuda"), ({"device": "cpu", "gflops": 100}, "cpu", "text")]:
        plan, name = build_plan(hardware=hardware), "baseline/en-xx/dev"
        plan.corpus_sizes[plan.translate[name].source_path] = CorpusSize(10**6, 10**8)
        assert get_request(plan, plan.translate, name)["device"] == device
        get_environment = build_policy(plan, {}).get_environment(plan.translate)
        assert get_environment(SimpleNamespace(job=name)) == f"../envs/{environment}.yaml"


@pytest.mark.parametrize("operation", ["read", "filter", "encode", "build_datastore"])
def test_resources_grow_with_corpus_size(operation):
    small = build_plan(SYSTEMS)
    jobs = getattr(small, operation)
    name = next(name for name in jobs if "dev" not in name)
    less, more = (get_request(plan, jobs, name) for plan in (small, scale_corpora(small, 20_000)))
    assert (more["mem_mb"] > less["mem_mb"] + 1000, more["runtime"] > less["runtime"]) == (True, True)


def test_resources_grow_with_model_size_and_double_on_retry():
    small, large = (build_plan(size=size, models={"baseline": {"updates": 2000}}) for size in ("tiny", "paper"))
    for key in ("mem_mb", "runtime"):
        first, second = (get_request(small, small.train, "baseline/shared", attempt, {})[key] for attempt in (1, 2))
        assert (
            get_request(large, large.train, "baseline/shared", 1, {})[key] > first == pytest.approx(second / 2, abs=1)
        )


def test_training_beyond_time_limit_gets_continuations():
    short, long = (build_plan(hardware=GPU, models={"baseline": {"updates": updates}}) for updates in (100, 10**8))
    assert build_policy(short).count_continuations(short.train["baseline/shared"]) == 0
    continuations = build_policy(long).count_continuations(long.train["baseline/shared"])
    assert continuations > 50
    first, last_planned, beyond = (
        get_request(long, long.train, "baseline/shared", continuations + n) for n in (-50, 1, 2)
    )
    assert first == last_planned
    assert beyond["mem_mb"] == pytest.approx(2 * first["mem_mb"], abs=1)


def test_gpu_job_runtime_is_capped_by_training_runtime():
    plan = scale_corpora(build_plan(SYSTEMS, hardware=GPU), 10**6)
    assert (
        get_request(plan, plan.build_datastore, next(iter(plan.build_datastore)), attempt=3)["runtime"]
        == TRAINING_RESOURCES["runtime"]
    )


def test_should_run_locally_only_for_short_jobs():
    plan = build_plan()
    assert build_policy(plan).should_run_locally(plan.filter)
    assert not build_policy(scale_corpora(plan, 20_000)).should_run_locally(plan.filter)


@pytest.mark.parametrize(
    ("gres", "process_count", "single_gpu_gres"),
    [("gpu:4", 4, "gpu:1"), ("gpu:a100:2", 2, "gpu:a100:1"), ("gpu:2080ti", 1, "gpu:2080ti:1"), ("gpu", 1, "gpu:1")],
)
def test_gres_sets_training_processes_and_one_gpu_for_other_jobs(gres, process_count, single_gpu_gres):
    plan, training = build_plan(SYSTEMS, hardware=GPU), {"gres": gres}
    assert get_request(plan, plan.train, "baseline/shared", training=training)["processes"] == process_count
    knn, baseline = (
        get_request(plan, plan.translate, f"{name}/en-xx/dev", 1, training) for name in ("knn", "baseline")
    )
    assert (knn["gres"], knn["gpu"], knn["processes"], baseline["gres"]) == (single_gpu_gres, None, 1, None)


def test_gres_of_another_resource_requests_no_gpu():
    assert Profile(rule_resources={"train": {"gres": "gpumem:10"}}).training_gpu_count == 0


def test_default_mem_mb_per_cpu_is_raised_to_the_estimate_on_each_attempt():
    plan = build_plan(hardware=GPU)

    def request_memory(attempt, **defaults):
        request = get_request(plan, plan.train, "baseline/shared", attempt, {"gpu": 2}, defaults)
        return request["mem_mb"], request["mem_mb_per_cpu"]

    for attempt, cpu_settings, cpu_count in [
        (1, {}, 4),
        (2, {}, 4),
        (1, {"cpus_per_task": 2}, 2),
        (1, {"cpus_per_gpu": 3}, 6),
    ]:
        total_mb, per_cpu_mb = request_memory(attempt, mem_mb_per_cpu=100, **cpu_settings)
        assert total_mb <= per_cpu_mb * cpu_count < total_mb + cpu_count
    assert request_memory(1, mem_mb_per_cpu=50_000)[1] == 50_000
    assert request_memory(1)[1] is None


def test_default_nodes_and_tasks_do_not_multiply_jobs():
    plan = build_plan()
    request = get_request(plan, plan.train, "baseline/shared", defaults={"nodes": 2, "tasks": 2})
    assert (request["nodes"], request["tasks"]) == (1, None)
