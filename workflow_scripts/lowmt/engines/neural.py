"""What the engines with a model share: tokenization, substitutes, search limits and the checks of a hypothesis."""

import math
from abc import abstractmethod
from collections import defaultdict
from typing import NamedTuple

import polars as pl
import regex

from lowmt.config.settings import Decoding
from lowmt.config.systems import SystemConfig
from lowmt.data.normalization import normalize_texts
from lowmt.engines.base import Engine, Hypothesis, TranslationWarning
from lowmt.engines.repetition import remove_repetition
from lowmt.engines.source_adaptation import SourceAdapter
from lowmt.engines.spans import Span, convert_digits
from lowmt.environments.device import Device
from lowmt.models.limits import MAX_POSITIONS
from lowmt.models.manifest import load_model_manifest
from lowmt.tokenization.conventions import WORD_PATTERN
from lowmt.tokenization.tokenizer import Tokenizer
from lowmt.tokenization.vocabulary import WORD_START

type Pieces = tuple[str, ...]

MAX_SEGMENT_TOKENS = 200  # at a length ratio of 1
MAX_SEQUENCE_TOKENS = MAX_POSITIONS - 24  # the other positions are for the prompt and EOS
LENGTH_BUCKET = 8
MAX_SUBSTITUTE_DIGITS = 4
MIN_CHECKED_TOKENS = 8  # the length of a shorter source's translation varies too much to judge
MIN_LENGTH_RATIO = 0.45  # of the translation's token count to the expected one


class SearchOptions(NamedTuple):
    """The search limits of one sentence. They depend only on it, so sharding changes no translation."""

    max_length: int
    decoding: Decoding


class SearchResult(NamedTuple):
    pieces: list[str]
    log_probability: float  # summed over the pieces and EOS
    step_count: int  # its length for `length_penalty`: forced tokens, pieces, and EOS unless it hit `max_length`


def limit_to_patience(results: list[SearchResult], decoding: Decoding) -> list[SearchResult]:
    """Return those of a longer search's `results` that would have finished under `decoding.beam_patience`."""
    last_step = sorted(result.step_count for result in results)[: decoding.beam * decoding.beam_patience][-1]
    return [result for result in results if result.step_count <= last_step]


