import logging
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from events import read_curves
from lowmt.config.settings import Training
from lowmt.errors import LowmtError
from lowmt.models.loading import load_weights
from lowmt.models.manifest import load_model_manifest
from lowmt.models.transformer.module import Transformer
from lowmt.storage.disk_space import is_disk_full
from lowmt.training import checkpoints, distributed
from lowmt.training.batching import Batch
from lowmt.training.checkpoints import CheckpointDirectory, TrainingProgress, TrainingState
from lowmt.training.history import Validation, select_best_validations
from lowmt.training.optimizers import Optimizers
from lowmt.training.schedules import should_stop_early
from lowmt.workflow.tensorboard_events import open_event_writer
from lowmt.workflow.training import run_training_job
from models import DEVICE, build_job, create_trainer, measure_distance, train_in_directory


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_train_model_resumes_to_identical_weights_after_kill_during_save(optimizer, monkeypatch):
    job = build_job(optimizer=optimizer, accumulate=4, guidance=1, dropout_ramp=2, copying=0.3)
    expected = train_in_directory(job, "uninterrupted").weights
    with monkeypatch.context() as patch:
        remaining_syncs = [None] * 3  # both files of the first validation, and one of the second
        patch.setattr(os, "fsync", lambda _: remaining_syncs.pop())
        with pytest.raises(IndexError):
            train_in_directory(job, "killed")
    assert CheckpointDirectory(Path("killed")).load_state().progress.update == 4
    torch.testing.assert_close(train_in_directory(job, "killed").weights, expected, rtol=0, atol=0)


def test_train_model_saves_between_validations_and_survives_full_disk(monkeypatch):
    job, directory = build_job(validate_every=12), CheckpointDirectory(Path("full"))
    expected, save_tensor_file = train_in_directory(job, "uninterrupted").weights, checkpoints.save_tensor_file

    def save_to_full_disk(path, **content):
        if content.get("update") == 6:
            path.with_name(f"{path.name}.0.partial").symlink_to("/dev/full")
        save_tensor_file(path, **content)

    with monkeypatch.context() as patch:
        patch.setattr("lowmt.training.loop.SAVE_INTERVAL_SECONDS", 0)
        patch.setattr("lowmt.training.loop.CapturedTrainer.updates_per_synchronization", 1)
        patch.setattr("lowmt.storage.atomic.token_hex", lambda _: "0")
        patch.setattr(checkpoints, "save_tensor_file", save_to_full_disk)
        with pytest.raises((OSError, RuntimeError)) as failure:
            train_in_directory(job, "full")
    assert is_disk_full(failure.value)
    assert ([*directory.path.iterdir()], directory.load_state().progress.update) == ([directory.state_path], 5)
    torch.testing.assert_close(train_in_directory(job, "full").weights, expected, rtol=0, atol=0)


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="two processes cannot share a GPU")
@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [({"accumulate": 2, "dropout": 0.1}, 1e-6), ({"dropout": 0, "optimizer": "adam", "learning_rate": 0.002}, 0.1)],
    ids=["a batch each", "half a batch each"],
)
def test_two_processes_match_one(settings, tolerance, monkeypatch):
    monkeypatch.setattr("lowmt.workflow.training.get_log_path", lambda: "train.log")
    monkeypatch.setattr(os, "environ", os.environ.copy())
    job = build_job(**settings)
    initial = create_trainer(job).model.state_dict()
    expected = train_in_directory(job, "single", open_writer=open_event_writer).weights
    actual = load_weights(run_training_job(job, replace(DEVICE, count=2)))
    assert "2 processes" in Path("train.log").read_text()
    assert measure_distance(actual, expected) < tolerance * measure_distance(initial, expected)
    assert len([*Path("logs/tensorboard/toy/shared").iterdir()]) == 1
    curves, expected_curves = read_curves("logs/tensorboard")["toy/shared"], read_curves("single")["events"]
    for tag in ("loss/train", "gradient_norm"):
        np.testing.assert_allclose(curves[tag], expected_curves[tag], rtol=max(tolerance, 1e-4))


@pytest.mark.parametrize("batch_count", [1, 2, 3, 8])
def test_shard_batches_assigns_each_row_once_for_any_split_counts(batch_count, monkeypatch):
    rows, shards = np.arange(7 * batch_count).reshape(batch_count, 7, 1), []
    monkeypatch.setattr(distributed, "get_world_size", lambda: 4)
    for rank, split_count in enumerate([1, 2, 16, 1]):
        monkeypatch.setattr(distributed, "get_rank", lambda rank=rank: rank)
        shards += distributed.shard_batches([Batch(batch, batch) for batch in rows], split_count).values()
    assert sorted(row for shard in shards for row in shard.target.flat) == [*rows.flat]


