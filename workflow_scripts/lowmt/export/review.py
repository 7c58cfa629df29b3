"""Select the translations that a speaker should review first."""

from collections.abc import Sequence
from typing import NamedTuple

from lowmt.engines.pipeline import Translation

MIN_CONFIDENCE = 0.4  # a translation below it is doubtful; docs/server.md has the measurement
MAX_LISTED_COUNT = 10


def is_doubtful(result: Translation) -> bool:
    return bool(result.warnings) or result.confidence < MIN_CONFIDENCE


class DoubtfulLine(NamedTuple):
    number: int  # from 1
    source: str
    result: Translation


class DoubtfulLines:
    """Counts doubtful translations, and retains the worst: those with warnings first, then by confidence."""

    def __init__(self) -> None:
        self.line_count = self.doubtful_count = 0
        self.worst_lines: list[DoubtfulLine] = []

    def add_results(self, sources: Sequence[str], results: Sequence[Translation]) -> None:
        numbered_pairs = enumerate(zip(sources, results, strict=True), self.line_count + 1)
        lines = [DoubtfulLine(number, *pair) for number, pair in numbered_pairs if is_doubtful(pair[1])]
        self.line_count += len(sources)
        self.doubtful_count += len(lines)
        self.worst_lines += lines
        self.worst_lines.sort(key=lambda line: (not line.result.warnings, line.result.confidence))
        del self.worst_lines[MAX_LISTED_COUNT:]
