"""Losses summed over target tokens, for (rows, vocabulary) logits and (tokens,) targets.

Logit rows whose target is PAD, or that lie beyond the number of targets, are ignored. Call them outside autocast.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from lowmt.tokenization.vocabulary import PAD


def compute_negative_log_likelihood(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits[: len(targets)].float(), targets, ignore_index=PAD, reduction="sum")


def compute_smoothed_cross_entropy(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Return (1 - ε) · -log p(target) + ε · the mean of -log p over the vocabulary, where ε is `smoothing`."""
    return _FusedLoss.apply(logits, targets, smoothing, 0)


def compute_rdrop_loss(logits: Tensor, targets: Tensor, smoothing: float, weight: float) -> Tensor:
    """Return CE₁ + CE₂ + `weight` · (KL(p₁‖p₂) + KL(p₂‖p₁)) / 2. `logits` holds the two passes, concatenated."""
    return _FusedLoss.apply(logits, targets.repeat(2), smoothing, weight)


class _FusedLoss(torch.autograd.Function):
    """Derives the loss and its gradient from one softmax, where autograd would make a dozen passes over the logits."""

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor, smoothing: float, rdrop_weight: float) -> Tensor:
        if logits.dtype == torch.float16:  # most probabilities would underflow before the loss scale is applied
            logits = logits.float()
        is_token, all_rows = targets != PAD, logits.softmax(dim=-1)
        logits, gradient = logits[: len(targets)], all_rows[: len(targets)]
        target_index = torch.arange(len(targets), device=targets.device), targets
        centered_logits = logits[target_index].float() - logits.sum(dim=-1) / logits.size(1)
        log_probabilities = gradient[target_index].float().clamp(min=torch.finfo().tiny).log()
        losses = smoothing * centered_logits - log_probabilities
        if rdrop_weight:
            losses[: len(targets) // 2] += _add_symmetric_kl(logits, gradient, rdrop_weight / 2)
        if torch.compiler.is_compiling():  # a comparison fuses with the other passes, and a scatter does not
            gradient -= (torch.arange(logits.size(1), device=targets.device) == targets[:, None]) * (1 - smoothing)
        else:
            gradient[target_index] -= 1 - smoothing
        gradient -= smoothing / logits.size(1)
        context.save_for_backward(all_rows, pad(is_token, (0, len(all_rows) - len(targets))))
        return (losses * is_token).sum()

    @staticmethod
    def backward(context: Any, output_gradient: Tensor) -> tuple[Tensor, None, None, None]:
        gradient, is_token = context.saved_tensors
        row_weights = (is_token * output_gradient).to(gradient.dtype)[:, None]
        return gradient * row_weights if torch.compiler.is_compiling() else gradient.mul_(row_weights), None, None, None


def _add_symmetric_kl(logits: Tensor, probabilities: Tensor, weight: float) -> Tensor:
    """Return each token's `weight` · Σ (p - q)(log p - log q), and add its gradient to `probabilities` in place.

    p - q sums to zero, so the difference of the logits can replace that of the log-probabilities.
    """
    (p, q), logit_difference = probabilities.chunk(2), torch.sub(*logits.chunk(2))
    probability_difference = p - q
    p_expectation, q_expectation = torch.linalg.vecdot(p, logit_difference), torch.linalg.vecdot(q, logit_difference)
    p.addcmul_(p, logit_difference - p_expectation[:, None], value=weight).add_(probability_difference, alpha=weight)
    q.addcmul_(q, logit_difference - q_expectation[:, None], value=-weight).sub_(probability_difference, alpha=weight)
    return weight * (p_expectation.float() - q_expectation.float())
