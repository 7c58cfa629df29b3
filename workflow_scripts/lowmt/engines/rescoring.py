"""Translate with several length settings from one beam search.

`length_penalty` and `beam_patience` do not change which hypotheses a beam keeps. They only decide when the search
stops and which finished hypothesis wins, so the finished hypotheses of the longest search give every setting's result.
"""

from lowmt.engines.neural import NeuralEngine, Pieces, SearchOptions, SearchResult, limit_to_patience


class RescoringEngine(NeuralEngine):
    """Searches each sentence once with `engine`. Its own `decoding` may change, up to `engine`'s `beam_patience`."""

    def __init__(self, engine: NeuralEngine) -> None:
        super().__init__(engine.system, f"{engine.source}-{engine.target}", engine.device)
        self.engine, self.hypotheses = engine, dict[Pieces, list[SearchResult]]()

    def list_hypotheses(self, groups: dict[SearchOptions, list[Pieces]]) -> dict[Pieces, list[SearchResult]]:
        new_groups = {
            options: new_sources
            for options, sources in groups.items()
            if (new_sources := [source for source in sources if source not in self.hypotheses])
        }
        self.hypotheses |= self.engine.list_hypotheses(new_groups)
        hypotheses = {source: self.hypotheses[source] for sources in groups.values() for source in sources}
        if self.decoding.beam_patience == self.engine.decoding.beam_patience:
            return hypotheses
        return {source: limit_to_patience(results, self.decoding) for source, results in hypotheses.items()}
