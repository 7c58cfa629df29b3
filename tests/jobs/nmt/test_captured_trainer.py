"""The GPU's trainer. Without a GPU, an FX trace replaces each CUDA graph: it too makes Python's values constant."""

import logging
from dataclasses import replace
from functools import partial
from itertools import islice

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from lowmt.environments.device import Device
from lowmt.errors import LowmtError
from lowmt.models.transformer.module import Transformer
from lowmt.tokenization.vocabulary import Vocabulary
from lowmt.training import captured_trainer, loop
from lowmt.training.batching import BatchSampler, SamplerState
from lowmt.training.captured_trainer import CapturedTrainer
from lowmt.training.cuda_graphs import GraphRecorder, forbid_synchronization
from lowmt.training.guided_alignment import IbmModel1
from lowmt.training.packing import PackedBatchSampler
from models import ARCHITECTURE, DEVICE, build_job, create_trainer, measure_distance, train_in_directory

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
requires_gpu = pytest.mark.skipif(DEVICE.type != "cuda", reason="no GPU")
FLOAT32, FLOAT16 = (replace(DEVICE, precision=precision) for precision in ("float32", "float16"))
ROTARY = ARCHITECTURE.model_copy(update={"positions": "rotary"})


@pytest.fixture(autouse=True)
def use_captured_trainer(monkeypatch):
    monkeypatch.setattr(loop, "select_trainer_class", lambda *_: CapturedTrainer)
    if DEVICE.type == "cpu":
        monkeypatch.setattr(GraphRecorder, "record_graph", trace_procedure)


def trace_procedure(_, procedure):
    return torch.no_grad(make_fx(lambda: procedure())().forward)


def list_warnings(caplog):
    return [record.message for record in caplog.records if record.levelno >= logging.WARNING and "lowmt" in record.name]


def sample_batches(job, batch_count):
    specification = job.build_specification()
    sampler = BatchSampler(specification.data, Vocabulary(specification.vocabulary_directory), job.training)
    return [batch for batch, _ in islice(PackedBatchSampler(sampler, 0).iterate_batches(SamplerState()), batch_count)]


def run_updates(job, device=FLOAT32, **attributes):
    """Return the trainer after four updates, each in another epoch."""
    trainer = create_trainer(job, device)
    vars(trainer).update(attributes)
    for epoch, batch in enumerate(sample_batches(job, 4)):
        trainer.run_update([batch], epoch)
    trainer.synchronize_updates()
    return trainer


def measure_relative_error(trainer, job, device=FLOAT32):
    """Return the distance of `trainer`'s weights from those of plain updates, relative to the latter's change."""
    initial, expected = create_trainer(job).model.state_dict(), run_updates(job, device, is_capturing=False).model
    expected = expected.state_dict()
    return measure_distance(trainer.model.state_dict(), expected) / measure_distance(initial, expected)


def test_whole_update_traces_as_one_graph_on_meta_device():
    """A meta tensor has no values, so any synchronization or data-dependent shape would raise."""
    job = build_job(architecture=ROTARY, rdrop=5, guidance=1)
    template, batches = create_trainer(job), sample_batches(job, 1)
    template.optimizers.allocate_states()  # torch refuses to create a fused optimizer's states on this device
    with torch.device("meta"):
        model = Transformer(ROTARY, template.model.encoder.embed_tokens.num_embeddings)
    trainer = CapturedTrainer(model, job.training, Device("meta"))
    trainer.optimizers.load_states(template.optimizers.get_states())
    trainer.aligner, trainer.is_capturing, trainer.loss_scaler.is_enabled = IbmModel1([], 450), False, True
    graph = make_fx(lambda: trainer.run_update(batches, epoch=0))().graph
    operations = [str(node.target).split(".")[1] for node in graph.nodes if str(node.target).startswith("aten.")]
    assert {"embedding", "take", "embedding_dense_backward", "_fused_adamw_", "baddbmm"} <= set(operations)


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_replayed_updates_equal_plain_ones_as_rates_change(optimizer):
    job = build_job(optimizer=optimizer, dropout=0.3, dropout_ramp=3, rdrop=1)
    trainer = run_updates(job)
    assert trainer.step_graph
    assert measure_relative_error(trainer, job) < 1e-3


def test_replayed_updates_have_the_statistics_of_plain_ones():
    job = build_job(optimizer="adam", dropout=0)
    replayed, plain = run_updates(job), run_updates(job, is_capturing=False)
    assert replayed.step_graph
    assert replayed.statistics.totals[-1] == 4
    assert replayed.statistics.collect_means() == pytest.approx(plain.statistics.collect_means(), rel=1e-3)


@pytest.mark.slow
def test_compiled_updates_equal_plain_ones(monkeypatch, caplog):
    if DEVICE.type == "cpu":  # generating C++ would take a minute, and an FX trace cannot enter compiled code
        monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="aot_eager_decomp_partition"))
        monkeypatch.setattr(GraphRecorder, "record_graph", lambda _, procedure: procedure)
    job = build_job(architecture=ROTARY, dropout=0, rdrop=1)
    trainer = run_updates(job, compiled_row_length=128)
    assert (trainer.compiled_row_length, trainer.is_capturing) == (128, True), caplog.text
    assert measure_relative_error(trainer, job) < 0.05


