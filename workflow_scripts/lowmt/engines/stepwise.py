"""The engines `onnx` and `torch`: stepwise beam search with one model or an ensemble, kNN-MT and drafts."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, chain
from pathlib import Path

import polars as pl

from lowmt.config.systems import SystemConfig
from lowmt.decoding.beam_search import FinishedHypothesis, SentenceLimits, run_beam_search
from lowmt.decoding.draft import Draft, DraftPredictor
from lowmt.decoding.knn import KnnPredictor
from lowmt.decoding.mixture import MixturePredictor
from lowmt.decoding.runtime import Runtime, pad_rows
from lowmt.engines.apertium.process import ApertiumProcess
from lowmt.engines.base import BATCH_LINES
from lowmt.engines.neural import NeuralEngine, Pieces, SearchOptions, SearchResult
from lowmt.environments.device import Device
from lowmt.tokenization.vocabulary import EOS, PAD

MIN_BATCH_SENTENCES = 8  # a smaller batch spends its time in Python, which threads cannot share
UNKNOWN_WORD_FACTOR = 0.15  # of the draft's weight, for a lower-case word that Apertium does not know


class StepwiseEngine(NeuralEngine):
    def __init__(
        self, system: SystemConfig, direction: str, device: Device, runtime: Runtime, directories: Sequence[Path]
    ) -> None:
        super().__init__(system, direction, device)
        self.runtime, self.models, self.knn = runtime, [*map(runtime.load_model, directories)], None
        if system.knn:
            from lowmt.decoding.datastore import Datastore

            datastore = Datastore(system.knn.datastore, system.models[0].path, device.threads // runtime.worker_count)
            self.knn = KnnPredictor(runtime.load_neighbor_search(datastore), system.knn.load_settings())
        self.batch_lines = BATCH_LINES[device.type]

    def list_hypotheses(self, groups: dict[SearchOptions, list[Pieces]]) -> dict[Pieces, list[SearchResult]]:
        limits = {
            source: SentenceLimits(options.max_length, options.decoding.no_repeat)
            for options, sources in groups.items()
            for source in sources
        }
        search_batch = partial(self._search_batch, limits=limits, drafts=self._build_drafts(list(limits)))
        sources, runtime = sorted(limits, key=len, reverse=True), self.runtime
        batch_size = min(
            runtime.batch_sentences, max(math.ceil(len(sources) / runtime.worker_count), MIN_BATCH_SENTENCES)
        )
        with ThreadPoolExecutor(runtime.worker_count) as pool:
            results = chain.from_iterable(pool.map(search_batch, batched(sources, batch_size, strict=False)))
            return dict(zip(sources, results, strict=True))

    def _search_batch(
        self, sources: Sequence[Pieces], limits: dict[Pieces, SentenceLimits], drafts: dict[Pieces, Draft]
    ) -> list[list[SearchResult]]:
        """Search `sources` as one batch, or else in halves if the device's memory is too small for it."""
        try:
            return self._run_search(sources, limits, drafts)
        except self.runtime.memory_error:
            if len(sources) == 1:
                raise
        # Outside the handler, no traceback holds the failed batch's arrays.
        halves = batched(sources, math.ceil(len(sources) / 2), strict=False)
        return [result for half in halves for result in self._search_batch(half, limits, drafts)]

    def _run_search(
        self, sources: Sequence[Pieces], limits: dict[Pieces, SentenceLimits], drafts: dict[Pieces, Draft]
    ) -> list[list[SearchResult]]:
        runtime, decoding = self.runtime, self.decoding
        source_ids = runtime.from_numpy(pad_rows([[*self.tokenizer.get_ids(source), EOS] for source in sources], PAD))
        draft = DraftPredictor(runtime, [drafts[source] for source in sources]) if drafts else None
        predictor = MixturePredictor(runtime, self.models, source_ids, self.knn, draft)
        finished = run_beam_search(
            runtime, predictor, [limits[source] for source in sources], decoding, wait_for_best=bool(drafts)
        )
        return [[*map(self._convert_hypothesis, hypotheses)] for hypotheses in finished]

    def _convert_hypothesis(self, hypothesis: FinishedHypothesis) -> SearchResult:
        pieces = self.tokenizer.get_pieces([token for token in hypothesis.token_ids if token != EOS])
        step_count = self.tokenizer.prompt.forced_token_count + len(hypothesis.token_ids)
        return SearchResult(pieces, hypothesis.log_probability, step_count)

    def _build_drafts(self, sources: list[Pieces]) -> dict[Pieces, Draft]:
        if not self.system.apertium or self.system.draft_weight is None or not sources:
            return {}
        apertium, weight, drafts = ApertiumProcess(self.system.apertium), self.system.draft_weight, []
        texts = self.tokenizer.decode([source[len(self.tag) :] for source in sources], self.source)
        for line, unknown_words in zip(apertium.translate(texts), apertium.find_unknown_words(texts), strict=True):
            words = pl.Series(line.split(), dtype=pl.String)
            tokens, weights = list[int](), list[float]()
            for ids, parts in zip(
                self.tokenizer.encode(words, self.target), words.str.extract_all(r"\w+"), strict=True
            ):
                is_unknown = any(part in unknown_words and part.islower() for part in parts)
                tokens += ids
                weights += [weight * (UNKNOWN_WORD_FACTOR if is_unknown else 1)] * len(ids)
            drafts.append(Draft([*tokens, EOS], [*weights, weight]))
        return dict(zip(sources, drafts, strict=True))


class OnnxEngine(StepwiseEngine):
    def __init__(self, system: SystemConfig, direction: str, device: Device) -> None:
        from lowmt.decoding.onnx_runtime import OnnxRuntime

        directories = [model.onnx_path or model.path for model in system.models]
        super().__init__(system, direction, device, OnnxRuntime(device), directories)


class TorchEngine(StepwiseEngine):
    def __init__(self, system: SystemConfig, direction: str, device: Device) -> None:
        from lowmt.decoding.torch_runtime import TorchRuntime

        super().__init__(system, direction, device, TorchRuntime(device), [model.path for model in system.models])
