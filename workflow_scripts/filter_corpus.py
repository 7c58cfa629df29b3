"""Filter a corpus."""

from pathlib import Path

from lowmt.filters.misalignment.comparison import check_side_orders
from lowmt.filters.pipeline import filter_corpus
from lowmt.workflow.cache import run_cached
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.data import FilterCorpusJob

with run_job(snakemake, FilterCorpusJob) as job:

    def check_and_filter(output_directory: Path) -> None:
        check_side_orders(job.compared_corpora, job.unchecked_origins)
        filter_corpus(job.parents, job.rules, job.thresholds, job.protected_sets, output_directory, job.memories)

    run_cached(job, check_and_filter)