@pytest.mark.parametrize(
    ("record_graph", "cause"),
    [
        (lambda _, procedure: lambda: None, "GraphMismatchError: its result differs"),
        (lambda _, procedure: procedure() or torch.ones(2) @ torch.ones(3), "RuntimeError: inconsistent tensor size"),
    ],
    ids=["wrong result", "error"],
)
def test_failed_capture_falls_back_to_plain_updates_with_warning(record_graph, cause, monkeypatch, caplog):
    monkeypatch.setattr(GraphRecorder, "record_graph", record_graph)
    job = build_job()
    assert measure_relative_error(run_updates(job), job) < 1e-3
    (message,) = list_warnings(caplog)
    assert message.startswith(f"Training continues without CUDA graphs, and so more slowly: {cause}")


@pytest.mark.parametrize(("max_rows", "split_count", "is_capturing"), [(2, 2, True), (0, 8, False)])
def test_capture_out_of_memory_splits_batches_and_then_falls_back(max_rows, split_count, is_capturing, monkeypatch):
    def record_with_little_memory(_, procedure):
        if isinstance(procedure, partial) and len(procedure.args[-1]) > max_rows:
            raise torch.OutOfMemoryError
        return procedure

    monkeypatch.setattr(GraphRecorder, "record_graph", record_with_little_memory)
    job = build_job(dropout=0, optimizer="adam", learning_rate=0.002)
    trainer = run_updates(job)
    assert (trainer.split_count, trainer.is_capturing) == (split_count, is_capturing)
    assert measure_relative_error(trainer, job) < 0.1


def test_failed_compilation_falls_back_to_uncompiled_graph(monkeypatch, caplog):
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=lambda *_: 1 / 0))
    monkeypatch.setattr(GraphRecorder, "record_graph", lambda _, procedure: procedure() or procedure)
    job = build_job()
    trainer = run_updates(job, compiled_row_length=128)
    assert "Training continues without compilation" in caplog.text
    assert trainer.step_graph
    assert measure_relative_error(trainer, job) < 1e-3


def test_fp16_skips_overflowing_updates_and_then_follows_fp32():
    job = build_job(dropout=0, optimizer="adam", learning_rate=0.002)
    trainer, batches = create_trainer(job, FLOAT16), sample_batches(job, 4)
    trainer.is_capturing, trainer.completed_updates = DEVICE.type == "cuda", 1
    trainer.loss_scaler.load_scale(2.0**30)
    trainer.run_update(batches[:1], epoch=0)
    assert measure_distance(trainer.model.state_dict(), create_trainer(job).model.state_dict()) == 0
    assert trainer.loss_scaler.get_scale() == 2.0**29
    trainer.loss_scaler.load_scale(64)
    trainer.completed_updates = 0
    for batch in batches:
        trainer.run_update([batch], epoch=0)
    trainer.synchronize_updates()
    assert 64 < trainer.loss_scaler.get_scale() < 65
    assert measure_relative_error(trainer, job) < 0.1


def test_train_model_resumes_packed_training_to_identical_weights(monkeypatch, caplog):
    monkeypatch.setattr("lowmt.training.schedules.MAX_GUIDED_UPDATES", 6)  # so that both kinds of graph resume
    if DEVICE.type == "cpu":
        monkeypatch.setattr(GraphRecorder, "record_graph", lambda _, procedure: procedure() or procedure)  # for speed
    job = build_job(accumulate=2, guidance=1, copying=0.3, batch_tokens=128, updates=8)
    expected = train_in_directory(job, "uninterrupted", FLOAT16)
    with monkeypatch.context() as patch:
        patch.setattr(loop, "should_stop_early", lambda history, _: bool(history))
        assert train_in_directory(job, "stopped", FLOAT16).progress.update == 4
    actual = train_in_directory(job, "stopped", FLOAT16)
    torch.testing.assert_close(actual.weights, expected.weights, rtol=0, atol=0)
    assert actual.loss_scale == expected.loss_scale != 128
    assert list_warnings(caplog) == []


@requires_gpu
def test_train_model_reports_divergence_in_fp16():
    with pytest.raises(LowmtError, match="became NaN"):
        train_in_directory(build_job(learning_rate=1e30, updates=60, validate_every=60), "a", FLOAT16)


@requires_gpu
@pytest.mark.parametrize("device", [DEVICE, FLOAT16], ids=["default precision", "fp16"])
def test_compiled_training_on_gpu_learns_without_fallback(device, monkeypatch, caplog):
    monkeypatch.setattr(captured_trainer, "MIN_COMPILED_BATCHES", 0)
    job = build_job(architecture=ROTARY, updates=300, validate_every=100, rdrop=1)
    with caplog.at_level(logging.INFO):
        history = train_in_directory(job, "a", device).progress.history
    assert "Compiling the model" in caplog.text
    assert list_warnings(caplog) == []
    assert history[-1].dev_loss < history[0].dev_loss < 6


@requires_gpu
def test_replayed_update_does_not_wait_for_gpu():
    job = build_job()
    trainer = run_updates(job, DEVICE)
    with forbid_synchronization():
        assert trainer.run_update(sample_batches(job, 1), epoch=0) > 0
        with pytest.raises(RuntimeError, match="synchronizing"):
            trainer.synchronize_updates()
