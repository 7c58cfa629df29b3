"""Each loss against a direct computation."""

import numpy as np
import pytest
import torch

from lowmt.models.devices import copy_to_device
from lowmt.tokenization.vocabulary import EOS, PAD
from lowmt.training.batching import Batch
from lowmt.training.guided_alignment import IbmModel1, compute_alignment_loss
from lowmt.training.losses import compute_rdrop_loss, compute_smoothed_cross_entropy
from models import DEVICE, assert_close_with_gradients, build_job, create_trainer


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


def compute_direct_cross_entropy(logits, targets, smoothing):
    rows = zip(logits.log_softmax(-1), targets, strict=True)
    return -sum((1 - smoothing) * row[target] + smoothing * row.mean() for row, target in rows if target != PAD)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_smoothed_cross_entropy_matches_direct_computation(smoothing):
    logits, targets = (3 * torch.randn(8, 11)).requires_grad_(), torch.tensor([4, 0, PAD, 10, 4, EOS])
    actual = compute_smoothed_cross_entropy(logits, targets, smoothing)
    assert_close_with_gradients(actual, compute_direct_cross_entropy(logits[:6], targets, smoothing), logits)


def test_rdrop_loss_matches_direct_computation():
    logits, targets = torch.randn(15, 11, requires_grad=True), torch.tensor([4, 0, PAD, 10, 4, EOS])
    passes = logits[:12].chunk(2)
    p, q = (half.softmax(-1) for half in passes)
    divergences = (p * (p / q).log() + q * (q / p).log())[targets != PAD].sum()
    expected = sum(compute_direct_cross_entropy(half, targets, 0.1) for half in passes) + 5 * divergences / 2
    assert_close_with_gradients(compute_rdrop_loss(logits, targets, 0.1, 5), expected, logits)


def test_rdrop_gradient_is_accurate_in_bf16():
    logits, targets = (4 * torch.randn(50, 1000)).repeat(2, 1) + torch.randn(100, 1000) / 2, torch.randint(1000, (50,))
    bf16 = logits.bfloat16().requires_grad_()
    actual, expected = (
        torch.autograd.grad(compute_rdrop_loss(x, targets, 0.1, 5), bf16)[0] for x in (bf16, bf16.float())
    )
    assert (actual - expected).norm() < 0.02 * expected.norm()


def test_rdrop_update_is_normalized_by_tokens_of_one_pass():
    source, target = [[4, 300, 301, 302, EOS], [5, 303, EOS, PAD, PAD]], [[310, EOS, PAD, PAD], [311, 312, 313, EOS]]
    batch = Batch(np.array(source), np.array(target))
    plain, rdrop = (create_trainer(build_job(dropout=0, rdrop=weight)) for weight in (0, 5))
    tensors = [copy_to_device(side, DEVICE) for side in batch]
    assert rdrop.compute_loss(*tensors).item() == pytest.approx(2 * plain.compute_loss(*tensors).item(), rel=0.01)
    assert rdrop.run_update([batch], epoch=0) == 6


def test_ibm_model_1_aligns_translations_and_ignores_padding():
    source = torch.stack([torch.randperm(20)[:6] + 10 for _ in range(300)])
    source[:, -1] = PAD
    target = (source.flip(1) + 100).where(source.flip(1) != PAD, PAD)
    alignment = IbmModel1([(source, target)], 130).compute_alignment(source, target, (source == PAD)[:, None])
    assert (alignment[:, 1:].argmax(dim=2) == torch.arange(4, -1, -1)).all()
    assert (alignment[:, 0].sum(), alignment[:, :, -1].sum()) == (0, 0)
    torch.testing.assert_close(alignment[:, 1:].sum(dim=2), torch.ones(300, 5))


def test_alignment_loss_is_cross_entropy_of_half_of_the_heads():
    query, key, alignment = torch.randn(1, 4, 3, 16), torch.randn(1, 4, 5, 16), torch.rand(1, 3, 5)
    alignment[:, :, 4] = 0
    attention = sum((query[0, head] @ key[0, head, :4].T / 4).softmax(-1) for head in (0, 1)) / 2
    expected = -(alignment[0, :, :4] * attention.log()).sum()
    torch.testing.assert_close(
        compute_alignment_loss(query, key, torch.arange(5) == 4, alignment), expected, rtol=1e-3, atol=0
    )
