"""Batches for a user who waits: the first result or progress report comes soon, and the later batches are efficient."""

from collections.abc import Iterable, Iterator, Sequence

INITIAL_BATCH_LINES = 4


def iterate_growing_batches(blocks: Iterable[Sequence[str]], max_lines: int) -> Iterator[Sequence[str]]:
    """Split `blocks` into batches that grow to `max_lines`. No batch waits for the next block."""
    size = INITIAL_BATCH_LINES
    for lines in blocks:
        start = 0
        while batch := lines[start : start + size]:
            yield batch
            start, size = start + size, min(4 * size, max_lines)
