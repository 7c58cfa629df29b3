"""Toy models for the tests that run in the nmt environment. They use a GPU where there is one."""

from pathlib import Path

import torch

from lowmt.config.settings import Architecture, Averaging, Training
from lowmt.config.systems import ModelDirectory
from lowmt.environments.device import require_device
from lowmt.training.checkpoints import CheckpointDirectory
from lowmt.training.loop import build_trainer, train_model
from lowmt.training.specification import WeightedDatasets
from lowmt.workflow.jobs.models import TrainJob
from prepared import VOCABULARY_DIRECTORY, build_tokenizer, encode_dataset
from toy import generate_rows

torch.set_num_threads(1)  # a second thread gains nothing at this size, and stalls on a busy machine
DEVICE = require_device("cuda" if torch.cuda.is_available() else "cpu")
ROWS = generate_rows(["en", "xx"], 560)
TRAIN, DEV = ROWS[:500], ROWS[500:]
ARCHITECTURE = Architecture(encoder_layers=1, decoder_layers=1, width=32, ffn=64, heads=2)


def build_job(parent=None, average=1, dev=DEV[:20], architecture=ARCHITECTURE, vocabulary_size=450, **training):
    build_tokenizer({"en-xx": ROWS}, vocabulary_size)
    defaults = {"updates": 12, "validate_every": 4, "warmup": 2, "batch_tokens": 400, "learning_rate": 0.02}
    return TrainJob(
        name="toy/shared",
        vocabulary=ModelDirectory(path=VOCABULARY_DIRECTORY),
        parents={"parent": ModelDirectory(path=Path(parent))} if parent else {},
        data=[WeightedDatasets(weight=1, datasets=[encode_dataset("clean", "en-xx", TRAIN)])],
        dev=[encode_dataset("dev", "en-xx", dev)],
        architecture=architecture,
        training=Training(**defaults | training),
        averaging=Averaging(average=average),
    )


def create_trainer(job, device=DEVICE):
    return build_trainer(job.build_specification(), device)[0]


def train_in_directory(job, name, device=DEVICE, open_writer=None):
    Path(name).mkdir(exist_ok=True)
    train_model(job.build_specification(), device, Path(name), open_writer)
    return CheckpointDirectory(Path(name)).load_state()


def measure_distance(weights, other_weights):
    return sum((tensor.cpu() - other_weights[name].cpu()).square().sum() for name, tensor in weights.items()) ** 0.5


def assert_close_with_gradients(actual, expected, inputs, expected_inputs=None, **tolerance):
    torch.testing.assert_close(actual, expected, **tolerance)
    gradients = [
        torch.autograd.grad(2 * actual.sum(), inputs),
        torch.autograd.grad(2 * expected.sum(), expected_inputs or inputs),
    ]
    torch.testing.assert_close(*gradients, **tolerance)
