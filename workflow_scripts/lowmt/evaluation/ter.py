"""sacreBLEU's TER, with a bit-parallel edit distance in place of its dynamic program. The scores are identical."""

from collections import defaultdict
from typing import Any

from sacrebleu.metrics import lib_ter
from sacrebleu.metrics.ter import TER

type Row = tuple[int, int]
"""Bit j - 1 is set if cell j of the distance matrix equals its diagonal neighbor; and if it exceeds the one above."""


class FastTer(TER):
    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[float]:
        """Return the edit count for the closest reference, and the mean reference length."""
        references, words = ref_kwargs["ref_words"], hypothesis.split()
        edit_count = min(count_edits(words, reference) for reference in references)
        return [edit_count, sum(map(len, references)) / len(references)]


def count_edits(words: list[str], reference: list[str]) -> int:
    """Return the shifts, insertions, deletions and substitutions that sacreBLEU's greedy search finds."""
    if not reference:
        return len(words)
    aligner, shift_count, candidate_count = Aligner(reference), 0, 0
    while True:
        aligner.traced_words = words
        gain, shifted_words, candidate_count = lib_ter._shift(words, reference, aligner, candidate_count)
        if gain <= 0 or candidate_count >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shift_count + aligner(words)[0]
        words, shift_count = shifted_words, shift_count + 1


class Aligner:
    """Replaces `BeamEditDistance`, which searches only a beam around the diagonal of the distance matrix.

    If the exact alignment stays in that beam, both find the same one. Otherwise, `BeamEditDistance` is called.
    """

    def __init__(self, reference: list[str]) -> None:
        self.reference, self.beam_search = reference, lib_ter.BeamEditDistance(reference)
        self.traced_words: list[str] = []  # the shift search reads only the distance of any other words
        self.match_masks = defaultdict[str, int](int)
        for index, word in enumerate(reference):
            self.match_masks[word] |= 1 << index

    def __call__(self, words: list[str]) -> tuple[int, str]:
        """Return the edit distance from `words` to the reference, and the trace of its operations."""
        distance, rows = self._compute_rows(words)
        if words is not self.traced_words and len(self.reference) < lib_ter._BEAM_WIDTH:
            return distance, ""
        trace = self._trace_alignment(words, rows)
        return self.beam_search(words) if trace is None else (distance, trace)

    def _compute_rows(self, words: list[str]) -> tuple[int, list[Row]]:
        """Return the Levenshtein distance, and a `Row` for each of `words`, by Myers' algorithm."""
        rows, all_cells = [], (1 << len(self.reference)) - 1
        above_left, below_left = all_cells, 0  # the cells that exceed, and that are less than, their left neighbor
        for matches in map(self.match_masks.__getitem__, words):
            equals_diagonal = (((matches & above_left) + above_left) ^ above_left) | matches | below_left
            above_upper = below_left | (all_cells ^ (equals_diagonal | above_left))
            rows.append((equals_diagonal, above_upper))
            carry = above_upper << 1 | 1
            above_left = ((equals_diagonal & above_left) << 1 | ~(equals_diagonal | carry)) & all_cells
            below_left = equals_diagonal & carry & all_cells
        return len(words) + above_left.bit_count() - below_left.bit_count(), rows

    def _trace_alignment(self, words: list[str], rows: list[Row]) -> str | None:
        """Return the operations that sacreBLEU prefers among the optimal ones, or `None` if they leave its beam."""
        reference, beam_width, operations = self.reference, lib_ter._BEAM_WIDTH, []
        row, column, slope = len(words), len(reference), len(reference) / (len(words) or 1)
        while row:
            if not -beam_width <= column - int(row * slope) < beam_width:
                return None
            equals_diagonal, above_upper = rows[row - 1]
            if column and words[row - 1] == reference[column - 1]:
                operation, row, column = lib_ter._OP_NOP, row - 1, column - 1
            elif column and not equals_diagonal >> column - 1 & 1:
                operation, row, column = lib_ter._OP_SUB, row - 1, column - 1
            elif not column or above_upper >> column - 1 & 1:
                operation, row = lib_ter._OP_DEL, row - 1
            else:
                operation, column = lib_ter._OP_INS, column - 1
            operations.append(operation)
        return lib_ter._OP_INS * column + "".join(reversed(operations))
