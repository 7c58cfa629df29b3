"""Estimate each job's memory and time, and whether it uses a GPU."""

from lowmt.config.systems import SystemConfig
from lowmt.planning.corpus_size import CorpusSize, sum_sizes
from lowmt.planning.costs import (
    COMPILATION_SECONDS,
    ONNX_CONVERSION_SECONDS,
    ModelDimensions,
    estimate_import_seconds,
    estimate_search_flops,
    estimate_stepwise_search_seconds,
    estimate_token_count,
    estimate_update_seconds,
)
from lowmt.planning.hardware import ASSUMED_CLUSTER_CPU_GFLOPS, CORE_SCALING_EXPONENT
from lowmt.planning.plan import Plan
from lowmt.training.specification import DatasetConfig
from lowmt.workflow.jobs.base import Job
from lowmt.workflow.jobs.data import FitScorerJob, ScoreCorpusJob
from lowmt.workflow.jobs.knn import BuildDatastoreJob, TuneKnnJob
from lowmt.workflow.jobs.models import (
    ConvertToOnnxJob,
    ImportFairseqJob,
    ImportPretrainedJob,
    LearnVocabularyJob,
    TrainJob,
)
from lowmt.workflow.jobs.translation import TranslateJob
from lowmt.workflow.resource_policy import ResourceEstimate

MB = 1e6
TEXT_JOB_BYTES, TORCH_JOB_BYTES, VOCABULARY_JOB_BYTES = 1500 * MB, 4000 * MB, 6000 * MB
HASH_BYTES_PER_ROW, SAMPLER_BYTES_PER_ROW = 50, 100
TRAINING_BYTES_PER_PARAMETER = 28  # weights, gradients, the optimizer state, and their copies during a save
ACTIVATION_BYTES = 150  # for each token, layer and unit of width
TEXT_CHARACTERS_PER_SECOND, VOCABULARY_CHARACTERS_PER_SECOND = 2e6, 1e5  # on one core
IMPORT_BYTES_PER_PARAMETER = 20
MAX_FIT_SECONDS = 600  # scorers and vocabularies learn from a sample of bounded size
MIN_GPU_TRANSLATION_SECONDS = 300  # a file that a CPU translates faster than this is not worth a GPU
MIN_UPDATE_TOKENS_PER_GPU = 4096  # assumed: below this, kernel latency and the all-reduce outweigh a further GPU


def sum_input_sizes(job: Job, plan: Plan) -> CorpusSize:
    return sum_sizes(plan.corpus_sizes[path] for path in job.inputs if path in plan.corpus_sizes)


def estimate_resources(job: Job, plan: Plan) -> ResourceEstimate:
    size, has_gpu = sum_input_sizes(job, plan), plan.device == "cuda"
    match job:
        case FitScorerJob() | ScoreCorpusJob():
            return _estimate_scorer(job, size, has_gpu=has_gpu)
        case LearnVocabularyJob():
            return ResourceEstimate(
                VOCABULARY_JOB_BYTES, min(size.character_count / VOCABULARY_CHARACTERS_PER_SECOND, MAX_FIT_SECONDS)
            )
        case ImportPretrainedJob() | ImportFairseqJob():
            dimensions = plan.model_dimensions[job.model_directory]
            seconds = estimate_import_seconds(dimensions, ASSUMED_CLUSTER_CPU_GFLOPS)
            return ResourceEstimate(TORCH_JOB_BYTES + IMPORT_BYTES_PER_PARAMETER * dimensions.parameter_count, seconds)
        case TrainJob():
            return _estimate_training(job, plan)
        case ConvertToOnnxJob(model=model):
            return ResourceEstimate(_estimate_torch_bytes([plan.model_dimensions[model.path]]), ONNX_CONVERSION_SECONDS)
        case BuildDatastoreJob(model=model, datasets=datasets):
            dimensions, size = plan.model_dimensions[model.path], _sum_dataset_sizes(datasets, plan)
            memory = _estimate_torch_bytes([dimensions]) + _estimate_index_bytes(dimensions, size)
            return ResourceEstimate(memory, _estimate_search_seconds([dimensions], size, plan), has_gpu)
        case TuneKnnJob(model=model, datastore=datastore, dev=dev):
            dimensions = plan.model_dimensions[model.path]
            memory = _estimate_torch_bytes([dimensions]) + _estimate_index_bytes(
                dimensions, plan.corpus_sizes[datastore]
            )
            return ResourceEstimate(
                memory, _estimate_search_seconds([dimensions], _sum_dataset_sizes(dev, plan), plan), has_gpu
            )
        case TranslateJob(system=system, shard_count=shard_count):
            estimate = _estimate_translation(system, size, plan)
            return estimate._replace(seconds=estimate.seconds / shard_count)
    return ResourceEstimate(
        TEXT_JOB_BYTES + HASH_BYTES_PER_ROW * size.row_count, size.character_count / TEXT_CHARACTERS_PER_SECOND
    )


