"""Learn which of a system's words the dev references replace."""

from lowmt.engines.corrections.learning import write_corrections
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.translation import LearnCorrectionsJob

with run_job(snakemake, LearnCorrectionsJob) as job:
    write_corrections(
        job.dev, job.direction, job.translation_path, job.excluded_words, job.outputs[0], keeps_names=job.keeps_names
    )
