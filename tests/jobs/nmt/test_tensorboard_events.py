import math
from pathlib import Path

import pytest
import torch

from events import read_curves
from lowmt.tokenization.vocabulary import Vocabulary
from lowmt.training import loop
from lowmt.training.batching import BatchSampler, SamplerState
from lowmt.training.checkpoints import CheckpointDirectory
from lowmt.training.history import read_history
from lowmt.training.statistics import UpdateStatistics
from lowmt.workflow.tensorboard_events import open_event_writer
from lowmt.workflow.training import run_training_job
from models import DEVICE, build_job, create_trainer, train_in_directory


def read_model_curves(log_directory="logs/tensorboard"):
    ((name, curves),) = read_curves(log_directory).items()
    assert name == "toy/shared"
    return curves


def test_run_training_job_continues_curves_after_kill(monkeypatch):
    monkeypatch.setattr(loop, "LOG_INTERVAL_UPDATES", 2)
    monkeypatch.setattr(loop.CapturedTrainer, "updates_per_synchronization", 1)
    job, save_state, visible_steps = build_job(warmup=4), CheckpointDirectory.save_state, []
    train_in_directory(job, "uninterrupted", open_writer=open_event_writer)
    expected = read_curves("uninterrupted")["events"]

    def kill_at_second_save(checkpoints, state):
        visible_steps.append([step for step, _ in read_model_curves()["loss/train"]])
        if state.progress.update == 8:
            raise KeyboardInterrupt
        save_state(checkpoints, state)

    with monkeypatch.context() as patch:
        patch.setattr(CheckpointDirectory, "save_state", kill_at_second_save)
        with pytest.raises(KeyboardInterrupt):
            run_training_job(job, DEVICE)
    assert visible_steps == [[2, 4], [2, 4, 6, 8]]
    history, curves = read_history(run_training_job(job, DEVICE)), read_model_curves()
    assert [step for step, speed in curves.pop("tokens_per_second") if speed > 0] == [2, 4, 6, 8, 10, 12]
    assert curves == {tag: expected[tag] for tag in ("loss/train", "loss/dev", "gradient_norm", "learning_rate")}
    assert dict(curves["loss/dev"]) == pytest.approx({entry.update: entry.dev_loss for entry in history}, abs=1e-4)
    rates = [0.02 * factor for factor in (1 / 4, 3 / 4, 7 / 8, 5 / 8, 3 / 8, 1 / 8)]
    assert [rate for _, rate in curves["learning_rate"]] == pytest.approx(rates)


def test_run_training_job_shows_curves_of_restored_config_in_moved_directory(monkeypatch):
    Path("run").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("run")
        for updates in (1, 2, 1):
            run_training_job(build_job(updates=updates), DEVICE)
            assert [step for step, _ in read_model_curves()["loss/dev"]] == [updates]
    assert len(read_model_curves(Path("run").rename("moved") / "logs/tensorboard")["loss/dev"]) == 1


def test_collect_means_gives_loss_in_bits_per_token_and_norm_before_clipping():
    job = build_job(dropout=0, label_smoothing=0)
    trainer, specification = create_trainer(job), job.build_specification()
    sampler = BatchSampler(specification.data, Vocabulary(specification.vocabulary_directory), job.training)
    batch, _ = next(trainer.iterate_batches(sampler, SamplerState()))
    loss = trainer.compute_loss(*trainer._move_to_device(batch)) / batch.target_token_count
    norm = torch.nn.utils.get_total_norm(torch.autograd.grad(loss, trainer.parameters))
    expected = {"loss/train": trainer.compute_dev_loss([batch]), "gradient_norm": norm.item()}
    trainer.run_update([batch], epoch=0)
    assert trainer.statistics.collect_means() == pytest.approx(expected, rel=0.01)
    assert expected["gradient_norm"] > 1.1


def test_collect_means_omits_update_whose_gradient_overflowed():
    statistics = UpdateStatistics("cpu")
    for loss, norm in [(10 * math.log(2), 3.0), (math.nan, math.inf)]:
        statistics.update_loss.fill_(loss)
        statistics.add_update(torch.tensor(5.0), torch.tensor(norm))
    assert statistics.collect_means() == pytest.approx({"loss/train": 2, "gradient_norm": 3})
    assert statistics.collect_means() == {}