def test_trainer_splits_batches_when_out_of_memory(monkeypatch):
    job, encode = build_job(dropout=0, optimizer="adam", learning_rate=0.002), Transformer._run_encoder
    initial, expected = create_trainer(job).model.state_dict(), train_in_directory(job, "whole").weights

    def encode_with_little_memory(model, source, *arguments):
        if source.numel() > 150:
            raise torch.OutOfMemoryError
        return encode(model, source, *arguments)

    monkeypatch.setattr(Transformer, "_run_encoder", encode_with_little_memory)
    assert measure_distance(train_in_directory(job, "split").weights, expected) < 0.1 * measure_distance(
        initial, expected
    )


def test_train_model_starts_from_parent():
    parent = run_training_job(build_job(updates=40, validate_every=40), DEVICE)
    tuned, scratch = (
        train_in_directory(build_job(start, updates=2), name) for name, start in {"a": parent, "b": None}.items()
    )
    assert tuned.progress.history[0].dev_loss < scratch.progress.history[0].dev_loss - 2


def test_train_model_stops_early_when_dev_loss_stalls():
    history = [Validation(update, loss, 0) for update, loss in enumerate([5, 3, 4, 3], 1)]
    assert [should_stop_early(history, Training(patience=patience, updates=4)) for patience in (0, 2, 3)] == [
        False,
        True,
        False,
    ]
    assert not should_stop_early(history, Training(patience=2, updates=6))
    job = build_job(dev=[("the goat", "🙂 Ζωή")], updates=500, patience=2, schedule="inverse_sqrt")
    assert train_in_directory(job, "a").progress.update < 100


def test_train_model_reports_nan_loss():
    with pytest.raises(LowmtError, match=r"became NaN.*`learning_rate`"):
        train_in_directory(build_job(learning_rate=1e30), "a")


def test_run_training_job_reuses_checkpoints_for_new_average():
    def get_checkpoint_times():
        return {path: path.stat().st_mtime_ns for path in Path("work/train").glob("*/*.pt")}

    run_training_job(build_job(), DEVICE)
    expected = get_checkpoint_times()
    assert load_model_manifest(run_training_job(build_job(average=3), DEVICE)).averaged_updates == [4, 8, 12]
    assert get_checkpoint_times() == expected != {}


def test_run_training_job_explains_retraining_and_keeps_earlier_training(caplog):
    run_training_job(build_job(updates=2), DEVICE)
    (earlier,) = Path("work/train").iterdir()
    caplog.clear()
    with caplog.at_level(logging.INFO):
        run_training_job(build_job(updates=2, seed=2), DEVICE)
    assert (
        caplog.messages[0]
        == f"Training again, because `seed` was 1 and is 2. The earlier training is kept in {earlier}."
    )
    assert (earlier / "update-2.pt").exists()


def test_average_weights_is_mean_of_best_checkpoints(tmp_path):
    directory, history = CheckpointDirectory(tmp_path), []
    for update, loss in enumerate([9, 4, 2, 8, 3, 7, 6, 5]):
        history.append(Validation(update, loss, 0))
        directory.save_state(
            TrainingState(TrainingProgress(update, history=history), {"w": torch.tensor([update, update**2.0])}, [])
        )
    updates = [validation.update for validation in select_best_validations(history, 3)]
    assert directory.average_weights(updates)["w"].tolist() == pytest.approx([(1 + 2 + 4) / 3, (1 + 4 + 16) / 3])
    assert sorted(path.stem[-1] for path in tmp_path.glob("update-*")) == list("12467")


@pytest.mark.parametrize(
    ("owner", "method"), [(Transformer, "to"), (Transformer, "_run_encoder"), (Optimizers, "step")]
)
def test_train_model_names_parameter_count_and_remedies_when_out_of_memory(owner, method, monkeypatch):
    def raise_out_of_memory(*_):
        raise torch.OutOfMemoryError

    job = build_job()
    millions = sum(parameter.numel() for parameter in create_trainer(job).parameters) / 1e6
    monkeypatch.setattr(owner, method, raise_out_of_memory)
    with pytest.raises(LowmtError, match=rf"Training {millions:.1f} million parameters .* GPU .*`pretrained`.*`size`"):
        train_in_directory(job, "too_large")
