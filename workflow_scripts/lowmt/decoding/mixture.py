"""The next-token distribution of a system: the mean of its models, interpolated with neighbors or with a draft."""

from collections.abc import Sequence

from lowmt.decoding.draft import DraftPredictor
from lowmt.decoding.knn import KnnPredictor
from lowmt.decoding.runtime import Array, Runtime, StepModel, get_namespace

MIN_MODEL_WEIGHT = 1e-12  # it is a divisor


class MixturePredictor:
    def __init__(
        self,
        runtime: Runtime,
        models: Sequence[StepModel],
        source: Array,
        knn: KnnPredictor | None = None,
        draft: DraftPredictor | None = None,
    ) -> None:
        self.runtime, self.knn, self.draft = runtime, knn, draft
        self.sessions = [model.start_session(source) for model in models]

    def predict_next(self, tokens: Array, banned_tokens: Array, k: int) -> tuple[Array, Array]:
        """Return the `k` best tokens under (1 - λ) p_models + λ p_sparse, for the neighbors and then the draft.

        The mixture is `scale * unscaled`. Applying `scale` after the top k saves a pass over the vocabulary.
        """
        xp = get_namespace(tokens)
        distributions, knn_keys = zip(*(session.step(tokens, banned_tokens) for session in self.sessions), strict=True)
        unscaled = distributions[0]
        for distribution in distributions[1:]:
            unscaled += distribution
        scale = xp.full_like(unscaled[:, :1], 1 / len(distributions))
        sparse_parts = [self.knn.predict_next(knn_keys[0])] if self.knn else []
        sparse_parts += [self.draft.predict_next(tokens)] if self.draft else []
        for token_ids, weights in sparse_parts:
            scale = scale * (1 - weights.sum(axis=1, keepdims=True)).clip(min=MIN_MODEL_WEIGHT)
            self.runtime.scatter_add(unscaled, token_ids, weights / scale)
        if sparse_parts:
            unscaled[xp.arange(len(tokens), device=tokens.device)[:, None], banned_tokens] = xp.zeros_like(scale)
        log_probabilities, token_ids = self.runtime.find_top_k(unscaled, k)
        return log_probabilities + xp.log(scale), token_ids

    def reorder(self, sentence_indices: Array, hypothesis_indices: Array) -> None:
        for session in self.sessions:
            session.reorder(sentence_indices, hypothesis_indices)
        if self.draft:
            self.draft.reorder(hypothesis_indices)
