import re
from pathlib import Path

import pytest

from lowmt.planning.dry_run_summary import format_dry_run_summary
from lowmt.planning.planner import make_plan
from lowmt.planning.resources import estimate_resources
from lowmt.workflow.profile import Profile
from lowmt.workflow.snakemake_adapter import PendingJob
from papers import write_project
from project import build_plan


def summarize_jobs(jobs, plan):
    """Return the summary's cells by stage."""
    summary = format_dry_run_summary([PendingJob(job.outputs, threads=4) for job in jobs], plan)
    rows = (re.split(r" {2,}", line) for line in summary.rpartition("-\n")[2].splitlines())
    return {stage: cells for stage, *cells in rows}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_format_dry_run_summary_sums_only_the_pending_jobs(device):
    write_project("recipe: indic\nmodels: {augmented: {updates: 10000000}}", device)
    plan, _ = make_plan([Path("my.yaml").absolute()], {"hardware": {"gflops": 100}})
    jobs = [*{id(job): job for job in plan.index_jobs_by_output().values()}.values()]
    training = plan.train["augmented/shared"]
    whole, remainder = summarize_jobs(jobs, plan), summarize_jobs([job for job in jobs if job is not training], plan)
    assert [*whole] == ["data", "training", "translation", "other", "total"]
    assert (whole["total"][0], remainder["total"][0]) == (str(len(jobs)), str(len(jobs) - 1))
    expected_hours = estimate_resources(training, plan).seconds / 3600 * (4 if device == "cpu" else 1)
    assert float(whole["training"][1].replace(",", "")) == pytest.approx(expected_hours, rel=0.01)
    assert float(remainder["training"][1]) < 1


@pytest.mark.parametrize(
    ("resources", "hardware", "expected"),
    [
        ({"gpu": 1}, {}, "a T4, since"),
        ({"gres": "gpu:a100_3g.20gb:1"}, {}, "the A100 (3 of 7 MIG slices) that"),
        ({"gpu_model": "h100"}, {}, "the H100 that"),
        ({"gpu_model": "h100"}, {"gflops": 5000}, "a GPU of 5,000 GFLOP/s"),
    ],
)
def test_format_dry_run_summary_names_the_assumed_gpu(resources, hardware, expected):
    plan = build_plan(hardware=hardware, profile=Profile(is_local=False, rule_resources={"train": resources}))
    assert f"GPU hours assume {expected}" in format_dry_run_summary([PendingJob([], threads=1)], plan)
