"""Plan the recipe's systems: single models, ensembles, kNN-MT, Apertium, and corrected systems."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from lowmt.config.backends import BACKENDS
from lowmt.config.engines import select_engine
from lowmt.config.schema import APERTIUM, SystemNode
from lowmt.config.settings import Decoding
from lowmt.config.systems import ModelDirectory, SystemConfig
from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError, suggest_name
from lowmt.evaluation.marks import CORRECTED_MARK
from lowmt.languages import reverse_direction, split_languages
from lowmt.planning.apertium import resolve_mode
from lowmt.planning.corpus_size import CorpusSize
from lowmt.planning.knn import plan_knn
from lowmt.planning.length_tuning import list_length_candidates
from lowmt.planning.models import ModelPlanner
from lowmt.planning.planned_model import PlannedModel
from lowmt.planning.sharding import count_shards
from lowmt.workflow.jobs.models import ConvertToOnnxJob
from lowmt.workflow.jobs.translation import ExtractSourceJob, LearnCorrectionsJob, TranslateJob, TuneLengthJob
from lowmt.workflow.layout import get_translation_path

LINES_PER_SHARD = 10_000


class PlannedCorrection(NamedTuple):
    base_system: str  # whose output is corrected
    table_path: Path


@dataclass(frozen=True)
class PlannedSystem:
    """A system in one direction."""

    config: SystemConfig
    marks: frozenset[str] = frozenset()
    training_corpora: dict[str, Corpus] = field(default_factory=dict)  # of its models and its datastore, by id
    correction: PlannedCorrection | None = None
    dev_translation_path: Path | None = None  # if length tuning writes it

    def override_decoding(self, overrides: dict[str, Any]) -> PlannedSystem:
        """Return this system with the search settings `overrides`, to which its tuned length would not apply."""
        if not self.config.models or not overrides:
            return self
        decoding = self.config.decoding.model_copy(update=overrides)
        return replace(self, config=self.config.model_copy(update={"decoding": decoding, "tuned_decoding_path": None}))


class SystemPlanner:
    def __init__(self, models: ModelPlanner) -> None:
        self.config, self.plan, self.budget = models.config, models.plan, models.budget
        self.models, self.corpora, self.data = models, models.corpora, models.corpora.data
        self.by_name: dict[str, dict[str, PlannedSystem]] = {APERTIUM: {}}  # and then by direction
        for direction, mode in self.config.apertium.items():
            if self.data.directions.isdisjoint({direction, reverse_direction(direction)}):
                hint = suggest_name(direction, self.config.directions, "")
                self.plan.notices.append(
                    f"apertium.{direction} is skipped, since no direction needs it. {hint}".strip()
                )
            else:
                apertium = resolve_mode(direction, mode, self.data.apertium_pairs_directory, self.budget.state)
                self.by_name[APERTIUM][direction] = PlannedSystem(SystemConfig(apertium=apertium))

    def get_systems(self, direction: str) -> dict[str, PlannedSystem]:
        """Return the systems that translate `direction`, by name."""
        return {name: systems[direction] for name, systems in self.by_name.items() if direction in systems}

    def require_teacher(self, config_key: str, name: str, direction: str) -> PlannedSystem:
        """Return the system `name`, or raise `LowmtError` if it cannot generate training data for `direction`."""
        if direction not in self.by_name[name]:
            raise LowmtError(
                f"{config_key}: `{name}` does not translate {direction}. Set `directions: both` on its model."
            )
        if correction := self.by_name[name][direction].correction:
            raise LowmtError(
                f"{config_key}: `{name}` applies corrections learned from dev references, and would leak them into "
                f"training data. Use `{correction.base_system}`."
            )
        return self.by_name[name][direction]

    def add_model_system(self, name: str) -> None:
        """Add the system that the model node `name` forms alone."""
        decoding = Decoding(**self.config.models[name].get_explicit_values(Decoding))
        self.by_name[name] = {
            direction: PlannedSystem(
                SystemConfig(models=[model.directory], decoding=decoding), model.marks, model.training_corpora
            )
            for direction, model in self.models.get_models_by_direction(name).items()
        }

    def add_system(self, name: str) -> None:
        node = self.config.systems[name]
        if node.correct:
            self._add_corrected_system(name, node.correct)
        elif node.model:
            self._add_neural_system(name, node, node.model)
            for direction in self.by_name[name] if node.tune_length else ():
                self._add_length_tuning(name, direction)
        else:
            config = _validate_engine(name, SystemConfig(explicit_engine=node.engine))
            self.by_name[name] = dict.fromkeys(self.config.directions, PlannedSystem(config))

    def add_source(self, corpus: Corpus, direction: str) -> Path:
        """Plan the extraction of the source side of the set `corpus`, and return its path."""
        job = ExtractSourceJob(
            name=f"{direction}/{corpus.name}", corpora=[corpus], language=split_languages(direction)[0]
        )
        return self.plan.add_job(job).outputs[0]

    def add_translation(
        self,
        job_name: str,
        system: PlannedSystem,
        direction: str,
        source_path: Path,
        size: CorpusSize,
        candidates: Sequence[Decoding] = (),
    ) -> list[Path]:
        """Plan the translation of `source_path`, and return the paths of its shards."""
        self.plan.corpus_sizes[source_path] = size
        shard_count = count_shards(self.config, size.row_count, LINES_PER_SHARD)
        job = TranslateJob(
            name=job_name,
            source_path=source_path,
            direction=direction,
            system=system.config,
            shard_count=shard_count,
            candidates=list(candidates),
        )
        return self.plan.add_job(job).outputs

    def _add_length_tuning(self, name: str, direction: str) -> None:
        system, dev = self.by_name[name][direction], self.data.find_set("dev", direction)
        candidates = list_length_candidates(self.config.systems[name], system.config.decoding)
        if not dev:
            self.plan.notices.append(f"systems.{name}.tune_length is skipped for {direction}, which has no dev set.")
        if not dev or len(candidates) == 1:
            return
        longest_search = system.override_decoding(
            {"beam_patience": max(candidate.beam_patience for candidate in candidates)}
        )
        source_path, size = self.add_source(dev, direction), self.data.estimate_size(dev)
        job = TuneLengthJob(
            name=f"{name}/{direction}",
            candidates=candidates,
            shard_paths=self.add_translation(
                f"{name}/{direction}/dev", longest_search, direction, source_path, size, candidates
            ),
            dev=dev,
            direction=direction,
            tokenizer=self.config.metrics.tokenize.get(split_languages(direction)[1]),
        )
        decoding_path, translation_path = self.plan.add_job(job).outputs
        config = system.config.model_copy(update={"tuned_decoding_path": decoding_path})
        self.by_name[name][direction] = replace(system, config=config, dev_translation_path=translation_path)

    def _add_corrected_system(self, name: str, base_name: str) -> None:
        config_key = f"systems.{name}.correct"
        self.by_name[name] = {}
        for direction, system in self.by_name[base_name].items():
            if system.correction:
                raise LowmtError(
                    f"{config_key}: `{base_name}` is corrected from the dev references already. Name another system."
                )
            if direction in self.data.directions and (dev := self.data.find_set("dev", direction)):
                job = LearnCorrectionsJob(
                    name=f"{name}/{direction}",
                    translation_path=get_translation_path(base_name, direction, "dev"),
                    dev=dev,
                    direction=direction,
                    excluded_words=self.config.never_correct,
                    keeps_names=bool(system.config.models) and not system.config.apertium,
                )
                correction = PlannedCorrection(base_name, self.plan.add_job(job).outputs[0])
                marks = system.marks | {CORRECTED_MARK}
                self.by_name[name][direction] = replace(system, marks=marks, correction=correction)
        if not self.by_name[name]:
            raise LowmtError(f"{config_key}: `{base_name}` translates no direction that has a dev set. Set `data.dev`.")

    def _add_neural_system(self, name: str, node: SystemNode, model_names: list[str]) -> None:
        config_key = f"systems.{name}.model"
        decoding = Decoding(
            **self.config.models[model_names[0]].get_explicit_values(Decoding) | node.get_explicit_values(Decoding)
        )
        members = [*map(self.models.get_models_by_direction, model_names)]
        if node.knn and len(members) > 1:
            raise LowmtError(f"{config_key}: a datastore belongs to one model, so `knn` cannot take several. Name one.")
        self.by_name[name] = {}
        for direction in (key for key in members[0] if all(key in member for member in members)):
            models = [member[direction] for member in members]
            if len({model.vocabulary.identity for model in models}) > 1:
                raise LowmtError(
                    f"{config_key}: the models of an ensemble must share one vocabulary, and these do not."
                )
            apertium = self.by_name[APERTIUM].get(direction)
            if direction not in self.data.directions or (node.draft is not None and not apertium):
                continue
            knn, datastore_corpora = (
                plan_knn(name, node.knn, model_names[0], direction, self.models) if node.knn else (None, [])
            )
            config = SystemConfig(
                explicit_engine=node.engine,
                models=[model.directory for model in models],
                decoding=decoding,
                knn=knn,
                apertium=apertium.config.apertium if apertium and node.draft is not None else None,
                draft_weight=node.draft,
            )
            if config.get_engine_entry().uses_onnx and not BACKENDS[models[0].backend].supports_onnx:
                if node.engine:
                    raise LowmtError(f"systems.{name}.engine: `{node.engine}` cannot run this model. Remove the key.")
                config = config.model_copy(update={"explicit_engine": config.get_engine_entry().gpu_engine})
            if config.get_engine_entry().uses_onnx:
                converted = [*map(self._convert_to_onnx, model_names, models, strict=True)]
                config = config.model_copy(update={"models": converted})
            marks = frozenset[str]().union(
                *(self.corpora.get_lineage(corpus).marks for corpus in datastore_corpora),
                *(model.marks for model in models),
            )
            corpora = [corpus for model in models for corpus in [*model.training_corpora.values(), *datastore_corpora]]
            self.by_name[name][direction] = PlannedSystem(
                _validate_engine(name, config), marks, {corpus.id: corpus for corpus in corpora}
            )
        if not self.by_name[name]:
            components = " and ".join([*model_names, *([] if node.draft is None else [APERTIUM])])
            raise LowmtError(f"{config_key}: {components} can translate none of this run's directions.")

    def _convert_to_onnx(self, model_name: str, model: PlannedModel) -> ModelDirectory:
        job = ConvertToOnnxJob(
            name=f"{model_name}/{model.directory.path.name}", model=model.directory, backend=model.backend
        )
        return model.directory.model_copy(update={"onnx_path": self.plan.add_job(job).outputs[0].parent})


def _validate_engine(name: str, config: SystemConfig) -> SystemConfig:
    if not config.get_engine_entry().supports(config.features):
        features = ", ".join(sorted(config.features)) or "no model"
        raise LowmtError(
            f"systems.{name}.engine: `{config.engine}` cannot run a system with {features}. "
            f"Remove the key, or use `{select_engine(config.features)}`."
        )
    return config
