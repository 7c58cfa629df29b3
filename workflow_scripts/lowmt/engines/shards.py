"""Translate one shard of a file."""

import json
from collections.abc import Sequence
from itertools import batched, chain
from pathlib import Path

from lowmt.config.settings import Decoding
from lowmt.config.systems import SystemConfig
from lowmt.data.storage import read_line_batches
from lowmt.engines.loading import load_pipeline
from lowmt.engines.neural import NeuralEngine
from lowmt.engines.pipeline import TranslationPipeline
from lowmt.engines.rescoring import RescoringEngine
from lowmt.engines.structure import translate_structured
from lowmt.environments.device import Device
from lowmt.progress import ProgressReporter


def translate_shard(
    system: SystemConfig,
    direction: str,
    source_path: Path,
    shard: int,
    shard_count: int,
    device: Device,
    output_path: Path,
    candidates: Sequence[Decoding] = (),
) -> None:
    """Write each line's translation, or with `candidates`, a JSON array of its translation under each of them."""
    pipeline, reporter, line_count = load_pipeline(system, direction, device), ProgressReporter("lines"), 0
    all_lines = chain.from_iterable(read_line_batches(source_path, shard, shard_count))
    with output_path.open("w", encoding="utf-8") as file:
        for lines in batched(all_lines, pipeline.batch_lines, strict=False):
            texts = (
                _translate_candidates(pipeline, lines, candidates) if candidates else _translate_lines(pipeline, lines)
            )
            file.writelines(f"{text}\n" for text in texts)
            line_count += len(lines)
            reporter.report(line_count)


def _translate_lines(pipeline: TranslationPipeline, lines: Sequence[str]) -> list[str]:
    return [result.translation for result in translate_structured(lines, pipeline.translate)]


def _translate_candidates(
    pipeline: TranslationPipeline, lines: Sequence[str], candidates: Sequence[Decoding]
) -> list[str]:
    assert isinstance(pipeline.engine, NeuralEngine)
    engine, columns = RescoringEngine(pipeline.engine), []
    for candidate in candidates:
        engine.decoding = candidate
        columns.append(_translate_lines(TranslationPipeline(engine), lines))
    return [json.dumps(row, ensure_ascii=False) for row in zip(*columns, strict=True)]
