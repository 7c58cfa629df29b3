"""Write a model's directory from a finished training."""

import shutil
from pathlib import Path

from lowmt.models.loading import load_backend
from lowmt.models.manifest import ModelManifest
from lowmt.storage.file_names import VOCABULARY_FILES
from lowmt.training.checkpoints import CheckpointDirectory
from lowmt.training.history import select_best_validations, write_history
from lowmt.training.specification import TrainingSpecification


def write_final_model(
    specification: TrainingSpecification,
    checkpoint_directory: Path,
    average_count: int,
    marks: list[str],
    output_directory: Path,
) -> None:
    """Average the `average_count` checkpoints of the lowest dev loss, and write the model with its vocabulary."""
    checkpoints = CheckpointDirectory(checkpoint_directory)
    history = checkpoints.load_history()
    updates = [validation.update for validation in select_best_validations(history, average_count)]
    backend = load_backend(specification.backend, specification.architecture, specification.vocabulary_directory)
    model = backend.build_model().eval()
    model.load_state_dict(checkpoints.average_weights(updates))
    backend.save_model(model, output_directory)
    for name in VOCABULARY_FILES:
        shutil.copyfile(specification.vocabulary_directory / name, output_directory / name)
    write_history(history, output_directory)
    ModelManifest(
        backend=specification.backend,
        directions=[] if specification.noise else specification.directions,
        marks=marks,
        pieces=len(backend.vocabulary),
        architecture=specification.architecture,
        training=specification.training,
        averaged_updates=sorted(updates),
        pretrained=backend.pretrained,
    ).save(output_directory)