def get_search_options(source: Pieces, decoding: Decoding, length_ratio: float = 1) -> SearchOptions:
    # A name or a number that the source repeats must be allowed to repeat in the translation.
    while (ngram_size := decoding.no_repeat) and _has_repeated_ngram(source, ngram_size):
        decoding = decoding.model_copy(update={"no_repeat": 2 * ngram_size})
    expected_length = int(len(source) * max(length_ratio, 1))  # at any ratio, copied text keeps its length
    return SearchOptions(min(3 * LENGTH_BUCKET * (expected_length // LENGTH_BUCKET + 2), MAX_SEQUENCE_TOKENS), decoding)


def _has_repeated_ngram(pieces: Pieces, size: int) -> bool:
    ngrams = [pieces[start : start + size] for start in range(len(pieces) - size + 1)]
    return len(set(ngrams)) < len(ngrams)


def get_max_segment_length(length_ratio: float) -> int:
    """Return the source token limit that keeps a segment and its expected translation within half of the positions."""
    return math.ceil(min(MAX_SEGMENT_TOKENS / min(length_ratio, 1), MAX_SEQUENCE_TOKENS / 2 / max(length_ratio, 1)))


def split_long_sentence(pieces: list[str], length_ratio: float = 1) -> list[Pieces]:
    """Split `pieces` into segments within `get_max_segment_length`, at word boundaries where there are any."""
    segments, start, segment_length = [], 0, get_max_segment_length(length_ratio)
    while start < len(pieces):
        end = start + segment_length
        if end < len(pieces):
            end = next((index for index in range(end, start, -1) if pieces[index].startswith(WORD_START)), end)
        segments.append(tuple(pieces[start:end]))
        start = end
    return segments


class NeuralEngine(Engine):
    needs_single_sentences = True  # a model that was trained on sentences omits some of a longer text

    def __init__(self, system: SystemConfig, direction: str, device: Device) -> None:
        super().__init__(system, direction, device)
        self.tokenizer, self.decoding = Tokenizer(system.models[0].path), system.load_decoding()
        self.tag = self.tokenizer.get_pieces(self.tokenizer.encode_prompt(self.source, self.target))
        self.length_ratio = self.tokenizer.get_length_ratio(self.source, self.target)
        manifests = [load_model_manifest(model.path) for model in system.models]
        conventions = self.tokenizer.get_conventions(self.source)
        self.is_pretrained = manifests[0].pretrained is not None
        if self.is_pretrained:  # it knows words and names that the training text lacks
            conventions = conventions.model_copy(update={"word_hashes": None})
        if system.apertium:  # the draft is made from the same source, and Apertium expects ordinary text
            conventions = conventions.model_copy(update={"is_lowercased": False, "detached_marks": ""})
        self.adapter = SourceAdapter(self.tokenizer, conventions)
        target_conventions = self.tokenizer.get_conventions(self.target)
        self.target_digit_zero = target_conventions.digit_zero
        self.copies_markers = all(manifest.training.copying for manifest in manifests)
        # Into another script a name must be transliterated, and Apertium's dictionaries translate many names.
        has_same_script = conventions.scripts[:1] == target_conventions.scripts[:1]
        self.copies_names = self.copies_markers and has_same_script and not system.apertium

    @abstractmethod
    def list_hypotheses(self, groups: dict[SearchOptions, list[Pieces]]) -> dict[Pieces, list[SearchResult]]:
        """Return all finished hypotheses for each source in `groups`."""

    def search(self, groups: dict[SearchOptions, list[Pieces]]) -> dict[Pieces, SearchResult]:
        """Return the best hypothesis for each source in `groups`."""
        penalty = self.decoding.length_penalty
        return {
            source: max(results, key=lambda result: result.log_probability / result.step_count**penalty)
            for source, results in self.list_hypotheses(groups).items()
        }

    def find_spans(self, text: str) -> list[Span]:
        spans = self.adapter.add_foreign_spans(text, super().find_spans(text))
        if self.is_pretrained:  # it copies a name by itself, but its byte pieces are untrained
            return self.adapter.add_unencodable_words(text, spans)
        return self.adapter.add_unseen_names(text, spans) if self.copies_names else spans

    def get_substitute(self, span: Span, marker: str) -> str:
        """Prefer what the model saw in training: a plain number, then a marker, then `%s`."""
        conventions, has_draft = self.adapter.conventions, self.system.apertium is not None
        if span.kind == "number" and has_draft:
            return span.text
        if span.kind == "number" and conventions.has_many_numbers:
            digits = regex.findall(r"\d+", span.text)[0]
            return convert_digits(
                digits if len(digits) <= MAX_SUBSTITUTE_DIGITS else digits[:2], conventions.digit_zero or "0"
            )
        if span.kind == "emoji":  # its estimated position will do, and the words around it translate better without it
            return ""
        if self.copies_markers or has_draft:  # a draft carries markers, even if the model never learned to
            return f" {marker} " if span.kind == "tag" else marker
        if span.kind != "tag" and (self.is_pretrained or len(self.tokenizer.processor.encode("%s")) <= 2):
            return "%s"
        return ""

    def translate(self, texts: pl.Series) -> pl.Series:
        return pl.Series([hypothesis.text for hypothesis in self.translate_with_details(texts)], dtype=pl.String)

    def translate_with_details(self, texts: pl.Series) -> list[Hypothesis]:
        adapted = [self.adapter.adapt_sentence(text) for text in normalize_texts(texts)]
        token_ids = self.tokenizer.encode(pl.Series([text for text, _ in adapted], dtype=pl.String), self.source)
        sentences = [split_long_sentence(self.tokenizer.get_pieces(ids), self.length_ratio) for ids in token_ids]
        groups = defaultdict(list)
        for segment in sorted({segment for segments in sentences for segment in segments}):
            groups[get_search_options(segment, self.decoding, self.length_ratio)].append((*self.tag, *segment))
        best = self.search(groups)
        results = [[best[*self.tag, *segment] for segment in segments] for segments in sentences]
        outputs = self.tokenizer.decode(
            [[piece for result in sentence_results for piece in result.pieces] for sentence_results in results],
            self.target,
        )
        hypotheses = []
        for (source, is_upper), ids, sentence_results, output in zip(adapted, token_ids, results, outputs, strict=True):
            hypothesis = self._check_output(source, len(ids), output, sentence_results)
            hypotheses.append(hypothesis._replace(text=hypothesis.text.upper()) if is_upper else hypothesis)
        return hypotheses

    def _check_output(
        self, source: str, source_token_count: int, output: str, results: list[SearchResult]
    ) -> Hypothesis:
        text, token_count = remove_repetition(output, source), sum(len(result.pieces) + 1 for result in results)
        expected_token_count = source_token_count * self.length_ratio
        is_checked = min(source_token_count, expected_token_count) >= MIN_CHECKED_TOKENS
        words = regex.findall(WORD_PATTERN, source)
        unseen_count = sum(map(self.adapter.conventions.is_unseen, words))
        checks: dict[TranslationWarning, bool] = {
            "too_short": is_checked and token_count < MIN_LENGTH_RATIO * expected_token_count,
            "unseen_words": unseen_count > len(words) / 2,
            "repetition": text != output,
        }
        confidence = math.exp(sum(result.log_probability for result in results) / max(token_count, 1))
        return Hypothesis(text, confidence, [warning for warning in checks if checks[warning]])
