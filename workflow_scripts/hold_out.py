"""Hold a dev set out of the training text."""

from functools import partial

from lowmt.filters.dev_split import hold_out_dev_set
from lowmt.workflow.cache import run_cached
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.data import HoldOutJob

with run_job(snakemake, HoldOutJob) as job:
    run_cached(
        job,
        partial(hold_out_dev_set, job.train, job.test_sets, job.pivot_language, job.fraction, memories=job.memories),
    )
