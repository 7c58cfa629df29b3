"""Check that the keys of a source entry agree with each other and with its languages."""

from collections.abc import Collection

from lowmt.config.data_schema import SourceEntry
from lowmt.data.datasets.dataset import DATASET_SCHEME
from lowmt.data.sources import Source
from lowmt.errors import LowmtError, suggest_name


def get_file_option(value: str | dict[str, str] | None, language: str | None) -> str | None:
    """Return the `value` of `member`, `sha256` or `encoding` that applies to the file of `language`."""
    return value.get(language or "") if isinstance(value, dict) else value


def validate_file_options(config_key: str, entry: SourceEntry, path_keys: Collection[str]) -> None:
    if isinstance(entry.encoding, dict) and entry.encoding.keys() - path_keys:
        raise LowmtError(f"{config_key}: `encoding` names a language that has no separate file in `path`.")
    if isinstance(entry.sha256, dict) and entry.sha256.keys() != set(path_keys):
        raise LowmtError(f"{config_key}: `sha256` must have the structure of `path`: one checksum for each file.")


def resolve_languages(config_key: str, entry: SourceEntry, languages: list[str], *, allow_one_side: bool) -> list[str]:
    """Return those of `languages` that `entry` provides. Without `allow_one_side`, it must provide all of them."""
    for option, mapping in {"path": entry.path, "member": entry.member, "columns": entry.columns}.items():
        if isinstance(mapping, dict):
            _reject_unknown_languages(config_key, mapping, languages)
            missing = [language for language in languages if language not in mapping]
            if not mapping or (missing and not allow_one_side):
                item = "column" if option == "columns" else "file"
                raise LowmtError(f"{config_key}: `{missing[0]}` is missing. Add its {item}.")
            languages = [language for language in languages if language in mapping]
    if entry.split and len(languages) > 1:
        raise LowmtError(f"{config_key}: `split` would misalign the two sides. It applies only to `data.mono`.")
    return languages


def validate_distinct_files(source: Source) -> None:
    first, *others = source.files
    if others and (first.path, first.member) == (others[0].path, others[0].member) and first.path.suffix != ".zip":
        raise LowmtError(
            f"{source.config_key}: both languages name {first.label}. If it contains both, list it once, without "
            "a language."
        )


def _reject_unknown_languages(config_key: str, entry_languages: Collection[str], languages: list[str]) -> None:
    for name in entry_languages:
        if name in languages:
            continue
        if f"{name}:" == DATASET_SCHEME:
            raise LowmtError(f"{config_key}: write a dataset id without a space after the colon: `{DATASET_SCHEME}ID`.")
        if name in SourceEntry.model_fields:
            files = ", ".join(f"{language}: a.{language}" for language in languages)
            raise LowmtError(f"{config_key}: `{name}` needs the long form: `{{path: {{{files}}}, {name}: ...}}`.")
        raise LowmtError(f"{config_key}: `{name}` is not one of its languages. {suggest_name(name, languages)}")
