"""The engine `ctranslate2`: beam search with one model, on a CPU."""

from collections.abc import Iterator

import ctranslate2

from lowmt.config.settings import Decoding
from lowmt.config.systems import SystemConfig
from lowmt.engines.neural import NeuralEngine, Pieces, SearchOptions, SearchResult, limit_to_patience
from lowmt.environments.device import Device
from lowmt.tokenization.vocabulary import CTRANSLATE2_PAD_PIECE

BATCH_TOKENS = 512
MIN_LENGTH_PENALTY = 0.01  # at 0, a search stops by another rule


def get_ctranslate2_options(decoding: Decoding) -> dict[str, float]:
    return {
        "beam_size": decoding.beam,
        "length_penalty": decoding.length_penalty,
        "patience": decoding.beam_patience,
        "no_repeat_ngram_size": decoding.no_repeat or 0,
    }


class CTranslate2Engine(NeuralEngine):
    def __init__(self, system: SystemConfig, direction: str, device: Device, compute_type: str = "int8") -> None:
        super().__init__(system, direction, device)
        self.translator = ctranslate2.Translator(
            str(system.models[0].path), compute_type=compute_type, inter_threads=device.threads, intra_threads=1
        )

    def search(self, groups: dict[SearchOptions, list[Pieces]]) -> dict[Pieces, SearchResult]:
        return {source: results[0] for source, results in self._run_search(groups, self.decoding, 1).items()}

    def list_hypotheses(self, groups: dict[SearchOptions, list[Pieces]]) -> dict[Pieces, list[SearchResult]]:
        # CTranslate2 returns at most `beam * beam_patience` hypotheses, and its last step can finish more. So the
        # search goes on for one more beam, under a penalty that ranks the latest hypotheses last.
        patience = self.decoding.beam_patience + 1
        decoding = self.decoding.model_copy(update={"beam_patience": patience, "length_penalty": MIN_LENGTH_PENALTY})
        hypotheses = self._run_search(groups, decoding, decoding.beam * patience)
        return {source: limit_to_patience(results, self.decoding) for source, results in hypotheses.items()}

    def _run_search(
        self, groups: dict[SearchOptions, list[Pieces]], decoding: Decoding, hypothesis_count: int
    ) -> dict[Pieces, list[SearchResult]]:
        pending: dict[Pieces, tuple[ctranslate2.AsyncTranslationResult, int]] = {}
        forced_count = self.tokenizer.prompt.forced_token_count
        for (max_length, group_decoding), sources in sorted(groups.items(), key=lambda group: -group[0].max_length):
            results = self.translator.translate_batch(
                [source[forced_count:] for source in sources],
                target_prefix=[source[:forced_count] for source in sources] if forced_count else None,
                **get_ctranslate2_options(decoding.model_copy(update={"no_repeat": group_decoding.no_repeat})),
                num_hypotheses=hypothesis_count,
                min_decoding_length=forced_count + 1,
                max_decoding_length=forced_count + max_length,
                max_batch_size=BATCH_TOKENS,
                batch_type="tokens",
                disable_unk=True,
                suppress_sequences=[[CTRANSLATE2_PAD_PIECE]],
                return_scores=True,
                asynchronous=True,
            )
            pending |= {source: (result, max_length) for source, result in zip(sources, results, strict=True)}
        return {
            source: [*self._convert_result(result.result(), max_length, decoding.length_penalty)]
            for source, (result, max_length) in pending.items()
        }

    def _convert_result(
        self, result: ctranslate2.TranslationResult, max_length: int, length_penalty: float
    ) -> Iterator[SearchResult]:
        forced_count = self.tokenizer.prompt.forced_token_count
        for pieces, score in zip(result.hypotheses, result.scores, strict=True):
            step_count = min(len(pieces) + 1, forced_count + max_length)
            yield SearchResult(pieces[forced_count:], score * step_count**length_penalty, step_count)
