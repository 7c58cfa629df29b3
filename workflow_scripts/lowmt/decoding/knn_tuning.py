"""Tune the kNN-MT hyperparameters on dev."""

from collections.abc import Sequence
from pathlib import Path

import torch

from lowmt.config.settings import KnnCandidates
from lowmt.config.systems import KnnSettings
from lowmt.decoding.datastore import Datastore
from lowmt.decoding.knn import compute_interpolation_weights, compute_neighbor_weights
from lowmt.decoding.teacher_forcing import iterate_token_states
from lowmt.decoding.torch_runtime import TorchRuntime
from lowmt.environments.device import Device
from lowmt.models.loading import load_model
from lowmt.tokenization.vocabulary import Vocabulary
from lowmt.training.batching import ParallelDataset
from lowmt.training.specification import DatasetConfig


@torch.inference_mode()
def tune_knn(
    model_directory: Path,
    datastore_directory: Path,
    dev: Sequence[DatasetConfig],
    candidates: KnnCandidates,
    device: Device,
    output_path: Path,
) -> None:
    """Write the combination of `candidates` with the lowest dev loss. One neighbor search serves all of them."""
    grid = list(KnnSettings.iterate_grid(candidates))
    losses = torch.zeros(len(grid), dtype=torch.float64, device=device.type)
    model, vocabulary = load_model(model_directory).to(device.type), Vocabulary(model_directory)
    neighbors = TorchRuntime(device).load_neighbor_search(
        Datastore(datastore_directory, model_directory, device.threads)
    )
    for states in iterate_token_states(model, [ParallelDataset(config, vocabulary) for config in dev], device):
        model_probabilities = model.compute_logits(states.output).softmax(dim=-1).gather(1, states.tokens[:, None])
        distances, token_ids = neighbors.search(states.knn_keys, max(candidates.k))
        is_reference = token_ids == states.tokens[:, None]
        knn_probabilities = {
            (k, temperature): (compute_neighbor_weights(distances[:, :k], temperature) * is_reference[:, :k]).sum(
                dim=1, keepdim=True
            )
            for k in candidates.k
            for temperature in candidates.temperature
        }
        for index, settings in enumerate(grid):
            weights = compute_interpolation_weights(distances, settings)
            probabilities = (1 - weights) * model_probabilities + weights * knn_probabilities[
                settings.k, settings.temperature
            ]
            losses[index] -= probabilities.clip(min=torch.finfo(torch.float32).tiny).log().sum()
    output_path.write_text(grid[int(losses.argmin())].model_dump_json())
