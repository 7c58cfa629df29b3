"""Plan the reading of outside systems' translations, and check their line counts before any job."""

from collections.abc import Iterable

from lowmt.config.data_schema import SourceEntry
from lowmt.data.corpus import Corpus
from lowmt.data.row_counts import matches_row_count
from lowmt.data.sources import Source
from lowmt.errors import LowmtError, suggest_name
from lowmt.evaluation.marks import OUTSIDE_SYSTEM_MARK
from lowmt.languages import split_languages
from lowmt.planning.data import DataPlanner
from lowmt.workflow.jobs.evaluation import ReadTranslationJob


def validate_outside_systems(data: DataPlanner) -> None:
    """Add a notice for each direction that the run lacks, and raise `LowmtError` for a set that cannot be scored."""
    for name, node in data.config.systems.items():
        for direction, entries_by_set in (node.translations or {}).items():
            config_key = f"systems.{name}.translations.{direction}"
            if direction not in data.directions:
                hint = suggest_name(direction, data.directions, "")
                data.plan.notices.append(f"{config_key} is skipped, since it is not a direction. {hint}".strip())
                continue
            for set_name in entries_by_set:
                _validate_set(f"{config_key}.{set_name}", set_name, direction, data)


def plan_outside_translations(references: Corpus, direction: str, data: DataPlanner) -> dict[str, list[str]]:
    """Plan the outside translations of the set `references`, and return each one's notes, by system."""
    return {
        name: _plan_translation(name, entries, references, direction, data)
        for name, node in data.config.systems.items()
        if (entries := (node.translations or {}).get(direction, {}).get(references.name))
    }


def _validate_set(config_key: str, set_name: str, direction: str, data: DataPlanner) -> None:
    corpora = {name: corpus for name in data.sets if (corpus := data.find_set(name, direction))}
    if set_name not in corpora:
        raise LowmtError(f"{config_key}: {direction} has no set `{set_name}`. {suggest_name(set_name, corpora)}")
    if (corpus := corpora[set_name]) in data.held_out:
        raise LowmtError(
            f"{config_key}: dev is held out from `data.train`, so its rows can change. Set `data.dev`, for example "
            f"to a copy of {corpus.text_path}."
        )
    if len(corpus.languages) == 1:
        raise LowmtError(f"{config_key}: `{set_name}` has no references to score it against. Add them to the set.")


def _plan_translation(
    name: str, entries: list[SourceEntry], references: Corpus, direction: str, data: DataPlanner
) -> list[str]:
    config_key, languages = f"systems.{name}.translations.{direction}.{references.name}", split_languages(direction)[1:]
    sources = [source for entry in entries for source in data.resolver.resolve_entry(config_key, entry, languages)]
    line_counts, set_counts = (
        _measure_lines(files, data) for files in (sources, data.plan.read[references.id].sources)
    )
    missing_count = blank_count = 0
    if line_counts and set_counts:
        line_count, row_count = (sum(total for total, _, _ in counts) for counts in (line_counts, set_counts))
        missing_count = row_count - line_count
        if not matches_row_count(line_count, line_counts[-1][2], row_count):
            raise LowmtError(
                f"{config_key}: {' + '.join(source.label for source in sources)} has {line_count:,} lines, not "
                f"counting trailing blank lines, and the set has {row_count:,} rows. Give one line for each row, and "
                "an empty line for a row without a translation."
            )
        blank_count = missing_count + sum(blank for _, blank, _ in line_counts)
    data.plan.add_job(
        ReadTranslationJob(
            name=f"{name}/{direction}/{references.name}", sources=sources, trailing_blank_count=missing_count
        )
    )
    return [OUTSIDE_SYSTEM_MARK, *([f"empty translations: {blank_count:,}"] if blank_count else [])]


def _measure_lines(sources: Iterable[Source], data: DataPlanner) -> list[tuple[int, int, int]]:
    """Return the `LineCounts` of each of `sources`, or nothing if a dry run has not downloaded one."""
    counts = [data.resolver.measure_source({"kind": "line_counts"}, source, _count_lines) for source in sources]
    return [*filter(None, counts)] if all(counts) else []


def _count_lines(source: Source) -> tuple[int, int, int]:
    from lowmt.data.translation_files import count_lines

    return count_lines(source)
