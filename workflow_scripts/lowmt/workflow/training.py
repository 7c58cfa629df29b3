"""Run a training job as two cached steps. Each imports torch only if its result is not cached."""

from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from lowmt.environments.device import Device
from lowmt.logs import get_log_path
from lowmt.storage.file_names import MODEL_FILES
from lowmt.training.specification import TrainingSpecification
from lowmt.workflow.cache import build_cache_entry
from lowmt.workflow.jobs.models import TrainJob
from lowmt.workflow.retraining import build_checkpoint_entry, log_retraining_cause
from lowmt.workflow.tensorboard_events import link_events, open_event_writer

WORKER_REQUEST, WORKER_REQUEST_FILE = TypeAdapter(tuple[TrainingSpecification, Device]), "job.json"


def run_training_job(job: TrainJob, device: Device) -> Path:
    """Train and average the model of `job`, and return the cache directory that holds its files."""
    job = job.resolve_parent()
    specification, checkpoint_entry = job.build_specification(), build_checkpoint_entry(job)
    log_retraining_cause(checkpoint_entry)
    link_events(checkpoint_entry.directory, job.name)
    checkpoint_directory = checkpoint_entry.get_or_compute(partial(_train_checkpoints, specification, device))

    def average_checkpoints(output_directory: Path) -> None:
        from lowmt.training.final_model import write_final_model

        write_final_model(specification, checkpoint_directory, job.averaging.average, job.marks, output_directory)

    model_entry = build_cache_entry(job, job.cache_key | {"operation": "average"}, job.outputs[0], MODEL_FILES)
    return model_entry.get_or_compute(average_checkpoints)


def _train_checkpoints(specification: TrainingSpecification, device: Device, directory: Path) -> None:
    from lowmt.training.checkpoints import CheckpointDirectory
    from lowmt.training.distributed import launch_workers
    from lowmt.training.loop import train_model

    checkpoints = CheckpointDirectory(directory)
    if not checkpoints.is_finished:
        if device.count == 1:
            train_model(specification, device, directory, open_event_writer)
        else:
            (directory / WORKER_REQUEST_FILE).write_bytes(WORKER_REQUEST.dump_json((specification, device)))
            launch_workers("lowmt.workflow.training_worker", [str(directory), get_log_path()], device.count)
    checkpoints.mark_finished()
