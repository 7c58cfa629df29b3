"""Describe pydantic's validation errors in terms of the config that the user wrote."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from lowmt.config.merging import NODE_SECTIONS, ConfigTree
from lowmt.config.schema import Config
from lowmt.config.settings import InvalidKeysError
from lowmt.errors import suggest_name

type KeyPath = list[str | int]


def list_validation_messages(error: ValidationError, tree: ConfigTree) -> list[tuple[KeyPath, str]]:
    """Return the location and the message of each invalid key in `tree`, or if there is none, of the first error."""
    if messages := [*_list_invalid_keys(error, tree)]:
        return messages
    # The schema's own validators raise `value_error`, and have the most specific messages.
    details = min(error.errors(), key=lambda details: details["type"] != "value_error")
    return [(find_key_path(details["loc"], tree), format_validation_error(details))]


def _list_invalid_keys(error: ValidationError, tree: ConfigTree) -> Iterator[tuple[KeyPath, str]]:
    for details in error.errors():
        if not isinstance(cause := details.get("ctx", {}).get("error"), InvalidKeysError):
            continue
        key_path = find_key_path(details["loc"], tree)
        for key, message in cause.messages_by_key.items():
            if not _is_inherited(key, key_path, tree):
                yield key_path, message
        if not details["loc"]:  # an invalid top-level key stops the validation before the sections
            try:
                Config.model_validate({key: tree[key] for key in tree.keys() - cause.keys})
            except ValidationError as section_error:
                yield from _list_invalid_keys(section_error, tree)


def _is_inherited(key: Any, key_path: KeyPath, tree: ConfigTree) -> bool:
    """Return whether the node at `key_path` has `key` through `like`, so that its template reports it."""
    match key_path:
        case [str(section), name] if section in NODE_SECTIONS:
            template = tree[section].get(str(tree[section][name].get("like")))
            return isinstance(template, dict) and key in template
    return False


def find_key_path(location: Sequence[str | int], tree: Any) -> KeyPath:
    """Return the steps of pydantic's `location` that exist in `tree`. Short forms and unions add other steps."""
    key_path = []
    for step in location:
        if (isinstance(tree, dict) and step in tree) or (isinstance(tree, list) and isinstance(step, int)):
            tree = tree[step]  # type: ignore[index]
            key_path.append(step)
    return key_path


def format_validation_error(error: Any) -> str:
    match error["type"]:
        case "value_error":
            return str(error["ctx"]["error"])
        case "missing":
            return f"the key `{error['loc'][-1]}` is missing. config/README.md describes it."
        case "literal_error":
            valid_values = error["ctx"]["expected"].split("'")[1::2]
            return f"`{error['input']}` is not a valid value. {suggest_name(str(error['input']), valid_values)}"
        case "model_type" | "dict_type" if str(error["input"]).lower() in {"none", "no", "off", "false"}:
            return f"expected a mapping of keys to values, not `{error['input']}`. To delete it, write `null`."
        case "model_type" | "dict_type":
            return f"expected a mapping of keys to values, not `{error['input']}`. config/README.md lists the keys."
        case _:
            return f"{error['msg'].replace('Input', 'This')}, but it is `{error['input']}`."
