"""Beam search over any next-token distribution. It makes the same choices as CTranslate2's.

The beams stay on the runtime's device. At each step the host receives only which hypotheses ended, for the stopping
test, and it fetches their tokens when the batch is done.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np

from lowmt.config.settings import Decoding
from lowmt.decoding.runtime import Array, Runtime, get_namespace
from lowmt.tokenization.vocabulary import EOS, PAD, UNK

NO_REPEAT_DISABLED = 2**30  # an n-gram size that no hypothesis reaches


class Predictor(Protocol):
    def predict_next(self, tokens: Array, banned_tokens: Array, k: int) -> tuple[Array, Array]:
        """Consume one token for each hypothesis, and return the log-probabilities and ids of its `k` best next ones.

        Each hypothesis's `banned_tokens`, (hypotheses, any), get a probability of zero.
        """

    def reorder(self, sentence_indices: Array, hypothesis_indices: Array) -> None:
        """Keep these sentences, and these hypotheses of theirs, in this order."""


class SentenceLimits(NamedTuple):
    max_length: int
    no_repeat: int | None


class FinishedHypothesis(NamedTuple):
    token_ids: list[int]  # with EOS, unless it ended at `max_length`
    log_probability: float


class FinishedGroup(NamedTuple):
    """The hypotheses that ended at one step."""

    sentence_indices: list[int]
    tokens: Array  # (hypotheses, length)
    log_probabilities: Array


class TokenHistory:
    """The tokens of each hypothesis, from its start token on, and the tokens that may not follow them."""

    def __init__(self, runtime: Runtime, no_repeat: Sequence[int | None]) -> None:
        self.blocks_repeats = any(no_repeat)
        self.ngram_sizes = runtime.from_numpy(np.array([[size or NO_REPEAT_DISABLED] for size in no_repeat]))
        self.tokens = runtime.from_numpy(np.full((len(no_repeat), 1), EOS))  # (hypotheses, length)
        self.banned_tokens = runtime.from_numpy(np.tile([PAD, UNK, EOS], (len(no_repeat), 1)))
        self.special_tokens = self.banned_tokens[:, :2]
        # For each position, how many of the tokens just before it equal the hypothesis's last tokens.
        self.match_lengths = get_namespace(self.tokens).zeros_like(self.tokens)

    def extend(self, hypothesis_indices: Array, next_tokens: Array) -> None:
        """Keep these hypotheses, and append `next_tokens`, (hypotheses, 1), to them."""
        xp, previous = get_namespace(next_tokens), self.tokens[hypothesis_indices]
        self.tokens = xp.concatenate([previous, next_tokens], axis=1)
        self.banned_tokens = self.special_tokens = self.special_tokens[hypothesis_indices]
        if self.blocks_repeats:
            matches = (self.match_lengths[hypothesis_indices] + 1) * (previous == next_tokens)
            self.match_lengths = xp.concatenate([xp.zeros_like(next_tokens), matches], axis=1)
            self.ngram_sizes = self.ngram_sizes[hypothesis_indices]
            repeating_tokens = xp.where(self.match_lengths >= self.ngram_sizes - 1, self.tokens, PAD)
            self.banned_tokens = xp.concatenate([self.special_tokens, repeating_tokens], axis=1)


def run_beam_search(
    runtime: Runtime,
    predictor: Predictor,
    limits: Sequence[SentenceLimits],
    decoding: Decoding,
    *,
    wait_for_best: bool = False,
) -> list[list[FinishedHypothesis]]:
    """Return each sentence's finished hypotheses. With `wait_for_best`, its search ends when its top one does."""
    beam, max_finished = decoding.beam, decoding.beam * decoding.beam_patience
    max_lengths = np.array([limit.max_length for limit in limits])
    active, finished_counts, finished = np.arange(len(limits)), np.zeros(len(limits), int), list[FinishedGroup]()
    history = TokenHistory(runtime, [limit.no_repeat for limit in limits])
    row_indices, scores = runtime.from_numpy(active)[:, None], runtime.from_numpy(np.zeros(len(limits), np.float32))
    xp = get_namespace(scores)
    for length in count(1):
        # At most one continuation of a hypothesis is EOS, so with one more, a full beam always remains.
        log_probabilities, next_tokens = predictor.predict_next(history.tokens[:, -1], history.banned_tokens, beam + 1)
        totals = (scores[:, None] + log_probabilities).reshape(len(active), -1)
        rows, choices = row_indices[: len(active)], xp.argsort(-totals, stable=True)[:, : 2 * beam]
        totals, next_tokens = totals[rows, choices], next_tokens.reshape(len(active), -1)[rows, choices]
        parents = rows * (len(scores) // len(active)) + choices // (beam + 1)  # (active, 2 * beam), as the two above
        is_eos, is_at_limit = next_tokens == EOS, max_lengths[active] == length
        is_final = runtime.to_numpy(is_eos[:, :beam]) | is_at_limit[:, None]
        if is_final.any():
            ended = tuple(runtime.from_numpy(np.stack(is_final.nonzero())))
            tokens = xp.concatenate([history.tokens[parents[ended], 1:], next_tokens[ended][:, None]], axis=1)
            finished.append(FinishedGroup(active.repeat(is_final.sum(axis=1)).tolist(), tokens, totals[ended]))
            finished_counts[active] += is_final.sum(axis=1)
        if decoding.length_penalty and not wait_for_best:
            is_active = (finished_counts[active] < max_finished) & ~is_at_limit
        else:  # without a length penalty scores only fall, so nothing can overtake a finished top hypothesis
            is_active = ~is_final[:, 0]
        if not is_active.any():
            break
        if not is_active.all():
            rows, active = runtime.from_numpy(np.argwhere(is_active)), active[is_active]
        kept = rows, xp.argsort(is_eos[rows[:, 0]] * 1, stable=True)[:, :beam]
        hypothesis_indices, scores = parents[kept].reshape(-1), totals[kept].reshape(-1)
        predictor.reorder(rows[:, 0], hypothesis_indices)
        history.extend(hypothesis_indices, next_tokens[kept].reshape(-1, 1))
    return _fetch_hypotheses(runtime, finished, len(limits))


def _fetch_hypotheses(
    runtime: Runtime, groups: Iterable[FinishedGroup], sentence_count: int
) -> list[list[FinishedHypothesis]]:
    hypotheses: list[list[FinishedHypothesis]] = [[] for _ in range(sentence_count)]
    for indices, *arrays in groups:
        columns = (runtime.to_numpy(array).tolist() for array in arrays)
        for index, token_ids, log_probability in zip(indices, *columns, strict=True):
            hypotheses[index].append(FinishedHypothesis(token_ids, log_probability))
    return hypotheses
