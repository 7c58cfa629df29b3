"""The plan: every job of a run, by operation and by name."""

from pathlib import Path

from pydantic import BaseModel, Field

from lowmt.environments.device import DeviceType
from lowmt.planning.corpus_size import CorpusSize
from lowmt.planning.costs import ModelDimensions
from lowmt.workflow.jobs.base import Job
from lowmt.workflow.jobs.data import (
    FetchJob,
    FilterCorpusJob,
    FitScorerJob,
    HoldOutJob,
    ReadCorpusJob,
    ScoreCorpusJob,
    SummarizeCleaningJob,
)
from lowmt.workflow.jobs.evaluation import (
    CompareSystemsJob,
    EvaluateJob,
    ReadTranslationJob,
    SelectFinalJob,
    TabulateScoresJob,
)
from lowmt.workflow.jobs.knn import BuildDatastoreJob, TuneKnnJob
from lowmt.workflow.jobs.models import (
    ConvertToOnnxJob,
    EncodeJob,
    ImportFairseqJob,
    ImportPretrainedJob,
    LearnVocabularyJob,
    TrainJob,
)
from lowmt.workflow.jobs.reports import ExportJob, WritePlanJob, WriteReportJob, WriteSubmissionJob
from lowmt.workflow.jobs.translation import (
    CorrectJob,
    ExtractSourceJob,
    LearnCorrectionsJob,
    MergeShardsJob,
    SynthesizeJob,
    TranslateJob,
    TuneLengthJob,
)
from lowmt.workflow.layout import SCORES_LATEX


class Plan(BaseModel):
    device: DeviceType
    cores: int
    gflops: float
    gpu_ids: list[str] = Field(default_factory=list)  # of a local run, as entries of CUDA_VISIBLE_DEVICES
    gpu_description: str | None = None  # of the GPU that `gflops` rates
    budget_seconds: float | None = None
    notices: list[str] = Field(default_factory=list)
    # The estimated size of each corpus and model, by path, which determines the jobs' resources.
    corpus_sizes: dict[Path, CorpusSize] = Field(default_factory=dict)
    model_dimensions: dict[Path, ModelDimensions] = Field(default_factory=dict)
    training_concurrency: dict[str, int] = Field(default_factory=dict)  # by job: the trainings that share the cores
    pinned_hub_names: dict[str, str] = Field(default_factory=dict)  # by model node, as `name@commit`
    replica_groups: dict[str, list[str]] = Field(default_factory=dict)  # by model node with a list of seeds

    # Each of these fields is named for its jobs' `operation`.
    fetch: dict[str, FetchJob] = Field(default_factory=dict)
    read: dict[str, ReadCorpusJob] = Field(default_factory=dict)
    hold_out: dict[str, HoldOutJob] = Field(default_factory=dict)
    fit: dict[str, FitScorerJob] = Field(default_factory=dict)
    score: dict[str, ScoreCorpusJob] = Field(default_factory=dict)
    filter: dict[str, FilterCorpusJob] = Field(default_factory=dict)
    learn_vocabulary: dict[str, LearnVocabularyJob] = Field(default_factory=dict)
    import_pretrained: dict[str, ImportPretrainedJob] = Field(default_factory=dict)
    import_fairseq: dict[str, ImportFairseqJob] = Field(default_factory=dict)
    encode: dict[str, EncodeJob] = Field(default_factory=dict)
    train: dict[str, TrainJob] = Field(default_factory=dict)
    convert_to_onnx: dict[str, ConvertToOnnxJob] = Field(default_factory=dict)
    build_datastore: dict[str, BuildDatastoreJob] = Field(default_factory=dict)
    tune_knn: dict[str, TuneKnnJob] = Field(default_factory=dict)
    synthesise: dict[str, SynthesizeJob] = Field(default_factory=dict)
    extract: dict[str, ExtractSourceJob] = Field(default_factory=dict)
    translate: dict[str, TranslateJob] = Field(default_factory=dict)
    tune_length: dict[str, TuneLengthJob] = Field(default_factory=dict)
    merge: dict[str, MergeShardsJob] = Field(default_factory=dict)
    learn_corrections: dict[str, LearnCorrectionsJob] = Field(default_factory=dict)
    correct: dict[str, CorrectJob] = Field(default_factory=dict)
    read_translation: dict[str, ReadTranslationJob] = Field(default_factory=dict)
    select: dict[str, SelectFinalJob] = Field(default_factory=dict)
    evaluate: dict[str, EvaluateJob] = Field(default_factory=dict)
    compare: dict[str, CompareSystemsJob] = Field(default_factory=dict)
    export: dict[str, ExportJob] = Field(default_factory=dict)
    submit: dict[str, WriteSubmissionJob] = Field(default_factory=dict)
    # A run has one of each of these.
    summarise_cleaning: SummarizeCleaningJob | None = None
    tabulate_scores: TabulateScoresJob | None = None
    report: WriteReportJob | None = None
    write_plan: WritePlanJob | None = None

    def add_job[T: Job](self, job: T) -> T:
        """Store `job` under its operation, in place of one with the same name, and return it."""
        if job.name:
            getattr(self, job.operation)[job.name] = job
        else:
            setattr(self, job.operation, job)
        return job

    def index_jobs_by_output(self) -> dict[Path, Job]:
        values = (item for _, field in self for item in (field.values() if isinstance(field, dict) else [field]))
        return {path: job for job in values if isinstance(job, Job) for path in job.outputs}

    @property
    def user_data_filter_jobs(self) -> list[FilterCorpusJob]:
        """The jobs that filter the user's data. The others filter synthetic corpora, which need a trained model."""
        return [job for job in self.filter.values() if all(parent.id not in self.synthesise for parent in job.parents)]

    @property
    def data_targets(self) -> list[Path]:
        jobs = [
            *self.read.values(),
            *self.hold_out.values(),
            *self.user_data_filter_jobs,
            self.summarise_cleaning,
            self.write_plan,
        ]
        return [job.outputs[0] for job in jobs if job]

    @property
    def model_targets(self) -> list[Path]:
        return [job.outputs[0] for job in self.train.values()]

    @property
    def final_targets(self) -> list[Path]:
        jobs = [*self.export.values(), *self.submit.values(), self.report]
        return [*(job.outputs[0] for job in jobs if job), SCORES_LATEX]
