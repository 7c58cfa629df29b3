"""Match the config's languages to the language tags of a dataset id, such as `es` to `spa`."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from lowmt.data.readers.labels import Tag, parse_tag
from lowmt.data.readers.language_names import get_default_script
from lowmt.errors import LowmtError
from lowmt.languages import get_base_code, list_language_aliases


def match_sides(
    tags: Sequence[str], languages: Sequence[str], columns: Mapping[str, int | str] | None, *, allow_one_side: bool
) -> dict[str, int]:
    """Return the index in `tags` of each language, as `columns` gives it or else by its code.

    With `allow_one_side`, a monolingual dataset may provide only one of `languages`.
    """
    if len(tags) < len(languages) and not allow_one_side:
        raise LowmtError(f"this dataset is monolingual, in {tags[0]}. Move it to `data.mono`.")
    if columns:
        sides = {language: _find_configured_side(tags, columns[language]) for language in languages}
        if len(set(sides.values())) < len(sides):
            raise LowmtError("`columns` selects one side twice. Give each language its own.")
        return sides
    count = min(len(tags), len(languages))
    assignments = [
        dict(zip(subset, indices, strict=True))
        for subset in ([languages] if count == len(languages) else [[language] for language in languages])
        for indices in permutations(range(len(tags)), count)
    ]
    scores = [[score_tag(tags[index], language) for language, index in sides.items()] for sides in assignments]
    totals = [sum(side_scores) if all(side_scores) else 0 for side_scores in scores]
    if max(totals) and totals.count(max(totals)) == 1:
        return assignments[totals.index(max(totals))]
    _, closest = max(zip(map(sum, scores), assignments, strict=True), key=lambda pair: pair[0])
    example = ", ".join(f"{language}: {tags[index]}" for language, index in closest.items())
    raise LowmtError(
        f"this dataset is in {' and '.join(tags)}, which cannot be matched to {' and '.join(languages)}. Choose "
        f"another id, or if this one is right, assign its sides: `{{path: mtdata:ID, columns: {{{example}}}}}`."
    )


def _find_configured_side(tags: Sequence[str], column: int | str) -> int:
    index = tags.index(column) if column in tags else column - 1 if isinstance(column, int) else len(tags)
    if index >= len(tags):
        raise LowmtError(f"`columns` selects `{column}`, but the sides of this dataset are {' and '.join(tags)}.")
    return index


def score_tag(tag: str, language: str) -> int:
    """Return 0 if `tag` is another language, script or region than `language`. A closer match scores higher."""
    tag_aliases, aliases = ({*map(str.casefold, list_language_aliases(code))} for code in (tag, language))
    if tag_aliases.isdisjoint(aliases):
        return 0
    actual, expected = (parse_tag(code) or Tag(get_base_code(code)) for code in (tag, language))
    if expected.script and expected.script != (actual.script or get_default_script(actual.name, actual.region)):
        return 0
    if expected.region and actual.region and expected.region != actual.region:
        return 0
    return 1 + (actual.script == expected.script) + (actual.region == expected.region)
