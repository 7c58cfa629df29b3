"""Exact nearest-neighbor search as a matrix product, for a datastore that fits on a GPU."""

import torch
from torch import Tensor
from torch.nn.functional import linear, pad

BLOCK_KEYS = 128
MAX_SCORES = 2**29  # of one product: 1 GB in half precision


class ExactSearch:
    def __init__(self, keys: Tensor, token_ids: Tensor) -> None:
        """Index `keys`, (key count, width), whose device and dtype the product uses. They are modified in place."""
        # Centered and scaled, the keys' products cannot overflow, and half precision keeps more of their differences.
        self.center = keys.mean(dim=0, dtype=torch.float32).to(keys.dtype)
        self.scale = torch.linalg.vector_norm(keys.sub_(self.center), dim=1).float().mean().clip(min=1)
        padding = -len(keys) % BLOCK_KEYS
        self.keys, self.token_ids = pad(keys.div_(self.scale), (0, 0, 0, padding)), pad(token_ids, (0, padding))
        # The nearest key has the highest score q·k - |k|²/2.
        self.biases = pad(torch.linalg.vector_norm(keys, dim=1).square() / -2, (0, padding), value=-torch.inf)

    def search(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        chunks = ((queries.float() - self.center) / self.scale).split(max(MAX_SCORES // len(self.keys), 1))
        distances, rows = zip(*(self._search_chunk(chunk, k) for chunk in chunks), strict=True)
        return torch.cat(distances) * self.scale.square(), self.token_ids[torch.cat(rows)]

    def _search_chunk(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        scores = linear(queries.to(self.keys.dtype), self.keys, self.biases).unflatten(1, (-1, BLOCK_KEYS))
        # The k best keys lie in the k best blocks. `amax` reads the scores once, and `topk` would several times.
        blocks = scores.amax(dim=2).topk(min(k, scores.size(1))).indices[:, :, None]
        candidates = scores.gather(1, blocks.expand(-1, -1, BLOCK_KEYS)).flatten(1)
        best_scores, columns = candidates.topk(min(k, candidates.size(1)))
        rows = blocks[:, :, 0].gather(1, columns // BLOCK_KEYS) * BLOCK_KEYS + columns % BLOCK_KEYS
        distances = (self.keys[rows] - queries[:, None]).square().sum(dim=2)  # in fp32, as the queries are
        distances, order = distances.masked_fill(best_scores.isneginf(), torch.inf).sort(dim=1)
        padding = 0, k - rows.size(1)
        return pad(distances, padding, value=torch.inf), pad(rows.gather(1, order), padding)
