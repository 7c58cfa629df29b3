"""What the stepwise search needs of a runtime. The search is written once, and runs on NumPy or on torch.

Its arrays stay on the runtime's device. It uses only the operators and functions that both libraries share, and takes
the latter from a namespace that is called `xp`, as in the array API standard.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # it imports FAISS
    from lowmt.decoding.datastore import Datastore

type Array = Any  # a NumPy array or a torch tensor


class DecoderSession(Protocol):
    """One model's state while it decodes one batch."""

    def step(self, tokens: Array, banned_tokens: Array) -> tuple[Array, Array]:
        """Consume one token for each hypothesis, and return the next token's probabilities and the kNN keys.

        Each hypothesis's `banned_tokens`, (hypotheses, any), are left out of its softmax.
        """

    def reorder(self, sentence_indices: Array, hypothesis_indices: Array) -> None:
        """Keep these sentences, in ascending order, and these hypotheses of theirs."""


class StepModel(Protocol):
    def start_session(self, source: Array) -> DecoderSession:
        """Encode `source`, (sentences, length), which is padded on the right."""


class NeighborSearch(Protocol):
    def search(self, queries: Array, k: int) -> tuple[Array, Array]:
        """Return the neighbors' ascending squared distances and their token ids, each (queries, k).

        A missing neighbor is infinitely far.
        """


class Runtime(Protocol):
    batch_sentences: int
    worker_count: int  # batches that run at once, each in a thread
    memory_error: type[Exception]  # what a batch raises if it is too large

    def load_model(self, directory: Path) -> StepModel: ...

    def load_neighbor_search(self, datastore: Datastore) -> NeighborSearch: ...

    def from_numpy(self, array: NDArray[Any]) -> Array: ...

    def to_numpy(self, array: Array) -> NDArray[Any]: ...

    def scatter_add(self, matrix: Array, columns: Array, values: Array) -> None:
        """Add each row of `values` to that row of `matrix`, at `columns`, which may repeat."""

    def find_top_k(self, matrix: Array, k: int) -> tuple[Array, Array]:
        """Return the logarithms of each row's `k` largest values, and their columns. It may overwrite `matrix`."""


def get_namespace(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def pad_rows(rows: Sequence[Sequence[float]], value: float) -> NDArray[Any]:
    length = max(map(len, rows))
    return np.array([[*row, *[value] * (length - len(row))] for row in rows])