def _estimate_scorer(job: FitScorerJob | ScoreCorpusJob, size: CorpusSize, *, has_gpu: bool) -> ResourceEstimate:
    entry = job.scorer_entry
    gpu_speedup = entry.gpu_speedup if has_gpu else None
    seconds = size.character_count / entry.characters_per_second
    seconds = (
        min(seconds, MAX_FIT_SECONDS)
        if isinstance(job, FitScorerJob)
        else seconds / job.shard_count / (gpu_speedup or 1)
    )
    return ResourceEstimate(entry.memory_mb * MB, seconds, gpu_speedup is not None)


def _estimate_training(job: TrainJob, plan: Plan) -> ResourceEstimate:
    """Return the estimate for `job`, with the memory of one training process."""
    dimensions, training, has_gpu = plan.model_dimensions[job.model_directory], job.training, plan.device == "cuda"
    layer_count = job.architecture.encoder_layers + job.architecture.decoder_layers
    token_count = training.batch_tokens * (2 if training.rdrop else 1)
    bytes_per_token = ACTIVATION_BYTES * layer_count * job.architecture.width + 20 * dimensions.vocabulary_size
    activations = token_count * bytes_per_token
    memory = (
        TORCH_JOB_BYTES + TRAINING_BYTES_PER_PARAMETER * dimensions.parameter_count + (0 if has_gpu else activations)
    )
    memory += SAMPLER_BYTES_PER_ROW * _sum_dataset_sizes(job.datasets, plan).row_count
    gflops = plan.gflops / plan.training_concurrency[job.name] ** CORE_SCALING_EXPONENT
    seconds = training.updates * estimate_update_seconds(dimensions, training, gflops, plan.device)
    seconds += COMPILATION_SECONDS if has_gpu else 0
    return ResourceEstimate(memory, seconds, has_gpu, _count_local_training_gpus(job, plan))


def _count_local_training_gpus(job: TrainJob, plan: Plan) -> int:
    """Return the GPU count of `job`. The models of a node train concurrently, and divide the GPUs among them."""
    model_count = sum(other.model_directory.parent == job.model_directory.parent for other in plan.train.values())
    token_count = job.training.batch_tokens * job.training.accumulate
    return max(min(len(plan.gpu_ids) // model_count, token_count // MIN_UPDATE_TOKENS_PER_GPU), 1)


def _estimate_translation(system: SystemConfig, size: CorpusSize, plan: Plan) -> ResourceEstimate:
    entry, models = system.get_engine_entry(), [plan.model_dimensions[model.path] for model in system.models]
    if not models:
        return ResourceEstimate(TEXT_JOB_BYTES, size.character_count / entry.characters_per_second)
    can_use_gpu = plan.device == "cuda" and entry.gpu_engine is not None
    cpu_seconds = estimate_search_flops(models[0], size) / (ASSUMED_CLUSTER_CPU_GFLOPS * 1e9)
    if entry.is_fast_on_cpu and (not can_use_gpu or cpu_seconds < MIN_GPU_TRANSLATION_SECONDS):
        return ResourceEstimate(TEXT_JOB_BYTES + 8 * models[0].parameter_count, cpu_seconds)
    index_bytes = _estimate_index_bytes(models[0], plan.corpus_sizes[system.knn.datastore]) if system.knn else 0
    return ResourceEstimate(
        _estimate_torch_bytes(models) + index_bytes, _estimate_search_seconds(models, size, plan), can_use_gpu
    )


def _sum_dataset_sizes(datasets: list[DatasetConfig], plan: Plan) -> CorpusSize:
    return sum_sizes(plan.corpus_sizes[dataset.directory] for dataset in datasets)


def _estimate_torch_bytes(models: list[ModelDimensions]) -> float:
    return TORCH_JOB_BYTES + 12 * sum(dimensions.parameter_count for dimensions in models)


def _estimate_index_bytes(dimensions: ModelDimensions, size: CorpusSize) -> float:
    """Return the peak memory of a FAISS index: one byte for each dimension, in lists that double as they grow."""
    return 2 * dimensions.architecture.width * estimate_token_count(size)


def _estimate_search_seconds(models: list[ModelDimensions], size: CorpusSize, plan: Plan) -> float:
    return sum(estimate_stepwise_search_seconds(dimensions, size, plan.gflops, plan.device) for dimensions in models)
