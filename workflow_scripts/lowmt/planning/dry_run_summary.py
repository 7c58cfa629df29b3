"""The summary that ends a dry run: the jobs that would run, and their time and disk space."""

from collections import defaultdict
from collections.abc import Sequence, Set
from pathlib import Path
from typing import NamedTuple

from humanfriendly import format_size
from tabulate import tabulate

from lowmt.data.downloads import get_download_path
from lowmt.planning.disk_usage import estimate_disk_bytes
from lowmt.planning.plan import Plan
from lowmt.planning.resources import estimate_resources
from lowmt.planning.sources import ASSUMED_DOWNLOAD_SIZE
from lowmt.workflow.jobs.base import Job
from lowmt.workflow.jobs.models import TrainJob
from lowmt.workflow.layout import RESOURCES, WORK
from lowmt.workflow.retraining import build_checkpoint_entry
from lowmt.workflow.snakemake_adapter import PendingJob

OPERATIONS_BY_STAGE = {
    "data": {"fetch", "read", "hold_out", "fit", "score", "filter", "synthesise", "learn_vocabulary", "encode"},
    "training": {"import_pretrained", "import_fairseq", "train"},
    "translation": {"convert_to_onnx", "build_datastore", "tune_knn", "tune_length", "extract", "translate", "merge"},
}
OTHER_STAGE = "other"


class ResourceUsage(NamedTuple):
    job_count: int = 1
    gpu_seconds: float = 0
    core_seconds: float = 0  # of the jobs without a GPU
    disk_bytes: float = 0


def format_dry_run_summary(pending_jobs: Sequence[PendingJob], plan: Plan) -> str:
    jobs_by_output = plan.index_jobs_by_output()
    pending_outputs = {path for pending in pending_jobs for path in pending.outputs}
    usages = defaultdict[str, list[ResourceUsage]](list)
    for pending in pending_jobs:
        job = next((jobs_by_output[path] for path in pending.outputs if path in jobs_by_output), None)
        is_computed = job and not _is_training_cached(job, pending_outputs)
        usage = _estimate_usage(job, pending.threads, plan) if job and is_computed else ResourceUsage()
        usages[_get_stage(job)].append(usage)
    totals = {stage: _sum_usages(usages[stage]) for stage in [*OPERATIONS_BY_STAGE, OTHER_STAGE] if stage in usages}
    notes = ["These are rough estimates, without the shared cache of environments and downloads."]
    if plan.gpu_description:
        notes.append(f"GPU hours assume {plan.gpu_description}.")
    if (WORK / TrainJob.operation).exists():
        notes.append("A job whose inputs turn out unchanged is a cache hit, and costs nothing.")
    if labels := _list_unfetched_labels(plan):
        notes.append(f"Until `lowmt fetch`, each of these sources counts as {ASSUMED_DOWNLOAD_SIZE.row_count:,} rows:")
        notes += [f"  {label}" for label in labels]
    table = _format_table(totals | {"total": _sum_usages([*totals.values()])}, has_gpu=plan.device == "cuda")
    return "\n".join([*notes, "", table])


def _list_unfetched_labels(plan: Plan) -> list[str]:
    unfetched_paths = {RESOURCES / name for name in plan.fetch if not get_download_path(name).exists()}
    files = (file for job in plan.read.values() for source in job.sources for file in source.files)
    return [*dict.fromkeys(file.label for file in files if file.path in unfetched_paths)]


def _get_stage(job: Job | None) -> str:
    stages = (stage for stage, operations in OPERATIONS_BY_STAGE.items() if job and job.operation in operations)
    return next(stages, OTHER_STAGE)


def _is_training_cached(job: Job, pending_outputs: Set[Path]) -> bool:
    """Return whether `job` would only average stored checkpoints. That is known once its inputs are final."""
    if not isinstance(job, TrainJob) or not pending_outputs.isdisjoint(job.inputs):
        return False
    return all(path.exists() for path in job.inputs) and build_checkpoint_entry(job.resolve_parent()).is_done


def _estimate_usage(job: Job, threads: int, plan: Plan) -> ResourceUsage:
    estimate, disk_bytes = estimate_resources(job, plan), estimate_disk_bytes(job, plan)
    if estimate.uses_gpu:  # the estimate is for one GPU, and several divide that work
        return ResourceUsage(gpu_seconds=estimate.seconds, disk_bytes=disk_bytes)
    return ResourceUsage(core_seconds=estimate.seconds * threads, disk_bytes=disk_bytes)


def _sum_usages(usages: Sequence[ResourceUsage]) -> ResourceUsage:
    return ResourceUsage(*map(sum, zip(*usages, strict=True)))


def _format_table(usages: dict[str, ResourceUsage], *, has_gpu: bool) -> str:
    columns = {
        "stage": list(usages),
        "jobs": [f"{usage.job_count:,}" for usage in usages.values()],
        "GPU hours": [_format_hours(usage.gpu_seconds) for usage in usages.values()],
        "CPU core hours": [_format_hours(usage.core_seconds) for usage in usages.values()],
        "disk": [
            format_size(float(f"{usage.disk_bytes:.2g}")) if usage.disk_bytes else "0" for usage in usages.values()
        ],
    }
    if not has_gpu:
        del columns["GPU hours"]
    return tabulate(columns, "keys", colalign=["left", *["right"] * (len(columns) - 1)], disable_numparse=True)


def _format_hours(seconds: float) -> str:
    hours = seconds / 3600
    if 0 < hours < 0.01:
        return "<0.01"
    return f"{hours:,.0f}" if hours >= 10 else f"{hours:.2g}"
