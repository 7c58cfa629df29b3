"""Read an outside system's translation of a set."""

from functools import partial

from lowmt.data.translation_files import write_translation
from lowmt.workflow.cache import run_cached_file
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.evaluation import ReadTranslationJob

with run_job(snakemake, ReadTranslationJob) as job:
    run_cached_file(job, partial(write_translation, job.sources, job.trailing_blank_count))
