"""Plan a synthetic corpus: back-translation, forward translation, or transductive ensemble learning."""

from lowmt.config.schema import APERTIUM
from lowmt.config.settings import Decoding
from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError
from lowmt.evaluation.marks import TRANSDUCTIVE_MARK
from lowmt.languages import reverse_direction, split_languages
from lowmt.planning.corpora import CorpusLineage, CorpusPlanner
from lowmt.planning.corpus_size import CorpusSize, sum_sizes
from lowmt.planning.directions import resolve_directions
from lowmt.planning.systems import SystemPlanner
from lowmt.workflow.jobs.translation import ExtractSourceJob, SynthesizeJob
from lowmt.workflow.layout import get_corpus


def plan_synthetic_corpus(name: str, systems: SystemPlanner) -> dict[str, CorpusLineage]:
    """Plan the translations of the corpus node `name`, and return them by the direction that they may train."""
    directions = resolve_directions(systems.config, systems.config.corpora[name])
    return {direction: lineage for direction in directions if (lineage := _plan_direction(name, direction, systems))}


def _plan_direction(name: str, direction: str, systems: SystemPlanner) -> CorpusLineage | None:
    plan, node = systems.plan, systems.config.corpora[name]
    teacher_direction = direction if node.translate == "forward" else reverse_direction(direction)
    language = split_languages(teacher_direction)[0]
    teachers = {
        teacher_name: systems.require_teacher(f"corpora.{name}.with", teacher_name, teacher_direction)
        for teacher_name in node.teachers or ()
        if teacher_name != APERTIUM or teacher_direction in systems.config.apertium
    }
    inputs = _find_input_corpora(name, teacher_direction, systems.corpora)
    if not inputs or not teachers:
        missing = f"{language} text" if teachers else f"`apertium` mode for {teacher_direction}"
        plan.notices.append(f"corpora.{name} is skipped for {direction}, since there is no {missing}.")
        return None
    corpora, size = [corpus for corpus, _ in inputs], sum_sizes(size for _, size in inputs)
    sample_size = node.sample.get(direction) if isinstance(node.sample, dict) else node.sample
    if not sample_size and not node.transductive:
        dimensions = {
            teacher_name: plan.model_dimensions[model.path]
            for teacher_name, teacher in teachers.items()
            for model in teacher.config.models[:1]
        }
        sample_size = systems.budget.resolve_sample_size(name, direction, size, dimensions)
    size = size.scale(min(sample_size / size.row_count, 1) if sample_size else 1)
    output = get_corpus(f"{name}.raw/{direction}")
    (source_path,) = plan.add_job(
        ExtractSourceJob(name=output.id, corpora=corpora, language=language, sample_size=sample_size)
    ).outputs
    decoding = node.get_explicit_values(Decoding)
    shards_by_teacher = {
        teacher_name: systems.add_translation(
            f"{output.id}/{teacher_name}", teacher.override_decoding(decoding), teacher_direction, source_path, size
        )
        for teacher_name, teacher in teachers.items()
    }
    plan.add_job(
        SynthesizeJob(
            name=output.id,
            source_path=source_path,
            source_language=language,
            languages=output.languages,
            shards_by_teacher=shards_by_teacher,
        )
    )
    plan.corpus_sizes[output.text_path] = size.scale(len(teachers))
    marks = {mark for teacher in teachers.values() for mark in teacher.marks}
    if node.transductive:
        marks.add(TRANSDUCTIVE_MARK)
    else:
        marks.update(*(systems.corpora.get_lineage(corpus).marks for corpus in corpora))
    return CorpusLineage(
        {output.id: (output, plan.corpus_sizes[output.text_path])},
        source_sets=frozenset(["dev", "test"] if node.transductive else []),
        is_synthetic=True,
        marks=frozenset(marks),
    )


def _find_input_corpora(name: str, direction: str, corpora: CorpusPlanner) -> list[tuple[Corpus, CorpusSize]]:
    """Return the parents of the node `name` that contain text to translate in `direction`."""
    node = corpora.config.corpora[name]
    if node.transductive:
        sets = filter(None, (corpora.data.find_set(parent, direction) for parent in node.parents))
        return [(corpus, corpora.data.estimate_size(corpus)) for corpus in sets]
    language, inputs = split_languages(direction)[0], []
    for corpus in (corpus for parent in node.parents for corpus in corpora.require_corpora(parent)):
        lineage = corpora.get_lineage(corpus)
        has_matching_key = corpus.key in {language, direction, reverse_direction(direction)}
        if has_matching_key or (lineage.is_synthetic and language in corpus.languages):
            # Machine output can be a source again, but a back-translation's target must be real text.
            has_synthetic_target = lineage.is_synthetic and node.translate == "back"
            if lineage.source_sets or TRANSDUCTIVE_MARK in lineage.marks or has_synthetic_target:
                raise LowmtError(
                    f"corpora.{name}.from: `{corpus.name}` is not real training text. Name the corpus that it is "
                    "derived from."
                )
            inputs.append((corpus, lineage.size))
    return inputs
