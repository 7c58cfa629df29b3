"""Split the entries of a set with several references into one ordinary entry for each reference."""

from collections.abc import Sequence
from typing import Any

from lowmt.config.data_schema import SetEntry, SourceEntry
from lowmt.errors import LowmtError

FILE_OPTIONS = ("path", "member", "sha256")


def split_references(config_key: str, entries: Sequence[SetEntry]) -> tuple[str, list[list[SourceEntry]]]:
    """Return the language that has a list of files, or "", and `entries` with each of those files in turn."""
    shapes = {shape for entry in entries for shape in _list_shapes(entry) or [("", 1)]}
    if len(shapes) > 1:
        raise LowmtError(
            f"{config_key}: a list of files is a list of references. Only one language can have it, and it must have "
            "the same length in each source of the set. To join files, list several sources."
        )
    ((language, count),) = shapes
    return language, [[_select_reference(entry, language, index) for entry in entries] for index in range(count)]


def _list_shapes(entry: SetEntry) -> list[tuple[str, int]]:
    """Return the language and the length of each list of files in `entry`."""
    return [
        (language, len(files))
        for values in _get_file_mappings(entry).values()
        for language, files in values.items()
        if isinstance(files, list)
    ]


def _select_reference(entry: SetEntry, language: str, index: int) -> SourceEntry:
    changes = {
        option: values | {language: values[language][index]}
        for option, values in _get_file_mappings(entry).items()
        if isinstance(values.get(language), list)
    }
    return entry.model_copy(update=changes)


def _get_file_mappings(entry: SetEntry) -> dict[str, dict[str, Any]]:
    return {option: values for option in FILE_OPTIONS if isinstance(values := getattr(entry, option), dict)}
