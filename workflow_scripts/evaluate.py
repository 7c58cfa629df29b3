"""Score one translation."""

from functools import partial

from lowmt.evaluation.metrics import evaluate_translation
from lowmt.workflow.cache import run_cached_file
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.evaluation import EvaluateJob

with run_job(snakemake, EvaluateJob) as job:
    selected_system = job.selection.select_system() if job.selection else None
    write_scores = partial(
        evaluate_translation,
        job.translation_path,
        job.references,
        system=job.system,
        direction=job.direction,
        tokenizer=job.tokenizer,
        extra_metrics=job.extra_metrics,
        selected_system=selected_system,
        warnings=job.marks.get(selected_system or job.system, []),
        training_corpora=job.training_corpora,
    )
    run_cached_file(job, write_scores)
