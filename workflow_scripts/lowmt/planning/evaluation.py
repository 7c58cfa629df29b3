"""Plan each system's translation and scores for each set, and the selection of `final`."""

from collections.abc import Iterable

from lowmt.config.replicas import list_replica_groups
from lowmt.config.schema import APERTIUM, BASELINE, COPY, FINAL, Config, MetricsConfig
from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError, suggest_name
from lowmt.evaluation.marks import DEV_REFERENCES_MARK
from lowmt.languages import reverse_direction, split_languages
from lowmt.planning.outside_systems import plan_outside_translations, validate_outside_systems
from lowmt.planning.systems import PlannedSystem, SystemPlanner
from lowmt.workflow.jobs.evaluation import CompareSystemsJob, EvaluateJob, SelectFinalJob, TabulateScoresJob
from lowmt.workflow.jobs.selection import Selection
from lowmt.workflow.jobs.translation import CorrectJob, MergeShardsJob
from lowmt.workflow.layout import get_translation_path


def plan_evaluation(systems: SystemPlanner) -> None:
    config, plan, data = systems.config, systems.plan, systems.data
    directions = list(dict.fromkeys([*config.directions, *sorted(data.directions)]))
    _validate_tokenizer_languages(config.metrics, directions)
    validate_outside_systems(data)
    for direction in directions:
        selection = _plan_selection(direction, systems) if direction in config.directions else None
        for set_name in data.sets:
            if corpus := data.find_set(set_name, direction):
                _plan_translations(corpus, direction, systems)
                if selection:
                    plan.add_job(
                        SelectFinalJob(name=f"{FINAL}/{direction}/{set_name}", selection=selection, set_name=set_name)
                    )
                if len(corpus.languages) > 1:
                    _plan_scores(corpus, direction, selection, systems)
    results = [
        (job.outputs[0], plan.compare[f"{job.direction}/{job.references.name}"].outputs[0])
        for job in plan.evaluate.values()
    ]
    translation_paths = [
        job.outputs[0] for job in [*plan.merge.values(), *plan.correct.values(), *plan.select.values()]
    ]
    plan.add_job(
        TabulateScoresJob(
            results=results, translation_paths=translation_paths, replica_groups=list_replica_groups(config)
        )
    )


def _validate_tokenizer_languages(metrics: MetricsConfig, directions: list[str]) -> None:
    target_languages = {split_languages(direction)[1] for direction in directions}
    for language in metrics.tokenize:
        if language not in target_languages:
            raise LowmtError(
                f"metrics.tokenize: `{language}` is not the target language of any direction. "
                f"{suggest_name(language, target_languages)}"
            )


def _plan_selection(direction: str, systems: SystemPlanner) -> Selection:
    available = systems.get_systems(direction)
    unbiased = [COPY, *(name for name, system in available.items() if DEV_REFERENCES_MARK not in system.marks)]
    candidates = [name for name in systems.config.final or unbiased if name == COPY or name in available]
    _validate_candidates(direction, candidates, available, systems.data.find_set("dev", direction))
    if not available:
        systems.plan.notices.append(f"No model or `apertium` mode translates {direction}, so `final` only copies.")
    costs = {name: available[name].config.engine_cost if name in available else 0 for name in candidates}
    return Selection(candidates=candidates, direction=direction, engine_costs=costs)


def _validate_candidates(
    direction: str, candidates: list[str], available: dict[str, PlannedSystem], dev: Corpus | None
) -> None:
    if not candidates:
        raise LowmtError(f"final: none of its systems translates {direction}. Add one that does.")
    if len(candidates) == 1:
        return
    if not dev:
        raise LowmtError(f"final: selecting a system for {direction} needs a dev set. Set `data.dev`.")
    for name in candidates:
        if name in available and DEV_REFERENCES_MARK in available[name].marks:
            raise LowmtError(
                f"final: `{name}` was trained on the dev references, so its dev score is biased. Name it alone."
            )


