import re

import pytest
import torch

from lowmt.config.settings import Training
from lowmt.models.transformer.module import Transformer
from lowmt.training import muon
from lowmt.training.optimizers import Optimizers
from lowmt.training.schedules import get_learning_rate_factor
from models import ARCHITECTURE


def build_optimizers(model, training):
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    return Optimizers(model, training, torch.float32)


def get_learning_rates(model, completed_updates, **training):
    optimizers = build_optimizers(model, Training(**training))
    factor = get_learning_rate_factor(completed_updates, Training(**training))
    optimizers.step(torch.tensor(factor), is_finite=torch.tensor(True))
    groups = (group for optimizer in optimizers.optimizers for group in optimizer.param_groups)
    return {parameter: group["lr"].item() for group in groups for parameter in group["params"]}


def test_orthogonalize_matrices_moves_small_singular_values_near_one():
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(rows, 32))[0] for rows in (32, 96))
    values = torch.linalg.svdvals(
        muon.orthogonalize_matrices((left * torch.logspace(-2, 0, 32) @ right.T)[None], torch.float32)
    )
    assert 0.6 < values.min() < values.max() < 1.2


def test_muon_matches_torch_with_its_coefficients(monkeypatch):
    monkeypatch.setattr(muon, "NEWTON_SCHULZ_COEFFICIENTS", [(3.4445, -4.7750, 2.0315)] * 5)
    torch.manual_seed(0)
    initial = [torch.randn(shape) for shape in [(16, 48), (16, 48), (48, 16)]]
    actual, expected = ([matrix.clone().requires_grad_() for matrix in initial] for _ in range(2))
    optimizers = muon.Muon(actual, 0.1, 0.2), torch.optim.Muon(expected, 0.1, 0.2, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for matrix, reference in zip(actual, expected, strict=True):
            matrix.grad = reference.grad = torch.randn_like(matrix)
        for optimizer in optimizers:
            optimizer.step()
    for start, matrix, reference in zip(initial, actual, expected, strict=True):
        assert (matrix - reference).norm() < 0.05 * (reference - start).norm()


@pytest.mark.parametrize(("schedule", "late_factor"), [("linear", 0.5), ("inverse_sqrt", (100 / 550) ** 0.5)])
def test_learning_rate_follows_schedule_in_every_group(schedule, late_factor):
    model = Transformer(ARCHITECTURE, 10)
    for update, factor in {50: 0.5, 100: 1, 550: late_factor}.items():
        rates = get_learning_rates(model, update, schedule=schedule, warmup=100, updates=1000, learning_rate=0.01)
        assert [*{*rates.values()}] == [pytest.approx(0.01 * factor)]


@pytest.mark.parametrize(
    ("changes", "embedding_count"),
    [({}, 1), ({"tied_embeddings": "decoder"}, 2), ({"tied_embeddings": "none", "positions": "learned"}, 5)],
)
def test_embedding_boost_applies_to_embeddings_only(changes, embedding_count):
    model = Transformer(ARCHITECTURE.model_copy(update=changes), 10)
    rates = get_learning_rates(model, 50, warmup=100, learning_rate=0.01, embedding_boost=3)
    embeddings = [matrix for name, matrix in model.named_parameters() if re.search(r"\.embed_|output_projection", name)]
    assert [*map(rates.pop, embeddings)] == pytest.approx([0.015] * embedding_count)
    assert [*{*rates.values()}] == [pytest.approx(0.005)]


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_step_with_non_finite_gradient_changes_nothing(optimizer):
    model = Transformer(ARCHITECTURE, 10)
    optimizers = build_optimizers(model, Training(optimizer=optimizer))
    optimizers.step(torch.tensor(1.0), is_finite=torch.tensor(True))
    tensors = [*model.parameters(), *optimizers.list_state_tensors()]
    expected = [tensor.clone() for tensor in tensors]
    for parameter in model.parameters():
        parameter.grad.view(-1)[:2] = torch.tensor([torch.inf, torch.nan])
    optimizers.step(torch.tensor(1.0), is_finite=torch.tensor(False))
    torch.testing.assert_close(tensors, expected, rtol=0, atol=0)
