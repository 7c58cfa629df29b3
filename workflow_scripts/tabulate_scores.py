"""Write all scores to scores.tsv and scores.json, and as LaTeX and Markdown tables."""

from lowmt.evaluation.scores import load_score_table, write_score_table
from lowmt.report.paper_tables import write_paper_tables
from lowmt.workflow.job_process import run_job
from lowmt.workflow.jobs.evaluation import TabulateScoresJob

with run_job(snakemake, TabulateScoresJob) as job:
    tsv_path, json_path, latex_path, markdown_path = job.outputs
    write_score_table(job.results, tsv_path, json_path, job.replica_groups)
    write_paper_tables(load_score_table(json_path), latex_path, markdown_path)
