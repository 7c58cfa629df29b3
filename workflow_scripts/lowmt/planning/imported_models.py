"""Plan the import of a user's fairseq checkpoint, and the fine-tuning of its descendants."""

from collections.abc import Iterable
from contextlib import suppress
from os.path import expanduser
from pathlib import Path

from lowmt.config.backends import DEFAULT_BACKEND
from lowmt.config.schema import ModelNode
from lowmt.config.settings import Architecture
from lowmt.config.systems import ModelDirectory
from lowmt.errors import LowmtError
from lowmt.evaluation.marks import IMPORTED_MODEL_MARK
from lowmt.languages import list_language_aliases, reverse_direction, split_languages
from lowmt.models.transformer.checkpoint_header import CheckpointHeader, read_checkpoint_header
from lowmt.models.transformer.import_specification import build_checkpoint_specification, read_dictionaries
from lowmt.planning.data import DataPlanner
from lowmt.planning.directions import resolve_directions
from lowmt.planning.planned_model import PlannedModel
from lowmt.planning.pretrained import get_fine_tuning_preset
from lowmt.planning.schedule import TrainingPreset
from lowmt.planning.state import PlanState
from lowmt.planning.stored_models import validate_path_keys
from lowmt.planning.vocabularies import PlannedVocabulary
from lowmt.workflow.jobs.models import ImportFairseqJob


def plan_checkpoint_import(name: str, path: Path, data: DataPlanner, state: PlanState) -> PlannedModel:
    """Return the model of the node `name`, whose `path` is a checkpoint."""
    config_key, node = f"models.{name}", data.config.models[name]
    validate_path_keys(name, node, "sentencepiece", "directions")
    if not node.sentencepiece:
        raise LowmtError(
            f"{config_key}.sentencepiece: a fairseq checkpoint needs the SentencePiece model that encoded its "
            "training data. Add this key. For a model of lowmt, name its directory in `path`."
        )
    sentencepiece_path = data.resolver.base_directory / expanduser(node.sentencepiece)
    for key, file_path in {"path": path, "sentencepiece": sentencepiece_path}.items():
        if not file_path.is_file():
            raise LowmtError(f"{config_key}.{key}: there is no file {file_path}.")
    try:
        header = read_checkpoint_header(path, str(path))
        directions = _resolve_checkpoint_directions(name, path, header, data)
        specification = build_checkpoint_specification(path, header, sentencepiece_path, directions)
        if not specification.is_tagged:
            _validate_recorded_languages(header, directions[0], data.directions)
    except LowmtError as error:
        raise LowmtError(f"{config_key}: {error}") from None
    digests = [*map(state.get_digest, specification.paths)]
    job = ImportFairseqJob(name=name, specification=specification, digests=digests, marks=[IMPORTED_MODEL_MARK])
    directory = ModelDirectory(path=data.plan.add_job(job).model_directory)
    return PlannedModel(
        directory=directory,
        directions=directions,
        vocabulary=PlannedVocabulary(
            f"{name}.imported",
            directory,
            specification.vocabulary_size,
            digest=specification.vocabulary_digest,
            is_imported=True,
            is_tagged=specification.is_tagged,
        ),
        backend=DEFAULT_BACKEND,
        architecture=specification.architecture,
        marks=frozenset(job.marks),
    )


def resolve_descendant_preset(
    name: str, node: ModelNode, directions: list[str], vocabulary: PlannedVocabulary, architecture: Architecture
) -> TrainingPreset:
    """Return the defaults for a descendant of an imported model. A size's learning rate would erase its weights."""
    if any(training.copying for training in (node, *node.each.values())):
        raise LowmtError(f"models.{name}.copying: the vocabulary of a fairseq checkpoint has no markers. Remove it.")
    if len(directions) > 1 and not vocabulary.is_tagged:
        raise LowmtError(
            f"models.{name}.directions: its parent has no target tags, so it can learn only one of "
            f"{', '.join(directions)}. Name that one."
        )
    preset = get_fine_tuning_preset("bart", architecture)
    return preset._replace(training=preset.training.model_copy(update={"copying": 0}))


def _validate_recorded_languages(header: CheckpointHeader, direction: str, run_directions: Iterable[str]) -> None:
    """Raise `LowmtError` if a side of the checkpoint records another language of the run than `direction` has.

    A code that the run does not know, such as `src`, contradicts nothing.
    """
    codes = [header.options.get(option) for option in ("source_lang", "target_lang")]
    run_languages = {language for run_direction in run_directions for language in split_languages(run_direction)}
    for code, language in zip(codes, split_languages(direction), strict=True):
        if not code or code == language:
            continue
        matches = {other for other in run_languages if code in (other, *list_language_aliases(other))}
        if matches and language not in matches:
            raise LowmtError(
                f"the checkpoint translates `{codes[0]}` to `{codes[1]}` and has no target tags, so it cannot "
                f"translate {direction}. Correct its `directions`."
            )


def _resolve_checkpoint_directions(name: str, path: Path, header: CheckpointHeader, data: DataPlanner) -> list[str]:
    """Return the node's `directions`, or else the one that the checkpoint's options or dictionaries imply."""
    node, run_directions = data.config.models[name], data.config.directions
    if node.directions:
        return resolve_directions(data.config, node)
    candidates = [*dict.fromkeys([*run_directions, *map(reverse_direction, run_directions)])]
    remedy = f"Add the direction that it translates, such as `directions: [{run_directions[0]}]`."
    if {"source_lang", "target_lang"} <= header.options.keys():
        if (direction := "{source_lang}-{target_lang}".format_map(header.options)) not in candidates:
            raise LowmtError(f"the checkpoint calls its direction `{direction}`, which this run lacks. {remedy}")
        return [direction]
    # fairseq records no languages unless its command line names them.
    fitting_directions = []
    for direction in candidates:
        with suppress(LowmtError):
            read_dictionaries(path, header, direction)
            fitting_directions.append(direction)
    if len(fitting_directions) <= 1:
        return fitting_directions or run_directions[:1]  # whose dictionaries then raise the specific error
    directions = [direction for direction in fitting_directions if direction in run_directions]
    if len(directions) > 1:
        raise LowmtError(f"the checkpoint does not record its languages. {remedy}")
    data.plan.notices.append(
        f"models.{name} does not record its languages, and is assumed to translate {directions[0]}. If it does not, "
        "set its `directions`."
    )
    return directions
