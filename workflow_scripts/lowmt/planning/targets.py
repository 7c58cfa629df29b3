"""Expand a directory that the user names as a target into the planned files under it."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from lowmt.errors import LowmtError, suggest_name
from lowmt.workflow.layout import EXPORTS, MODELS, RESULTS


def expand_target(
    target: str, outputs: Collection[Path], replica_groups: Mapping[str, Sequence[str]], *, allow_unknown: bool
) -> list[str]:
    """Return the `outputs` under the directory `target`. Any other target, such as a rule's name, stays as it is.

    The name of one of `replica_groups`, as in results/models/baseline, stands for each of its replicas.

    Snakemake would take the directory of a model that is not in the plan as up to date, if it exists. That raises
    `LowmtError`, unless `allow_unknown` says that the rules of another workflow may produce it.
    """
    path = Path(os.path.relpath(target))
    if RESULTS not in path.parents or path in outputs:
        return [target]
    if files := _list_outputs_under([path], outputs) or _list_outputs_under(
        _list_replica_paths(path, replica_groups), outputs
    ):
        return files
    section = next((directory for directory in (MODELS, EXPORTS) if path.is_relative_to(directory)), None)
    if allow_unknown or not section or path.is_file():
        return [target]
    siblings = {str(Path(*output.parts[: len(path.parts)])) for output in outputs if output.is_relative_to(section)}
    if path.parent == MODELS:
        siblings.update(str(MODELS / group) for group in replica_groups)
    hint = suggest_name(path.relative_to(section).as_posix(), (os.path.relpath(name, section) for name in siblings))
    raise LowmtError(f"The target {path} is not among this config's results in {section}. {hint}")


def _list_outputs_under(paths: Sequence[Path], outputs: Collection[Path]) -> list[str]:
    return [str(output) for output in outputs if any(map(output.is_relative_to, paths))]


def _list_replica_paths(path: Path, replica_groups: Mapping[str, Sequence[str]]) -> list[Path]:
    """Return `path` for each replica of the model that it names, as in `results/<section>/<model>/...`."""
    match path.relative_to(RESULTS).parts:
        case section, name, *remainder:
            return [Path(RESULTS, section, replica, *remainder) for replica in replica_groups.get(name, ())]
    return []
