"""Build a kNN-MT datastore."""

import math
from collections.abc import Sequence
from pathlib import Path

import faiss
import numpy as np

from lowmt.decoding.datastore import DatastoreManifest
from lowmt.decoding.teacher_forcing import iterate_token_states
from lowmt.environments.device import Device
from lowmt.models.devices import configure_process
from lowmt.models.loading import load_model
from lowmt.progress import ProgressReporter
from lowmt.storage.digests import compute_digest
from lowmt.storage.file_names import DATASTORE_INDEX, DATASTORE_MANIFEST, DATASTORE_TOKENS, MODEL_WEIGHTS
from lowmt.tokenization.vocabulary import Vocabulary
from lowmt.training.batching import ParallelDataset
from lowmt.training.specification import DatasetConfig

MAX_EXACT_KEYS = 50_000
KEYS_PER_CENTROID = 40  # the training set size that FAISS asks for


def build_datastore(
    model_directory: Path, configs: Sequence[DatasetConfig], device: Device, output_directory: Path
) -> None:
    configure_process(device)
    model, vocabulary = load_model(model_directory).to(device.type), Vocabulary(model_directory)
    datasets = [ParallelDataset(config, vocabulary) for config in configs]
    key_count = sum(dataset.target_token_count for dataset in datasets)
    centroid_count = min(round(2 * math.sqrt(key_count)), key_count // KEYS_PER_CENTROID) * (key_count > MAX_EXACT_KEYS)
    # A SIMD scan of 4-bit codes, one for each two dimensions, finds candidates, and their 8-bit keys rank them.
    approximate_index = f"IVF{centroid_count},PQ{model.width // 2}x4fs,Refine(SQ8)"
    index = faiss.index_factory(model.width, approximate_index if centroid_count else "Flat")
    reporter, tokens, pending_keys = ProgressReporter("keys", key_count), [], []
    for states in iterate_token_states(model, datasets, device):
        token_ids, order = states.tokens.sort(stable=True)  # in corpus order, an export would reveal the sentences
        tokens.append(token_ids.cpu().numpy().astype(vocabulary.id_typecode))
        pending_keys.append(states.knn_keys[order].cpu().numpy())
        # Batches come in random order, so the first ones are an unbiased training sample for the index.
        if sum(map(len, pending_keys)) >= KEYS_PER_CENTROID * centroid_count:
            _flush_keys(pending_keys, index)
            reporter.report(index.ntotal)
    _flush_keys(pending_keys, index)
    with (output_directory / DATASTORE_INDEX).open("wb") as file:  # given a path, FAISS ignores a failed last write
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
    np.save(output_directory / DATASTORE_TOKENS, np.concatenate(tokens))
    manifest = DatastoreManifest(model=compute_digest(model_directory / MODEL_WEIGHTS), keys=index.ntotal)
    (output_directory / DATASTORE_MANIFEST).write_text(manifest.model_dump_json(indent=1))


def _flush_keys(pending_keys: list[np.ndarray], index: faiss.Index) -> None:
    if pending_keys:
        keys = np.concatenate(pending_keys)
        if not index.is_trained:
            index.train(keys)
        index.add(keys)
        pending_keys.clear()
