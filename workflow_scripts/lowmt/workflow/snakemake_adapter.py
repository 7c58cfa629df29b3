"""The only module that touches Snakemake's internals. pyproject.toml bounds the versions that it is tested with."""

import argparse
import asyncio
import inspect
import logging
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from lowmt.errors import LowmtError
from lowmt.places import ROOT
from lowmt.workflow.profile import GPU_RESOURCES, Profile, Resources

# With any of these options, Snakemake runs no job.
INSPECTION_OPTIONS = r"--(dag|d3dag|rulegraph|filegraph|lint|list.*|summary|detailed-summary|unlock)|-[lSD]"
INSTALL_OPTION = "--conda-create-envs-only"
# Snakemake logs these for every job, which would bury the jobs' own progress.
SUPPRESSED_MESSAGES = r"Activating conda environment|Select jobs to execute|Execute \d+ jobs|Finished jobid"
# When a job has logged its error and exited with status 1, these only wrap that error in Snakemake's own exceptions.
SCRIPT_FAILURE_MESSAGE = rf'RuleException:\nCalledProcessError in file "{re.escape(str(ROOT))}/rules/(?s:.*)status 1\.'
RUN_FAILURE_MESSAGES = r"Exiting because a job execution failed|WorkflowError:\nAt least one job did not complete"
TARGET_SETTINGS = ("targets", "forcerun", "until", "omit_from")
# The resources that are read for every rule. Any other may be an expression that needs a real job.
VALIDATED_RESOURCES = {*GPU_RESOURCES, "nodes", "tasks", "tasks_per_gpu", "slurm_extra"}


class PendingJob(NamedTuple):
    """A job that Snakemake would run."""

    outputs: list[Path]
    threads: int


class SnakemakeAdapter:
    def __init__(self, workflow: Any) -> None:
        """Wrap the `workflow` object of a Snakefile."""
        self._workflow = workflow
        self.is_main_process: bool = workflow.is_main_process  # false within a cluster job
        self.is_module = not workflow.modifier.is_main_snakefile()
        # A module has no error handler, so it keeps Snakemake's report that the run failed.
        suppressed = "|".join(
            [SUPPRESSED_MESSAGES, SCRIPT_FAILURE_MESSAGE, *[RUN_FAILURE_MESSAGES] * (not self.is_module)]
        )
        logging.getLogger("snakemake.logging").addFilter(lambda record: not re.match(suppressed, str(record.msg)))
        arguments, parser = _find_command_line()
        self._executor: str | None = arguments and arguments.executor
        self.profile = self._read_profile()
        self.core_limit: int | None = workflow.resource_settings.cores
        if arguments and (arguments.dryrun or arguments.touch) and not _has_cores_option(parser):
            # Snakemake has substituted one core. Restore the limit of the real run, so that both plan alike.
            self.core_limit = (arguments.jobs or os.process_cpu_count()) if self.profile.is_local else None
            workflow.global_resources["_cores"] = self.core_limit
        if is_dry_run := workflow.output_settings.dryrun:  # querying conda would take a third of a dry run's time
            workflow.deployment_settings.deployment_method = frozenset()
        options = (argument.partition("=")[0] for argument in sys.argv[1:])
        self.is_inspecting = is_dry_run or any(re.fullmatch(INSPECTION_OPTIONS, option) for option in options)
        self.runs_jobs = not self.is_inspecting and INSTALL_OPTION not in sys.argv

    def get_config_layers(self, merged_config: Mapping[str, Any]) -> tuple[Sequence[Path], Mapping[str, Any]]:
        """Return the config files and the `--config` overrides. A module has only its `merged_config`."""
        settings = self._workflow.config_settings
        return ([], merged_config) if self.is_module else (settings.configfiles, settings.config)

    def validate_profile(self) -> None:
        """Raise `LowmtError` for resources that would otherwise fail only when a job is submitted."""
        self.profile.validate_resources()
        if self._executor == "slurm":
            _validate_slurm_resources("default-resources", self.profile.default_resources)
            for rule, resources in self.profile.rule_resources.items():
                _validate_slurm_resources(f"set-resources.{rule}", resources)

    def limit_gpus(self, gpu_count: int) -> None:
        """Let the concurrent jobs hold at most `gpu_count` GPUs, unless the user passed `--resources gpu=N`."""
        self._workflow.global_resources.setdefault("gpu", gpu_count)

    def configure_scheduler(self, training_continuations: int) -> None:
        # With a rate limit, each finished job leaves a timer that wakes the scheduler every second until the run ends.
        self._workflow.scheduler.job_rate_limiter = None
        # Set in the rule itself, these retries would also apply within each submitted job.
        if retries := self._workflow.execution_settings.retries:
            self._workflow.get_rule(self.profile.training_rule).restart_times = retries + training_continuations

    def register_target_expansion(self, expand_target: Callable[[str], Iterable[str]]) -> None:
        """Apply `expand_target` to each target. Snakemake sets them only after it has read the Snakefile."""
        workflow, prepare_dag = self._workflow, self._workflow._prepare_dag

        def expand_and_prepare_dag(*arguments: Any, **options: Any) -> None:
            for name in TARGET_SETTINGS:
                targets = getattr(workflow.dag_settings, name)
                setattr(workflow.dag_settings, name, {path for target in targets for path in expand_target(target)})
            prepare_dag(*arguments, **options)

        workflow._prepare_dag = expand_and_prepare_dag

    def register_dry_run_handler(self, handle_jobs: Callable[[list[PendingJob]], None]) -> None:
        """Call `handle_jobs` after the output of a dry run that has any job. Snakemake has no such handler."""
        workflow, execute = self._workflow, self._workflow.execute

        def execute_and_handle_jobs(*arguments: Any, **options: Any) -> Any:
            result = execute(*arguments, **options)
            if workflow.dryrun and (jobs := [*workflow.dag.needrun_jobs(exclude_finished=False)]):
                handle_jobs([PendingJob([*map(Path, job.output)], job.threads) for job in jobs])
            return result

        workflow.execute = execute_and_handle_jobs

    def _read_profile(self) -> Profile:
        settings, get_rule_name = self._workflow.resource_settings, self._workflow.modifier.modify_rulename
        rule_definitions = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "rules").glob("*.smk"))
        rule_names = set(map(get_rule_name, re.findall(r"^rule (\w+):", rule_definitions, re.MULTILINE)))
        training_rule = get_rule_name("train")
        # Through Snakemake's Python API, the executor is unknown here, but a remote one requires a job limit.
        is_local = _is_local_executor(self._executor) if self._executor else settings.nodes is None
        return Profile(
            is_local=self.is_main_process and is_local,
            default_resources=_evaluate_resources(settings._parsed_default_resources),
            rule_resources={
                rule: _evaluate_resources(resources, None if rule == training_rule else VALIDATED_RESOURCES)
                for rule, resources in settings._parsed_overwrite_resources.items()
                if rule in rule_names
            },
            training_rule=training_rule,
        )


