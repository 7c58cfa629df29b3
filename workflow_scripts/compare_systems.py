"""Test all systems' translations of one set against the baseline's, and measure its overlap with training."""

from functools import partial

from lowmt.evaluation.significance import compare_systems
from lowmt.workflow.cache import run_cached_file
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.evaluation import CompareSystemsJob

with run_job(snakemake, CompareSystemsJob) as job:
    write_comparison = partial(
        compare_systems,
        job.translation_paths,
        job.baseline,
        job.references,
        job.direction,
        tokenizer=job.tokenizer,
        extra_metrics=job.extra_metrics,
        replica_groups=job.replica_groups,
        trained_systems=job.trained_systems,
        training_corpora=job.training_corpora,
    )
    run_cached_file(job, write_comparison)