def _plan_translations(corpus: Corpus, direction: str, systems: SystemPlanner) -> None:
    plan, suffix = systems.plan, f"{direction}/{corpus.name}"
    source_path = systems.add_source(corpus, direction)
    plan.add_job(MergeShardsJob(name=f"{COPY}/{suffix}", shard_paths=[source_path]))
    for name, system in systems.get_systems(direction).items():
        if correction := system.correction:
            plan.add_job(
                CorrectJob(
                    name=f"{name}/{suffix}",
                    source_path=source_path,
                    translation_path=get_translation_path(correction.base_system, direction, corpus.name),
                    corrections_path=correction.table_path,
                )
            )
        elif corpus.name == "dev" and system.dev_translation_path:
            plan.add_job(MergeShardsJob(name=f"{name}/{suffix}", shard_paths=[system.dev_translation_path]))
        else:
            size = systems.data.estimate_size(corpus)
            shard_paths = systems.add_translation(f"{name}/{suffix}", system, direction, source_path, size)
            plan.add_job(MergeShardsJob(name=f"{name}/{suffix}", shard_paths=shard_paths))


def _plan_scores(references: Corpus, direction: str, selection: Selection | None, systems: SystemPlanner) -> None:
    available, suffix = systems.get_systems(direction), f"{direction}/{references.name}"
    outside_marks = plan_outside_translations(references, direction, systems.data)
    marks = {name: sorted(system.marks) for name, system in available.items() if system.marks} | outside_marks
    # For each scored system, the systems that may have produced its output.
    origins = {name: [name] for name in [COPY, *_order_systems(available, systems.config), *outside_marks]}
    origins |= {FINAL: selection.candidates} if selection else {}
    groups = {
        name: replicas for name, replicas in list_replica_groups(systems.config).items() if replicas[0] in origins
    }
    baseline = next(name for name in (systems.config.against or BASELINE, BASELINE, COPY) if name in origins | groups)
    tokenizer = systems.config.metrics.tokenize.get(split_languages(direction)[1])
    systems.plan.add_job(
        CompareSystemsJob(
            name=suffix,
            systems=list(origins),
            baseline=baseline,
            direction=direction,
            references=references,
            tokenizer=tokenizer,
            extra_metrics=systems.config.metrics.extra,
            replica_groups=groups,
            trained_systems=_list_trained_systems(direction, systems) if groups else [],
            training_corpora=_find_training_corpora(direction, systems),
        )
    )
    training_corpora = _find_unprotected_corpora(references, direction, systems)
    for name, origin_names in origins.items():
        systems.plan.add_job(
            EvaluateJob(
                name=f"{name}/{suffix}",
                system=name,
                direction=direction,
                references=references,
                tokenizer=tokenizer,
                extra_metrics=systems.config.metrics.extra,
                training_corpora=[] if name in outside_marks else training_corpora,
                selection=selection if name == FINAL else None,
                marks={origin: marks[origin] for origin in origin_names if origin in marks},
            )
        )


def _list_trained_systems(direction: str, systems: SystemPlanner) -> list[str]:
    """Return the systems whose output depends on a seed: those with a model, unless it is pretrained and untuned."""
    untuned_paths = {job.model_directory for job in systems.plan.import_pretrained.values()}
    return sorted(
        name
        for name, system in systems.get_systems(direction).items()
        if any(model.path not in untuned_paths for model in system.config.models)
    )


def _order_systems(names: Iterable[str], config: Config) -> list[str]:
    """Return `names` in the order of the config if it has replicas, which the order of planning would interleave."""
    config_order = [APERTIUM, *config.models, *config.systems]
    return sorted(names, key=config_order.index) if list_replica_groups(config) else list(names)


def _find_unprotected_corpora(references: Corpus, direction: str, systems: SystemPlanner) -> list[Corpus]:
    """Return the training corpora that may overlap with `references` and are not marked as doing so."""
    keys = {direction, reverse_direction(direction), *split_languages(direction)}
    return [
        corpus
        for corpus in _find_training_corpora(direction, systems)
        if corpus.key in keys
        and not any(references in sets for sets in systems.plan.filter[corpus.id].protected_sets.values())
    ]


def _find_training_corpora(direction: str, systems: SystemPlanner) -> list[Corpus]:
    """Return the training corpora that have a language of `direction`, except those that derive from a set."""
    corpora = {job.corpus.id: job.corpus for job in systems.plan.encode.values()}
    return [
        corpus
        for corpus in corpora.values()
        if set(corpus.languages) & set(split_languages(direction))
        and corpus.id in systems.plan.filter
        and not systems.corpora.get_lineage(corpus).source_sets
    ]