def _find_command_line() -> tuple[Any, Any]:
    """Return Snakemake's parsed arguments and its parser, or None twice if its Python API started the workflow.

    They are in its call stack alone: the workflow learns its executor only after the Snakefile has been read.
    """
    frame = inspect.currentframe()
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != ("snakemake.cli", "args_to_api"):
        frame = frame.f_back
    return (frame.f_locals["args"], frame.f_locals["parser"]) if frame else (None, None)


def _has_cores_option(parser: Any) -> bool:
    """Return whether a profile or the command line sets `--cores`."""
    sources = parser.get_source_to_settings_dict()
    if any(
        action and action.dest == "cores"
        for name in sources
        if name != "defaults"
        for action, _ in sources[name].values()
    ):
        return True
    _, command_line = sources["command_line"][""]
    return argparse.ArgumentParser.parse_known_args(parser, command_line)[0].cores is not None


def _is_local_executor(name: str) -> bool:
    from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

    return ExecutorPluginRegistry().get_plugin(name).common_settings.local_exec


def _validate_slurm_resources(section: str, resources: Resources) -> None:
    """Run the checks that Slurm's plug-in makes when it submits a job."""
    from snakemake.iocontainers import ResourceList
    from snakemake_executor_plugin_slurm.utils import set_gres_string
    from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
    from snakemake_interface_common.exceptions import WorkflowError

    for name in ("gpu_model", "gres"):
        try:
            set_gres_string(SimpleNamespace(resources=ResourceList(fromdict={name: resources.get(name)})))
        except WorkflowError, TypeError:
            raise LowmtError(
                f"{section}.{name}: Snakemake's Slurm plug-in rejects `{resources[name]}`. It accepts one GPU type, as "
                "a string of letters, digits, `_` and `.`. Select another type with `constraint` or `slurm_partition`."
            ) from None
    try:
        validate_slurm_extra(SimpleNamespace(resources=ResourceList(fromdict=dict(resources))))
    except WorkflowError as error:
        raise LowmtError(f"{section}.slurm_extra: {error}") from None


def _evaluate_resources(resources: Any, names: Collection[str] | None = None) -> Resources:
    """Return a profile's resources as values: those in `names`, or by default all except total memory and disk.

    Snakemake stores each one as a function of a job.
    """
    arguments = {"input": [], "attempt": 1, "threads": 1, "rulename": "train", "async_run": asyncio.run}
    return {
        name: resource.evaluate(SimpleNamespace(job=""), **arguments).value
        for name, resource in resources.items()
        if name not in {"mem_mb", "disk_mb"} and (names is None or name in names)
    }
