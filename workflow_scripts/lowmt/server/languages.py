"""Match the BCP 47 tags that clients send to an export's languages."""

from collections.abc import Collection

from lowmt.data.readers.language_names import is_script_code
from lowmt.errors import LowmtError
from lowmt.languages import format_language_tag


def match_language(tag: str, languages: Collection[str]) -> str:
    """Return the one of `languages` that `tag` names. CAT tools add a region, as in `en-US`."""
    subtags = _split_subtags(tag)
    exact_matches = [language for language in languages if _split_subtags(language) == subtags]
    matches = exact_matches or [language for language in languages if _is_compatible(_split_subtags(language), subtags)]
    if len(matches) != 1:
        raise LowmtError(f"{tag} is not supported. Choose from: {', '.join(map(format_language_tag, languages))}.")
    return matches[0]


def _split_subtags(tag: str) -> list[str]:
    return format_language_tag(tag).lower().split("-")


def _is_compatible(subtags: list[str], other_subtags: list[str]) -> bool:
    """Return whether two tags have the same language, and do not name different scripts."""
    return subtags[0] == other_subtags[0] and len({*filter(is_script_code, subtags[1:] + other_subtags[1:])}) <= 1
