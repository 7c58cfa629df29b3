"""Convert a pretrained model to a lowmt model with a vocabulary for the run's languages."""

from pathlib import Path

from lowmt.training.history import write_history
from lowmt.workflow.cache import run_cached
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.models import ImportPretrainedJob

with run_job(snakemake, ImportPretrainedJob) as job:

    def write_model(output_directory: Path) -> None:
        from lowmt.models.pretrained.importing import import_pretrained_model

        import_pretrained_model(job.specification, job.marks, output_directory)
        write_history([], output_directory)

    run_cached(job, write_model)
