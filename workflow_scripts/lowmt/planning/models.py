"""Plan the recipe's models."""

from os.path import expanduser

from lowmt.config.graph import require_name
from lowmt.config.settings import Averaging, Noise
from lowmt.config.systems import ModelDirectory
from lowmt.errors import LowmtError
from lowmt.evaluation.marks import TRANSDUCTIVE_MARK
from lowmt.languages import split_languages
from lowmt.planning.budget import BudgetPlanner
from lowmt.planning.corpus_size import sum_sizes
from lowmt.planning.costs import ModelDimensions
from lowmt.planning.directions import group_directions_by_scope
from lowmt.planning.imported_models import plan_checkpoint_import, resolve_descendant_preset
from lowmt.planning.inheritance import (
    resolve_architecture,
    resolve_parents,
    resolve_vocabulary,
    validate_transductive_model,
)
from lowmt.planning.planned_model import PlannedModel
from lowmt.planning.pretrained import get_fine_tuning_preset, list_fine_tuning_notices, plan_import
from lowmt.planning.stored_models import load_stored_models
from lowmt.planning.training_data import TrainingData, select_monolingual_data, select_parallel_data
from lowmt.planning.vocabularies import PlannedVocabulary, VocabularyPlanner
from lowmt.report.content import TrainedModel
from lowmt.training.specification import DatasetConfig, WeightedDatasets
from lowmt.workflow.jobs.models import TrainJob


class ModelPlanner:
    def __init__(self, vocabularies: VocabularyPlanner, budget: BudgetPlanner) -> None:
        self.config, self.plan, self.corpora = vocabularies.config, vocabularies.plan, vocabularies.corpora
        self.vocabularies, self.budget = vocabularies, budget
        self.trained_models: dict[str, TrainedModel] = {}  # for the report, by job name
        self.by_name: dict[str, list[PlannedModel]] = {}  # empty for a skipped node

    def add_models(self, name: str) -> None:
        """Plan each model of the node `name`."""
        node = self.config.models[name]
        if node.path:
            path = self.corpora.data.resolver.base_directory / expanduser(node.path)
            if node.sentencepiece or path.is_file():
                self.by_name[name] = [plan_checkpoint_import(name, path, self.corpora.data, self.budget.state)]
            else:
                self.by_name[name] = load_stored_models(name, node, path, self.budget.state)
        elif not node.updates:
            self.by_name[name] = [plan_import(name, self.corpora)]
        else:
            scopes = group_directions_by_scope(self.config, name)
            for scope in node.each:
                require_name(f"models.{name}.each", scope, scopes)
            self.by_name[name] = [model for scope in scopes.items() if (model := self._add_training(name, *scope))]
            concurrency = self.budget.hardware.count_concurrent_trainings(len(scopes))
            self.plan.training_concurrency |= {f"{name}/{scope}": concurrency for scope in scopes}
        for model in self.by_name[name]:
            self.plan.model_dimensions[model.directory.path] = ModelDimensions(
                model.architecture, model.vocabulary.size, model.backend
            )

    def get_models_by_direction(self, name: str) -> dict[str, PlannedModel]:
        return {direction: model for model in self.by_name[name] for direction in model.directions}

    def _add_training(self, name: str, scope: str, directions: list[str]) -> PlannedModel | None:
        node = self.config.models[name]
        if not node.data:
            raise LowmtError(f"models.{name}.data: a model needs `data`, such as `{{clean: 1}}`, or else a `path`.")
        is_denoiser = node.task == "denoise"
        training_data = (select_monolingual_data if is_denoiser else select_parallel_data)(
            self.corpora, name, directions
        )
        if not training_data:
            self.plan.notices.append(f"models.{name} is skipped, since there is no monolingual text.")
            return None
        parents = resolve_parents(name, node, directions, self.by_name)
        if node.pretrained and not node.init:
            parents = {name: plan_import(name, self.corpora)}
        first_parent = next(iter(parents.values()), None)
        family = first_parent.pretrained_family if first_parent else None
        vocabulary = resolve_vocabulary(name, node, first_parent, self.vocabularies)
        architecture = resolve_architecture(name, node, first_parent, self.budget.preset.architecture)
        corpora = [corpus for entries in training_data.values() for corpus, _ in entries]
        lineages = [*map(self.corpora.get_lineage, corpora)]
        marks = frozenset[str]().union(
            *(lineage.marks for lineage in lineages), *(parent.marks for parent in parents.values())
        )
        if TRANSDUCTIVE_MARK in marks:
            validate_transductive_model(name, directions, parents)
        backend = first_parent.backend if first_parent else node.backend
        dimensions = ModelDimensions(architecture, vocabulary.size, backend)
        preset = get_fine_tuning_preset(family, architecture) if family else None
        if vocabulary.is_imported:
            preset = resolve_descendant_preset(name, node, directions, vocabulary, architecture)
        training, epochs = self.budget.resolve_training(
            name, scope, dimensions, sum_sizes(lineage.size for lineage in lineages), preset
        )
        if family:
            self.budget.notices += list_fine_tuning_notices(name, self.budget, dimensions, training, epochs)
        job = TrainJob(
            name=f"{name}/{scope}",
            backend=backend,
            vocabulary=vocabulary.directory,
            parents={parent_name: parent.directory for parent_name, parent in parents.items()},
            noise=Noise(**node.get_explicit_values(Noise)) if is_denoiser else None,
            data=[
                WeightedDatasets(
                    weight=node.data[corpus_name],
                    datasets=[self.vocabularies.add_dataset(vocabulary, *entry) for entry in entries],
                )
                for corpus_name, entries in training_data.items()
            ],
            dev=self._add_dev_datasets(name, vocabulary, directions, training_data),
            architecture=architecture,
            training=training,
            averaging=Averaging(**node.get_explicit_values(Averaging)),
            marks=sorted(marks),
        )
        self.plan.add_job(job)
        self.trained_models[job.name] = TrainedModel(
            directory=job.model_directory, directions=directions, epochs=epochs
        )
        inherited_corpora = [corpus for parent in parents.values() for corpus in parent.training_corpora.values()]
        return PlannedModel(
            directory=ModelDirectory(path=job.model_directory),
            directions=[] if is_denoiser else directions,
            vocabulary=vocabulary,
            backend=job.backend,
            architecture=architecture,
            marks=marks,
            training_corpora={corpus.id: corpus for corpus in [*inherited_corpora, *corpora]},
            pretrained_family=family,
            provenance=first_parent.provenance if first_parent else None,
        )

    def _add_dev_datasets(
        self, name: str, vocabulary: PlannedVocabulary, directions: list[str], training_data: TrainingData
    ) -> list[DatasetConfig]:
        datasets = self.vocabularies.add_dev_datasets(vocabulary, directions)
        if self.config.models[name].task == "denoise":  # each language validates on the first dev set that has it
            datasets = [
                dataset.model_copy(update={"direction": direction})
                for direction in dict.fromkeys(entry[1] for entries in training_data.values() for entry in entries)
                for dataset in [dev for dev in datasets if split_languages(direction)[0] in dev.languages][:1]
            ]
        if not datasets:
            raise LowmtError(f"models.{name}: training needs a dev set for {', '.join(directions)}. Set `data.dev`.")
        return datasets
