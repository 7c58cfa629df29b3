"""The selection of length settings on dev."""

import json
from pathlib import Path

import pytest

from lowmt.config.settings import Decoding
from lowmt.config.systems import SystemConfig
from lowmt.evaluation.length_tuning import tune_length
from lowmt.evaluation.references import References

CANDIDATES = [Decoding(length_penalty=penalty) for penalty in (1, 2, 3)]
ROWS = [["a b c", "a b c d e", "a b c d e"], ["x", "y\ty", "z"], ["f g", "f g h i", "f g h i"]]


@pytest.mark.parametrize(
    ("references", "expected_index"),
    [(References(["a b c d e", "f g h i"], [True, False, True]), 1), (References([], [False] * 3), 0)],
)
def test_tune_length_writes_earliest_best_candidate_and_its_translation(references, expected_index):
    shard_paths = [Path("0.txt"), Path("1.txt")]
    for shard, path in enumerate(shard_paths):
        path.write_text("".join(f"{json.dumps(row)}\n" for row in ROWS[shard::2]))
    tune_length(CANDIDATES, shard_paths, references, "13a", Path())
    assert SystemConfig(tuned_decoding_path=Path("decoding.json")).load_decoding() == CANDIDATES[expected_index]
    assert Path("dev.txt").read_text().splitlines() == [row[expected_index] for row in ROWS]
