"""The interface of a translation engine. `lowmt.config.engines` lists the implementations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

import polars as pl

from lowmt.config.systems import SystemConfig
from lowmt.engines.expressions import find_source_spans
from lowmt.engines.spans import Span
from lowmt.environments.device import Device
from lowmt.languages import split_languages

type TranslationWarning = Literal["too_short", "unseen_words", "repetition", "added_number", "estimated_position"]

DEFAULT_BATCH_LINES = 2500
BATCH_LINES = {"cpu": DEFAULT_BATCH_LINES, "cuda": 20_000}  # enough for several batches of similar lengths


class Hypothesis(NamedTuple):
    text: str
    confidence: float = 1.0
    warnings: Sequence[TranslationWarning] = ()


class Engine(ABC):
    """Translates text whose protected spans are masked. `TranslationPipeline` masks and restores them."""

    batch_lines = DEFAULT_BATCH_LINES  # that a caller should pass at once
    needs_single_sentences = False
    target_digit_zero: str | None = None  # of the digits that restored numbers get. `None` keeps the source's

    def __init__(self, system: SystemConfig, direction: str, device: Device) -> None:
        self.system, self.device = system, device
        self.source, self.target = split_languages(direction)

    @abstractmethod
    def translate(self, texts: pl.Series) -> pl.Series:
        """Return one line for each of `texts`."""

    def translate_with_details(self, texts: pl.Series) -> list[Hypothesis]:
        return [*map(Hypothesis, self.translate(texts))]

    def get_substitute(self, span: Span, marker: str) -> str:
        """Return what the engine gets in place of `span`: a number, `%s`, `marker`, or an empty string."""
        return span.text if span.kind == "number" else marker

    def find_spans(self, text: str) -> list[Span]:
        """Return the spans of `text` to protect. An engine adds those that it can neither translate nor copy."""
        return find_source_spans(text, self.source)
