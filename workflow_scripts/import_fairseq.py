"""Convert a user's fairseq checkpoint to a lowmt model."""

from pathlib import Path

from lowmt.training.history import write_history
from lowmt.workflow.cache import run_cached
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.models import ImportFairseqJob

with run_job(snakemake, ImportFairseqJob) as job:

    def write_model(output_directory: Path) -> None:
        from lowmt.models.transformer.importing import import_checkpoint

        import_checkpoint(job.specification, job.marks, output_directory)
        write_history([], output_directory)

    run_cached(job, write_model)
