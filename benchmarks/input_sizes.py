"""Run the same measurements on a small corpus and on one ten times as large."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness import Measurement, read_lines, write_numbered_corpus

type Pairs = Sequence[tuple[str, str]]
type Timings = Iterator[tuple[str, Measurement]]

ROW_COUNTS = (10_000, 100_000)
SET_FRACTION = 0.05  # of the rows, in a set that is translated or scored
HEADER = ("en", "kha")


def compare_sizes(measure_features: Callable[[Path, Pairs], Timings], data_directory: Path, directory: Path) -> None:
    """Print each timing at both sizes. `measure_features` gets the corpus's directory and its pairs."""
    columns = []
    for row_count in ROW_COUNTS:
        (size_directory := directory / str(row_count)).mkdir()
        paths = write_numbered_corpus(data_directory, row_count, size_directory).values()
        columns.append(measure_features(size_directory, [*zip(*map(read_lines, paths), strict=True)]))
    for (name, small), (_, large) in zip(*columns, strict=True):
        print(f"{name}\t{small.seconds:.1f} s\t{large.seconds:.1f} s", flush=True)
