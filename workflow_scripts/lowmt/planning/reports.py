"""Plan a run's final outputs: each direction's export, WMT submissions, and the report."""

from collections.abc import Mapping
from functools import partial

import lowmt
from lowmt.config.schema import FINAL
from lowmt.data.sources import Source
from lowmt.engines.apertium.modes import get_mode_path, read_mode, validate_pipeline
from lowmt.environments.versions import read_library_versions
from lowmt.evaluation.marks import format_pretrained_mark
from lowmt.languages import split_languages
from lowmt.models.pretrained.configuration import Provenance
from lowmt.planning.data import select_pair_corpora
from lowmt.planning.dependencies import INPUT_SECTION
from lowmt.planning.systems import SystemPlanner
from lowmt.report.content import Candidate, ReportContent
from lowmt.report.improvements import Improvements
from lowmt.workflow.jobs.data import SummarizeCleaningJob
from lowmt.workflow.jobs.evaluation import SelectFinalJob
from lowmt.workflow.jobs.reports import ExportJob, WriteReportJob, WriteSubmissionJob
from lowmt.workflow.jobs.selection import Selection
from lowmt.workflow.layout import get_corpus, get_translation_path


def plan_final_outputs(
    systems: SystemPlanner, graph: dict[str, list[str]], reasons: Mapping[str, str], improvements: Improvements
) -> None:
    config, plan, models = systems.config, systems.plan, systems.models
    for select in plan.select.values():
        if select.selection.direction not in plan.export:
            _plan_export(select.selection, systems)
        _plan_submissions(select, systems)
    data = systems.data
    dev = {direction: corpus for direction in config.directions if (corpus := data.find_set("dev", direction))}
    content = ReportContent(
        directions=config.directions,
        candidates={direction: job.candidates for direction, job in plan.export.items()},
        dev=dev,
        dev_translations={
            direction: {
                system: get_translation_path(system, direction, "dev")
                for system in [
                    *systems.get_systems(direction),
                    *(name for name in config.systems if f"{name}/{direction}/dev" in plan.read_translation),
                ]
            }
            for direction in dev
        },
        filtered_corpora=[get_corpus(name) for name in plan.filter],
        improvements=improvements,
        models=models.trained_models,
        graph=_remove_skipped_nodes(graph, systems),
        reasons=dict(reasons),
        notices=plan.notices,
        has_pretrained_model=any(model.pretrained_family for node in models.by_name.values() for model in node),
        versions={"lowmt": lowmt.__version__} | read_library_versions(),
    )
    plan.add_job(WriteReportJob(content=content))
    plan.add_job(SummarizeCleaningJob(corpora=[get_corpus(job.name) for job in plan.user_data_filter_jobs]))


def _plan_export(selection: Selection, systems: SystemPlanner) -> None:
    available, candidates = systems.get_systems(selection.direction), dict.fromkeys(selection.candidates, Candidate())
    for name in candidates.keys() & available.keys():
        system = available[name]
        candidates[name] = Candidate(
            system=system.config,
            corrections_path=system.correction.table_path if system.correction else None,
            training_corpora=[*system.training_corpora.values()],
            pretrained_ancestors=_list_pretrained_ancestors(system.marks, systems),
        )
        if apertium := system.config.apertium:
            validate_pipeline(read_mode(path := get_mode_path(apertium.mode, apertium.pairs)), path)
    memories, glossaries = (
        select_pair_corpora(corpora, selection.direction)
        for corpora in (systems.data.memories, systems.data.glossaries)
    )
    systems.plan.add_job(
        ExportJob(name=selection.direction, candidates=candidates, memories=memories, glossaries=glossaries)
    )


def _list_pretrained_ancestors(marks: frozenset[str], systems: SystemPlanner) -> list[Provenance]:
    """Return the pretrained models that a system with `marks` derives from, through weights or synthetic text."""
    provenances = (model.provenance for node in systems.models.by_name.values() for model in node if model.provenance)
    ancestors = {
        (provenance.name, provenance.revision): provenance
        for provenance in provenances
        if format_pretrained_mark(provenance.name) in marks
    }
    return [*ancestors.values()]


def _remove_skipped_nodes(graph: dict[str, list[str]], systems: SystemPlanner) -> dict[str, list[str]]:
    """Return `graph` without the nodes that are skipped for lack of text."""
    corpora, models = systems.corpora.lineages, systems.models.by_name
    empty = {
        f"{section}.{name}" for section in (INPUT_SECTION, "corpora") for name, keys in corpora.items() if not keys
    }
    empty |= {f"models.{name}" for name, trained in models.items() if not trained}
    return {
        node: [parent for parent in parents if parent not in empty]
        for node, parents in graph.items()
        if node not in empty
    }


def _plan_submissions(select: SelectFinalJob, systems: SystemPlanner) -> None:
    data = systems.data
    corpus = data.find_set(select.set_name, select.selection.direction)
    if select.set_name == "dev" or not corpus:
        return
    source_language, language = split_languages(select.selection.direction)
    sources = [
        source
        for source in systems.plan.read[corpus.id].sources
        if data.resolver.measure_source(
            {"kind": "is_wmt_source", "language": source_language}, source, partial(_is_wmt_source, source_language)
        )
    ]
    for number, source in enumerate(sources, 1):
        name = f"{FINAL}/{select.selection.direction}/{select.set_name}" + f".{number}" * (len(sources) > 1)
        systems.plan.add_job(
            WriteSubmissionJob(
                name=name, source=source, corpus=corpus, translation_path=select.outputs[0], language=language
            )
        )


def _is_wmt_source(language: str, source: Source) -> bool:
    """Return whether `source` is WMT XML whose source segments are in `language`."""
    from lowmt.data.archives import open_document
    from lowmt.data.formats import detect_format

    with open_document(file := source.files[0]) as document:
        if detect_format(document, source, file.language) != "xml":
            return False
        from lowmt.data.readers.labels import score_label_match
        from lowmt.data.readers.markup import read_wmt_source_language

        label = read_wmt_source_language(document)
    others = (score_label_match(label, other) for other in source.languages if other != language)
    return bool(label) and score_label_match(label, language) >= max(others, default=0)
