"""Find the words of a translation that correspond to a phrase of its source, without a word alignment model.

The evidence is the spelling of the phrase's own translation, and then its relative position and length in the source.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowmt.data.normalization import normalize_text
from lowmt.data.scripts import UNSPACED_CLASS
from lowmt.engines.spans import Span, add_spans, convert_digits, find_spans

# In a script without spaces, each character cluster counts as a word.
WORD_PATTERN = rf"(?=[{UNSPACED_CLASS}])\w\p{{M}}*|(?:(?![{UNSPACED_CLASS}])\w)+"
MAX_SHIFT_WORDS = 60  # between a phrase's expected and actual position
POSITION_SCALE = 200  # in characters: a shift is measured against the text's length, up to this one
POSITION_PENALTY, LENGTH_PENALTY, EXACT_BONUS = 0.3, 0.1, 0.5


class Location(NamedTuple):
    start: int  # word indices
    stop: int
    similarity: float  # of those words to the phrase, from 0 to 1


def split_words(text: str) -> list[Span]:
    """Return the words of `text`, as spans of the kind `word`, and its protected spans, which are never split."""
    return add_spans(text, find_spans(text), "word", WORD_PATTERN)


def fold_word(word: str) -> str:
    """Return what `word` shares with its copies in another case, Unicode form or script of digits."""
    if word.isascii():
        return word.lower()
    return convert_digits(unicodedata.normalize("NFC", normalize_text(word).casefold()), "0")


class PhraseLocator:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, split_words(text)
        self.keys = [fold_word(word.text) for word in self.words]
        self._starts, self._ends = np.array([word[2:] for word in self.words], int).reshape(-1, 2).T

    def find_boundary(self, position: float) -> int:
        """Return the number of words before `position`, a fraction of the text's length."""
        return bisect_left((self._starts + self._ends) / 2, position * len(self.text))

    def locate(self, phrases: Sequence[str], start: float, end: float, is_free: NDArray[np.bool_]) -> Location | None:
        """Return the run of free words that best matches the first of `phrases`, or `None` if none is free.

        The other `phrases` are alternative spellings. `start` and `end` are fractions of the source's length.
        """
        free_indices = np.flatnonzero(is_free)
        if not len(free_indices):
            return None
        firsts, lasts = (
            np.sort(free_indices[np.argsort(abs(free_indices - self.find_boundary(edge)))[: 2 * MAX_SHIFT_WORDS]])
            for edge in (start, end)
        )
        first, stop = firsts[:, None], lasts[None, :] + 1  # each result below is (firsts, lasts)

        def sum_runs(values: Sequence[float] | NDArray[np.generic]) -> NDArray[np.float64]:
            totals = np.cumulative_sum(values, dtype=float, include_initial=True)
            return totals[stop] - totals[first]

        phrase_keys = [[fold_word(word.text) for word in split_words(phrase)] for phrase in phrases]
        trigrams = {trigram for keys in phrase_keys for key in keys for trigram in _list_trigrams(key)}
        nearby = range(min(firsts[0], lasts[0]), max(firsts[-1], lasts[-1]) + 1)
        matched, lengths = np.zeros((2, len(self.keys)))
        for index in nearby:
            lengths[index] = len(word_trigrams := _list_trigrams(self.keys[index]))
            matched[index] = sum(trigram in trigrams for trigram in word_trigrams) ** 2 / lengths[index]
        phrase_length = sum(map(len, phrase_keys[0]))
        similarities = 2 * sum_runs(matched).clip(max=phrase_length) / (sum_runs(lengths).clip(min=1) + phrase_length)

        run_start, run_end, size = self._starts[first], self._ends[stop - 1], len(self.text)
        shift = abs(run_start + run_end - (start + end) * size) / 2 / min(size, POSITION_SCALE)
        run_size, expected_size = abs(run_end - run_start), (end - start) * size
        size_error = abs(run_size - expected_size) / (run_size + expected_size + 1)
        scores = similarities - POSITION_PENALTY * shift - LENGTH_PENALTY * size_error
        for first_row, index in enumerate(firsts.tolist()):
            if self.keys[index : index + len(phrase_keys[0])] == phrase_keys[0]:
                scores[first_row, stop[0] == index + len(phrase_keys[0])] += EXACT_BONUS
        scores[(stop <= first) | (sum_runs(~is_free) > 0)] = -np.inf
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        location = Location(int(firsts[row]), int(lasts[column]) + 1, float(similarities[row, column]))
        return location if np.isfinite(scores[row, column]) else None


def _list_trigrams(word: str) -> list[str]:
    return [f" {word} "[index : index + 3] for index in range(max(len(word), 1))]
