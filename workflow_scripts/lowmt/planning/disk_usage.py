"""Estimate the disk space that each job's result takes in the run directory."""

import math

from lowmt.config.settings import KEPT_CHECKPOINTS
from lowmt.config.systems import SystemConfig
from lowmt.planning.corpus_size import CorpusSize
from lowmt.planning.costs import ModelDimensions, estimate_token_count
from lowmt.planning.plan import Plan
from lowmt.planning.resources import sum_input_sizes
from lowmt.workflow.jobs.base import Job
from lowmt.workflow.jobs.data import FilterCorpusJob, FitScorerJob, ReadCorpusJob
from lowmt.workflow.jobs.knn import BuildDatastoreJob
from lowmt.workflow.jobs.models import ConvertToOnnxJob, EncodeJob, ImportFairseqJob, ImportPretrainedJob, TrainJob
from lowmt.workflow.jobs.reports import ExportJob
from lowmt.workflow.jobs.translation import ExtractSourceJob, SynthesizeJob, TranslateJob

CHECKPOINT_BYTES_PER_PARAMETER, ONNX_BYTES_PER_PARAMETER = 4, 1.5
MODEL_BYTES_PER_PARAMETER = 8  # model.pt and model.bin
TEXT_BYTES_PER_CHARACTER = 1.5  # UTF-8 takes 1 for most Latin letters, and 3 for Indic ones
ORIGIN_BYTES_PER_ROW = 100
ENCODED_BYTES_PER_TOKEN = 4  # both sides
SCORER_BYTES_PER_CHARACTER, MAX_SCORER_BYTES = 10, 100e6  # scorers learn from a sample of bounded size


def estimate_disk_bytes(job: Job, plan: Plan) -> float:
    """Return the size of the result of `job`, or of one of its shards. Scores and the like count as 0."""
    size = sum_input_sizes(job, plan)
    text_bytes = TEXT_BYTES_PER_CHARACTER * size.character_count  # of one side
    match job:
        case ReadCorpusJob() | FilterCorpusJob() | SynthesizeJob():
            return 2 * text_bytes + ORIGIN_BYTES_PER_ROW * size.row_count
        case FitScorerJob():
            return min(SCORER_BYTES_PER_CHARACTER * size.character_count, MAX_SCORER_BYTES)
        case EncodeJob():
            return ENCODED_BYTES_PER_TOKEN * estimate_token_count(size)
        case TranslateJob():
            return 2 * text_bytes / job.shard_count  # with its copy in the merged file
        case ExtractSourceJob():
            return TEXT_BYTES_PER_CHARACTER * plan.corpus_sizes.get(job.outputs[0], size).character_count
        case ImportPretrainedJob() | ImportFairseqJob():
            return MODEL_BYTES_PER_PARAMETER * plan.model_dimensions[job.model_directory].parameter_count
        case TrainJob():
            checkpoint_count = min(math.ceil(job.training.updates / job.training.validate_every), KEPT_CHECKPOINTS)
            bytes_per_parameter = MODEL_BYTES_PER_PARAMETER + CHECKPOINT_BYTES_PER_PARAMETER * checkpoint_count
            return bytes_per_parameter * plan.model_dimensions[job.model_directory].parameter_count
        case ConvertToOnnxJob():
            return ONNX_BYTES_PER_PARAMETER * plan.model_dimensions[job.model.path].parameter_count
        case BuildDatastoreJob():
            size = plan.corpus_sizes[job.outputs[0].parent]
            return _estimate_datastore_bytes(plan.model_dimensions[job.model.path], size)
        case ExportJob():  # it copies one candidate, which is not selected yet
            return max(_estimate_system_bytes(candidate.system, plan) for candidate in job.candidates.values())
    return 0


def _estimate_datastore_bytes(dimensions: ModelDimensions, size: CorpusSize) -> float:
    return dimensions.architecture.width * estimate_token_count(size)


def _estimate_system_bytes(system: SystemConfig, plan: Plan) -> float:
    models = [plan.model_dimensions[model.path] for model in system.models]
    datastore_bytes = _estimate_datastore_bytes(models[0], plan.corpus_sizes[system.knn.datastore]) if system.knn else 0
    return datastore_bytes + MODEL_BYTES_PER_PARAMETER * sum(model.parameter_count for model in models)
