"""Export the final system of one direction."""

from lowmt.export.writing import write_export
from lowmt.report.model_card import write_model_card
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.reports import ExportJob
from lowmt.workflow.layout import SCORES_JSON

with run_job(snakemake, ExportJob) as job:
    name, output_directory = job.selection.select_system(), job.outputs[0].parent
    candidate = job.candidates[name]
    manifest = write_export(
        name, candidate.system, job.name, output_directory, candidate.corrections_path, job.memories, job.glossaries
    )
    write_model_card(manifest, job.candidates, SCORES_JSON, output_directory)
