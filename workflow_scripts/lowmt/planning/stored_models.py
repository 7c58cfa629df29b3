"""Load the manifests of models from another run, which a node names by `path`."""

import json
from pathlib import Path

from lowmt.config.schema import ModelNode
from lowmt.config.settings import Decoding
from lowmt.config.systems import ModelDirectory
from lowmt.errors import LowmtError
from lowmt.evaluation.marks import STORED_MODEL_MARK
from lowmt.models.manifest import load_model_manifest, suggest_model_directory
from lowmt.planning.planned_model import PlannedModel
from lowmt.planning.state import PlanState
from lowmt.planning.vocabularies import PlannedVocabulary
from lowmt.storage.digests import hash_text
from lowmt.storage.file_names import MODEL_FILES, MODEL_MANIFEST, SENTENCEPIECE_MODEL, SPELLING_TABLE


def validate_path_keys(name: str, node: ModelNode, *other_keys: str) -> None:
    """Raise `LowmtError` if `node` has a key besides `path`, the search settings and `other_keys`."""
    for key in sorted(node.model_fields_set - {"path", "like", *Decoding.model_fields, *other_keys}):
        raise LowmtError(
            f"models.{name}.{key}: a model from a `path` is trained already. To train it further, add a model "
            f"with `init: {name}`."
        )


def load_stored_models(name: str, node: ModelNode, path: Path, state: PlanState) -> list[PlannedModel]:
    """Return the model in `path`, or those in its subdirectories, which must share one vocabulary."""
    from lowmt.tokenization.vocabulary import PROMPT_KEY

    validate_path_keys(name, node)
    directories = _find_model_directories(f"models.{name}.path", path, state)
    manifests = [load_model_manifest(directory.path) for directory in directories]
    prompt = json.loads((directories[0].path / SPELLING_TABLE).read_bytes()).get(PROMPT_KEY)
    vocabulary = PlannedVocabulary(
        f"{name}.stored",
        directories[0],
        manifests[0].pieces,
        digest=state.get_digest(directories[0].path / SENTENCEPIECE_MODEL),
        is_imported=bool(prompt) and not manifests[0].pretrained,  # a learned vocabulary stores no prompt
        is_tagged=not prompt or bool(prompt["pieces"]),
    )
    return [
        PlannedModel(
            directory=directory,
            directions=manifest.directions,
            vocabulary=vocabulary,
            backend=manifest.backend,
            architecture=manifest.architecture,
            marks=frozenset([*manifest.marks, STORED_MODEL_MARK]),
            pretrained_family=manifest.pretrained.structure.family if manifest.pretrained else None,
            provenance=manifest.pretrained,
        )
        for directory, manifest in zip(directories, manifests, strict=True)
    ]


def _find_model_directories(config_key: str, path: Path, state: PlanState) -> list[ModelDirectory]:
    manifest_paths = [*path.glob(MODEL_MANIFEST)] or sorted(path.glob(f"*/{MODEL_MANIFEST}"))
    if not manifest_paths:
        raise LowmtError(f"{config_key}: {path} contains no lowmt model. {suggest_model_directory(path)}")
    directories = []
    for directory in (manifest_path.parent for manifest_path in manifest_paths):
        if missing := [name for name in MODEL_FILES if not (directory / name).is_file()]:
            raise LowmtError(f"{config_key}: {directory} lacks {', '.join(missing)}. Copy the model's whole directory.")
        digests = " ".join(state.get_digest(directory / name) for name in MODEL_FILES)
        directories.append(ModelDirectory(path=directory, digest=hash_text(digests)))
    if len({state.get_digest(directory.path / SENTENCEPIECE_MODEL) for directory in directories}) > 1:
        raise LowmtError(f"{config_key}: the models in {path} have different vocabularies. Name one subdirectory.")
    return directories
