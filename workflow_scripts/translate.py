"""Translate one shard of a file."""

from functools import partial

from lowmt.engines.shards import translate_shard
from lowmt.workflow.cache import run_cached_file
from lowmt.workflow.job_process import resolve_job_device, run_job
from lowmt.workflow.jobs.translation import TranslateJob

with run_job(snakemake, TranslateJob) as job:
    shard, device = int(snakemake.wildcards.shard), resolve_job_device(snakemake)
    write_shard = partial(
        translate_shard,
        job.system,
        job.direction,
        job.source_path,
        shard,
        job.shard_count,
        device,
        candidates=job.candidates,
    )
    run_cached_file(job, write_shard, shard)
