"""The parts of the search that keep it on a GPU."""

import numpy as np
import pytest
import torch

from lowmt.config.settings import Decoding
from lowmt.config.systems import KnnSettings
from lowmt.decoding import exact_search
from lowmt.decoding.beam_search import SentenceLimits, run_beam_search
from lowmt.decoding.draft import Draft, DraftPredictor
from lowmt.decoding.exact_search import ExactSearch
from lowmt.decoding.knn import KnnPredictor
from lowmt.decoding.mixture import MixturePredictor
from lowmt.decoding.torch_runtime import TorchRuntime, TorchStepModel
from lowmt.environments.device import Device
from lowmt.models.transformer.module import Transformer
from lowmt.tokenization.vocabulary import EOS
from models import ARCHITECTURE, DEVICE


class MetaRuntime(TorchRuntime):
    """Its tensors have no values, so any transfer to the host raises an error, except those that it records."""

    def __init__(self):
        super().__init__(Device())
        self.device, self.transfers = "meta", []

    def to_numpy(self, array):
        self.transfers.append((array.dtype, *array.shape))
        return np.zeros(array.shape, bool)


def generate_vectors(count, seed):
    return 3 + torch.randn(count, 16, generator=torch.Generator().manual_seed(seed)).to(DEVICE.type)


@pytest.mark.parametrize("key_count", [1, 5, 128, 3001])
def test_exact_search_matches_sorted_distances(key_count, monkeypatch):
    monkeypatch.setattr(exact_search, "MAX_SCORES", 20_000)
    keys, queries, k = generate_vectors(key_count, 0).double(), generate_vectors(20, 1), 8
    distances, rows = ExactSearch(keys.clone(), torch.arange(key_count, device=DEVICE.type)).search(queries, k)
    expected = torch.cdist(queries.double(), keys).square().topk(min(k, key_count), largest=False)
    torch.testing.assert_close(distances[:, :key_count], expected.values, atol=1e-3, rtol=1e-4)
    assert rows[:, :key_count].tolist() == expected.indices.tolist()
    assert distances.shape == rows.shape == (20, k)
    assert distances[:, key_count:].isposinf().all()


def test_exact_search_in_half_precision_handles_keys_whose_squared_norm_overflows():
    keys = 200 * generate_vectors(1000, 0)
    search = ExactSearch(keys.half(), torch.arange(1000, device=DEVICE.type))
    assert search.search(keys[:50] + 1, 2)[1][:, 0].tolist() == [*range(50)]


def test_run_beam_search_transfers_only_stopping_mask_at_each_step():
    runtime, limits = MetaRuntime(), [SentenceLimits(2, 2), SentenceLimits(3, None)]
    model = TorchStepModel(Transformer(ARCHITECTURE, 50).eval().to("meta", torch.float16))
    keys = torch.empty(300, ARCHITECTURE.width, dtype=torch.float16, device="meta")
    neighbors = ExactSearch(keys, runtime.from_numpy(np.arange(300)))
    knn = KnnPredictor(neighbors, KnnSettings(k=4, weight=0.5, temperature=10, reach=10))
    draft = DraftPredictor(runtime, [Draft([9, EOS], [0.5, 0.5])] * 2)
    predictor = MixturePredictor(runtime, [model] * 2, runtime.from_numpy(np.full((2, 5), 9)), knn, draft)
    run_beam_search(runtime, predictor, limits, Decoding(beam=4))
    masks = [(torch.bool, 2, 4), (torch.bool, 2, 4), (torch.bool, 1, 4)]
    hypotheses = [(torch.int64, 4, 2), (torch.float32, 4), (torch.int64, 4, 3), (torch.float32, 4)]
    assert runtime.transfers == masks + hypotheses
