"""A training's TensorBoard events.

They are stored beside its checkpoints, so they follow the cache: a resumed training continues them, and a restored
config shows its own again. A link under `TENSORBOARD_LOGS` gives them the model's name.
"""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from lowmt.workflow.layout import TENSORBOARD_LOGS

if TYPE_CHECKING:
    from lowmt.training.statistics import ScalarWriter

logger = logging.getLogger(__name__)

EVENTS_DIRECTORY = "events"
FLUSH_INTERVAL_SECONDS = 10


def open_event_writer(checkpoint_directory: Path, first_update: int) -> ScalarWriter:
    """Return a writer. TensorBoard discards what an earlier attempt logged for `first_update` and later ones."""
    from torch.utils.tensorboard import SummaryWriter

    directory = checkpoint_directory / EVENTS_DIRECTORY
    writer: ScalarWriter = SummaryWriter(directory, purge_step=first_update, flush_secs=FLUSH_INTERVAL_SECONDS)
    return writer


def link_events(checkpoint_directory: Path, model_name: str) -> None:
    """Make the events in `checkpoint_directory` the TensorBoard run `model_name`."""
    directory, link = checkpoint_directory / EVENTS_DIRECTORY, TENSORBOARD_LOGS / model_name
    directory.mkdir(parents=True, exist_ok=True)
    link.parent.mkdir(parents=True, exist_ok=True)
    try:
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(directory.resolve(), link.parent.resolve()))  # the run directory may move
    except OSError as error:
        logger.warning("Cannot link %s: %s. The TensorBoard events are in %s.", link, error.strerror, directory)
