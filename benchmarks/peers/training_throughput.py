"""Print the target tokens a second of each of lowmt's trainers, as JSON. Usage: training_throughput.py RUN DEVICE

RUN is a run directory that has specification.json, and DEVICE is `cuda` or `cpu`.
"""

import json
import os
import sys
import time
from pathlib import Path

from lowmt.environments.device import require_device
from lowmt.models.devices import configure_process
from lowmt.models.loading import load_backend
from lowmt.tokenization.vocabulary import Vocabulary
from lowmt.training.batching import BatchSampler, SamplerState
from lowmt.training.captured_trainer import CapturedTrainer
from lowmt.training.specification import TrainingSpecification
from lowmt.training.trainer import Trainer

WARMUP_SECONDS, MEASURED_SECONDS = 1, 4
THREAD_COUNT = 4


def measure_throughput(trainer_class: type[Trainer], planned_updates: int) -> dict[str, float]:
    """Return the tokens and the updates a second, and the seconds of the first update."""
    training = specification.training.model_copy(update={"updates": planned_updates, "schedule": "inverse_sqrt"})
    backend = load_backend(specification.backend, specification.architecture, specification.vocabulary_directory)
    backend.initialize_weights(model := backend.build_model(), training)
    trainer = trainer_class(model, training, device)
    sampler = BatchSampler(specification.data, Vocabulary(specification.vocabulary_directory), training)
    batches = trainer.iterate_batches(sampler, SamplerState())

    def run_updates(min_seconds: float, interval: int = trainer.updates_per_synchronization) -> tuple[int, int, float]:
        start_time, first_update, token_count = time.monotonic(), trainer.completed_updates, 0
        while not token_count or time.monotonic() - start_time < min_seconds:
            token_count += sum(trainer.run_update([next(batches)[0]], epoch=0) for _ in range(interval))
            trainer.synchronize_updates()
        return token_count, trainer.completed_updates - first_update, time.monotonic() - start_time

    *_, start_seconds = run_updates(0, interval=1)
    run_updates(WARMUP_SECONDS)
    token_count, update_count, seconds = run_updates(MEASURED_SECONDS)
    return {"tokens": token_count / seconds, "updates": update_count / seconds, "start_seconds": start_seconds}


os.chdir(sys.argv[1])
specification = TrainingSpecification.model_validate_json(Path("specification.json").read_bytes())
configure_process(device := require_device(sys.argv[2], threads=THREAD_COUNT))
modes = {"plain": (Trainer, 1)}
if device.type == "cuda":  # only a long training is compiled
    modes |= {"captured": (CapturedTrainer, 1), "compiled": (CapturedTrainer, 10**9)}
print(json.dumps({name: measure_throughput(*arguments) for name, arguments in modes.items()}))
