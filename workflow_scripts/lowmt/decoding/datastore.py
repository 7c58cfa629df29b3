"""The kNN-MT datastore: a FAISS index with a decoder state for each target token of a corpus."""

from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from lowmt.errors import LowmtError
from lowmt.storage.digests import compute_digest
from lowmt.storage.file_names import DATASTORE_INDEX, DATASTORE_MANIFEST, DATASTORE_TOKENS, MODEL_WEIGHTS
from lowmt.storage.versioned import load_versioned

FORMAT_VERSION = 1
PROBE_COUNT = 12
RERANK_FACTOR = 3  # times k: the candidates of the 4-bit scan whose 8-bit keys are compared with the query
CHUNK_KEYS = 2**18

faiss.cvar.distance_compute_blas_threshold = 0  # below it, FAISS compares queries and keys one pair at a time


class DatastoreManifest(BaseModel):
    format: int = FORMAT_VERSION
    model: str  # the digest of model.pt
    keys: int


class Datastore:
    def __init__(self, directory: Path, model_directory: Path, thread_count: int = 1) -> None:
        """Open a datastore, each of whose searches uses `thread_count` threads."""
        manifest = load_versioned(directory / DATASTORE_MANIFEST, DatastoreManifest)
        if manifest.model != compute_digest(model_directory / MODEL_WEIGHTS):
            raise LowmtError(
                f"{directory} was built with another model than {model_directory}. Delete it, and run again."
            )
        self.tokens, self.thread_count = np.load(directory / DATASTORE_TOKENS).astype(np.int64), thread_count
        self.index = faiss.read_index(str(directory / DATASTORE_INDEX))
        if inverted_index := faiss.try_extract_index_ivf(self.index):
            inverted_index.nprobe = PROBE_COUNT
        if isinstance(self.index, faiss.IndexRefine):
            self.index.k_factor = RERANK_FACTOR

    def search(self, queries: NDArray[np.float32], k: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        faiss.omp_set_num_threads(self.thread_count)  # a setting of the calling thread
        distances, rows = self.index.search(queries, k)
        return np.where(rows < 0, np.inf, distances), self.tokens[rows]

    def iterate_keys(self) -> Iterator[NDArray[np.float32]]:
        """Yield the keys in chunks, in the order of `tokens`, as precisely as the index stores them."""
        for start in range(0, self.index.ntotal, CHUNK_KEYS):
            yield self.index.reconstruct_n(start, min(CHUNK_KEYS, self.index.ntotal - start))
