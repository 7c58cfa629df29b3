"""Plan the import of a pretrained model, and the defaults for fine-tuning it."""

from lowmt.config.backends import PRETRAINED_BACKEND
from lowmt.config.settings import Architecture, Training
from lowmt.config.systems import ModelDirectory
from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError, suggest_name
from lowmt.evaluation.marks import format_pretrained_mark
from lowmt.languages import list_language_aliases, split_languages
from lowmt.models.pretrained.configuration import Family, ImportSpecification
from lowmt.planning.budget import BudgetPlanner
from lowmt.planning.corpora import CorpusPlanner
from lowmt.planning.costs import ModelDimensions, estimate_update_seconds
from lowmt.planning.directions import group_directions_by_scope, resolve_directions
from lowmt.planning.planned_model import PlannedModel
from lowmt.planning.pretrained_sources import ASSUMED_CONFIGURATION, resolve_pretrained_source
from lowmt.planning.schedule import COPYING_FRACTION, TrainingPreset
from lowmt.planning.vocabularies import PlannedVocabulary
from lowmt.workflow.jobs.models import ImportPretrainedJob

FINE_TUNING_EPOCHS, FINE_TUNING_VALIDATIONS = 15, 5
LONG_FINE_TUNING_HOURS = 4  # on a CPU without a budget, a longer estimate gets a notice
# At a width of 512. T5's weights are ten times as large as the others'.
LEARNING_RATES: dict[Family, float] = {"t5": 4e-3, "bart": 4e-4}


def get_fine_tuning_preset(family: Family, architecture: Architecture) -> TrainingPreset:
    """Return the defaults for a descendant of a pretrained model. A wider model gets larger and more cautious steps."""
    scale = max(architecture.width / 512, 1)
    training = Training(
        optimizer="adam",
        learning_rate=LEARNING_RATES[family] / scale,
        batch_tokens=round(512 * scale**2),
        warmup=round(50 * scale**2),
        weight_decay=0,
        dropout=0.1,
        copying=COPYING_FRACTION,
    )
    return TrainingPreset(training, FINE_TUNING_EPOCHS, FINE_TUNING_EPOCHS, FINE_TUNING_VALIDATIONS)


def list_fine_tuning_notices(
    name: str, budget: BudgetPlanner, dimensions: ModelDimensions, training: Training, epochs: float
) -> list[str]:
    """Return a notice if the node `name` gets under one epoch of a budget, or many hours of a CPU without one."""
    config, hardware = budget.config, budget.hardware
    if config.budget_seconds is not None:
        if epochs >= 1 or "updates" in config.models[name].model_fields_set:
            return []
        remedy = "more `budget`" if hardware.device == "cuda" else "more `budget`, or a GPU"
        return [f"models.{name} is fine-tuned for only {epochs:.2g} epochs. One whole epoch needs {remedy}."]
    model_count = len(group_directions_by_scope(config, name))
    gflops = hardware.get_training_gflops(model_count) / model_count
    hours = training.updates * estimate_update_seconds(dimensions, training, gflops, hardware.device) / 3600
    if hardware.device == "cuda" or hours < LONG_FINE_TUNING_HOURS:
        return []
    return [f"models.{name} takes about {hours:,.0f} hours to fine-tune on this CPU. Set a `budget`, or use a GPU."]


def plan_import(name: str, corpora: CorpusPlanner) -> PlannedModel:
    """Return the untuned model of the node `name`. Nodes with equal imports share one, and so one vocabulary."""
    plan, node = corpora.plan, corpora.config.models[name]
    assert node.pretrained
    source = resolve_pretrained_source(f"models.{name}.pretrained", node.pretrained, corpora.data.resolver)
    if source.configuration is ASSUMED_CONFIGURATION:
        plan.notices.append(
            f"{node.pretrained} is not downloaded yet, so its name is unchecked, and the plan assumes the dimensions "
            "of NLLB-600M. `lowmt fetch` downloads it."
        )
    directions = resolve_directions(corpora.config, node)
    languages = {language for direction in directions for language in split_languages(direction)}
    for language in sorted(node.languages.keys() - languages):
        raise LowmtError(
            f"models.{name}.languages: `{language}` is in none of its directions. {suggest_name(language, languages)}"
        )
    specification = ImportSpecification(
        provenance=source.provenance,
        directory=source.directory,
        corpora=_select_corpora(list(node.data) or ["train", "mono"], languages, corpora),
        directions=directions,
        language_aliases={language: list_language_aliases(language) for language in sorted(languages)},
        explicit_tags=node.languages,
    )
    marks = [format_pretrained_mark(source.provenance.name)]
    job = ImportPretrainedJob(name=name, specification=specification, digest=source.digest, marks=marks)
    job = plan.add_job(
        next((other for other in plan.import_pretrained.values() if other.cache_key == job.cache_key), job)
    )
    if source.provenance.revision:
        plan.pinned_hub_names[name] = f"{source.provenance.name}@{source.provenance.revision}"
    directory, dimensions = ModelDirectory(path=job.model_directory), source.dimensions
    plan.model_dimensions[directory.path] = dimensions
    return PlannedModel(
        directory=directory,
        directions=directions,
        vocabulary=PlannedVocabulary(f"{job.name}.pretrained", directory, dimensions.vocabulary_size),
        backend=PRETRAINED_BACKEND,
        architecture=dimensions.architecture,
        marks=frozenset(marks),
        pretrained_family=source.configuration.family,
        provenance=source.provenance,
    )


def _select_corpora(names: list[str], languages: set[str], corpora: CorpusPlanner) -> list[Corpus]:
    """Return the corpora of `names` with any of `languages`. Like any vocabulary, it must not see dev or test text."""
    return [
        corpus
        for name in names
        for corpus in corpora.require_corpora(name)
        if languages.intersection(corpus.languages) and not corpora.get_lineage(corpus).source_sets
    ]
