"""Select the length settings whose translation of dev has the highest BLEU."""

import json
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from lowmt.config.settings import Decoding
from lowmt.data.shards import interleave_shards
from lowmt.evaluation.metrics import build_metrics
from lowmt.evaluation.references import References
from lowmt.storage.file_names import TUNED_DECODING, TUNED_TRANSLATION


def tune_length(
    candidates: Sequence[Decoding],
    shard_paths: Sequence[Path],
    references: References,
    tokenizer: str | None,
    output_directory: Path,
) -> None:
    """Write the best of `candidates`, the earliest in a tie, and its translation.

    Each line of the shards is a JSON array, with a translation for each candidate.
    """
    rows: list[list[str]] = [*map(json.loads, interleave_shards(shard_paths))]
    best_index = 0
    if scored_rows := [*compress(rows, references.row_mask)]:
        bleu = build_metrics(references, tokenizer)["bleu"]
        scores = [bleu.corpus_score(translations, None).score for translations in zip(*scored_rows, strict=True)]
        best_index = scores.index(max(scores))
    (output_directory / TUNED_DECODING).write_text(candidates[best_index].model_dump_json(indent=1))
    (output_directory / TUNED_TRANSLATION).write_text("".join(f"{row[best_index]}\n" for row in rows), encoding="utf-8")
