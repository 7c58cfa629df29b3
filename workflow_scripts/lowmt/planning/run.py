"""One invocation of the workflow: the object that the Snakefile creates, and calls from its handlers."""

import gc
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from lowmt.config.loading import CONFIG_DIRECTORY
from lowmt.environments.device import OPENMP_VARIABLES
from lowmt.errors import LowmtError
from lowmt.logs import collect_errors_since
from lowmt.planning.dry_run_summary import format_dry_run_summary
from lowmt.planning.plan import Plan
from lowmt.planning.planner import make_plan
from lowmt.planning.resources import estimate_resources
from lowmt.planning.run_summary import format_run_summary
from lowmt.planning.targets import expand_target
from lowmt.storage.atomic import write_text_atomically
from lowmt.storage.disk_space import format_disk_full_message, is_disk_full
from lowmt.workflow.gpu_allocation import export_gpu_pool
from lowmt.workflow.jobs.models import TrainJob
from lowmt.workflow.layout import WORK
from lowmt.workflow.resource_policy import ResourcePolicy
from lowmt.workflow.rules import METADATA_STAMP
from lowmt.workflow.run_lock import acquire_run_lock, watch_run_lock
from lowmt.workflow.snakemake_adapter import PendingJob, SnakemakeAdapter

SAVED_PLAN = WORK / "plan.json"


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """Exit with the message of an error that the user can fix. Snakemake would print its traceback."""
    try:
        yield
    except LowmtError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if is_disk_full(error):
            sys.exit(f"Error: {format_disk_full_message()}")
        raise


class WorkflowRun:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        """Plan the run, given the Snakefile's `workflow` and `config`."""
        self.snakemake, self.start_time = SnakemakeAdapter(workflow), time.time()
        os.environ.update(OPENMP_VARIABLES | os.environ)  # for the jobs
        gc.freeze()  # or each collection, while the planner samples files, would traverse all of Snakemake's objects
        with exit_on_user_error():
            if self.snakemake.is_main_process:
                self._make_plan(config)
            else:  # a cluster job: the config may have changed since it was submitted
                watch_run_lock()
                self.plan = Plan.model_validate_json(SAVED_PLAN.read_bytes())
            estimate = partial(estimate_resources, plan=self.plan)
            self.policy = ResourcePolicy(self.plan.device, estimate, self.snakemake.profile)
            if self.snakemake.is_main_process:
                self._configure_resources()
                self.snakemake.register_target_expansion(self._expand_target)
                self.snakemake.register_dry_run_handler(self._handle_dry_run)

    def get_training_threads(self, wildcards: Any) -> int:
        return self._count_training_threads(self.plan.train[wildcards.job])

    @exit_on_user_error()
    def handle_start(self) -> None:
        continuations = max(map(self.policy.count_continuations, self.plan.train.values()), default=0)
        self.snakemake.configure_scheduler(continuations)
        self._save_plan()

    @exit_on_user_error()
    def handle_success(self) -> None:
        if summary := format_run_summary(self.plan, self.start_time):
            printable = summary.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)
            print(f"\n{printable}\n", flush=True)

    def handle_error(self) -> None:
        if errors := collect_errors_since(self.start_time):
            print(f"\n{errors}\n", file=sys.stderr)

    @exit_on_user_error()
    def _handle_dry_run(self, pending_jobs: list[PendingJob]) -> None:
        print(f"\n{format_dry_run_summary(pending_jobs, self.plan)}", flush=True)

    @cached_property
    def _outputs(self) -> set[Path]:
        return set(self.plan.index_jobs_by_output())

    @exit_on_user_error()
    def _expand_target(self, target: str) -> list[str]:
        return expand_target(target, self._outputs, self.plan.replica_groups, allow_unknown=self.snakemake.is_module)

    def _make_plan(self, config: Mapping[str, Any]) -> None:
        snakemake = self.snakemake
        snakemake.validate_profile()
        files, overrides = snakemake.get_config_layers(config)
        if snakemake.runs_jobs:
            acquire_run_lock()
        if not METADATA_STAMP.exists():
            write_text_atomically(METADATA_STAMP, "")
        if not files and "data" not in overrides:
            files = [CONFIG_DIRECTORY / "config.yaml"]
        self.plan, self.state = make_plan(
            files,
            overrides,
            cores=snakemake.core_limit,
            profile=snakemake.profile,
            may_fetch=not snakemake.is_inspecting,
        )
        for notice in self.plan.notices:
            print(f"Warning: {notice}", file=sys.stderr)
        # Snakemake calls `handle_start` neither for a module, nor when a new plan leaves nothing to do.
        if snakemake.runs_jobs and (snakemake.is_module or overrides.get("replan")):
            self._save_plan()

    def _configure_resources(self) -> None:
        profile = self.snakemake.profile
        export_gpu_pool(self.plan.gpu_ids)
        if not profile.is_local:
            for job in self.plan.train.values():
                self.policy.validate_training_memory(job, self._count_training_threads(job))
        elif self.plan.device == "cuda" or profile.training_gpu_count:
            self.snakemake.limit_gpus(len(self.plan.gpu_ids) or profile.training_gpu_count or 1)

    def _count_training_threads(self, job: TrainJob) -> int:
        process_count = self.policy.count_processes(job) if self.plan.device == "cuda" else 1
        return self.plan.cores * process_count // self.plan.training_concurrency[job.name]

    def _save_plan(self) -> None:
        self.state.save()
        write_text_atomically(SAVED_PLAN, self.plan.model_dump_json())
