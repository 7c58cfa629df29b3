"""kNN-MT (Khandelwal et al., 2021): predict the next token from the nearest decoder states of a datastore."""

from lowmt.config.systems import KnnSettings
from lowmt.decoding.runtime import Array, NeighborSearch, get_namespace

MAX_DISTANCE = 1e30  # finite, so that a query without neighbors gets weights of zero instead of NaN


def compute_neighbor_weights(distances: Array, temperature: float) -> Array:
    """Return the softmax of `-distances / temperature`, (queries, k), for ascending squared `distances`."""
    weights = get_namespace(distances).exp((distances[:, :1].clip(max=MAX_DISTANCE) - distances) / temperature)
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1)  # a nearest neighbor alone contributes 1


def compute_interpolation_weights(distances: Array, settings: KnnSettings) -> Array:
    """Return λ, (queries, 1). With `reach`, it falls with the distance of the nearest neighbor."""
    nearest = distances[:, :1].clip(min=0)
    if settings.reach:
        return settings.weight / (1 + nearest / settings.reach)
    return get_namespace(nearest).full_like(nearest, settings.weight)


class KnnPredictor:
    def __init__(self, neighbors: NeighborSearch, settings: KnnSettings) -> None:
        self.neighbors, self.settings = neighbors, settings

    def predict_next(self, queries: Array) -> tuple[Array, Array]:
        """Return the neighbors' token ids and their weights, both (queries, k). A row of weights sums to λ."""
        distances, token_ids = self.neighbors.search(queries, self.settings.k)
        weights = compute_neighbor_weights(distances, self.settings.temperature)
        return token_ids, compute_interpolation_weights(distances, self.settings) * weights
