"""Select a system's length settings on dev."""

from functools import partial

from lowmt.evaluation.length_tuning import tune_length
from lowmt.evaluation.references import read_references
from lowmt.workflow.cache import run_cached
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.translation import TuneLengthJob

with run_job(snakemake, TuneLengthJob) as job:
    references = read_references(job.dev, job.direction)
    run_cached(job, partial(tune_length, job.candidates, job.shard_paths, references, job.tokenizer))
