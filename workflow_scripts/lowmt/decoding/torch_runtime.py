"""The runtime that runs a model's `nn.Module`: on a GPU in half precision, or on a CPU in fp32."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from lowmt.decoding.exact_search import ExactSearch
from lowmt.decoding.runtime import NeighborSearch
from lowmt.environments.device import Device
from lowmt.models.base import TranslationModel
from lowmt.models.devices import configure_process, get_compute_dtype
from lowmt.models.loading import load_model

if TYPE_CHECKING:  # it imports FAISS
    from lowmt.decoding.datastore import Datastore

BATCH_SENTENCES = {"cpu": 64, "cuda": 2048}
MAX_DEVICE_KEY_VALUES = 2**31  # keys times width: 4 GB, or 4 million keys of width 512


class TorchSession:
    def __init__(self, model: TranslationModel, source: Tensor) -> None:
        self.model, self.cache = model, model.encode(source)
        self.reorder = self.cache.reorder

    def step(self, tokens: Tensor, banned_tokens: Tensor) -> tuple[Tensor, Tensor]:
        return self.model.predict_next(self.model.decode(tokens[:, None], self.cache), banned_tokens)


class TorchStepModel:
    def __init__(self, model: TranslationModel) -> None:
        self.model = model

    def start_session(self, source: Tensor) -> TorchSession:
        return TorchSession(self.model, source)


class HostSearch:
    """Searches a datastore's own index on the CPU, for queries on any device."""

    def __init__(self, datastore: Datastore) -> None:
        self.datastore = datastore

    def search(self, queries: Tensor, k: int) -> tuple[Tensor, Tensor]:
        distances, token_ids = self.datastore.search(queries.float().cpu().numpy(), k)
        return torch.from_numpy(distances).to(queries.device), torch.from_numpy(token_ids).to(queries.device)


class TorchRuntime:
    worker_count = 1
    memory_error: type[Exception] = torch.OutOfMemoryError

    def __init__(self, device: Device) -> None:
        configure_process(device)
        self.device, self.batch_sentences = device.type, BATCH_SENTENCES[device.type]
        self.dtype = get_compute_dtype(device) if device.type == "cuda" else torch.float32
        self.searches_on_device = device.type == "cuda"

    def load_model(self, directory: Path) -> TorchStepModel:
        return TorchStepModel(load_model(directory).requires_grad_(False).to(self.device, self.dtype))

    def load_neighbor_search(self, datastore: Datastore) -> NeighborSearch:
        if not self.searches_on_device or datastore.index.ntotal * datastore.index.d > MAX_DEVICE_KEY_VALUES:
            return HostSearch(datastore)
        # bf16 has too few bits for distances, and keys come out of a layer norm, so they are within fp16's range.
        keys = torch.cat([self.from_numpy(chunk).half() for chunk in datastore.iterate_keys()])
        return ExactSearch(keys, self.from_numpy(datastore.tokens))

    def from_numpy(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def to_numpy(self, array: Tensor) -> NDArray[Any]:
        return array.cpu().numpy()

    def scatter_add(self, matrix: Tensor, columns: Tensor, values: Tensor) -> None:
        matrix.scatter_add_(1, columns, values)

    def find_top_k(self, matrix: Tensor, k: int) -> tuple[Tensor, Tensor]:
        values, columns = matrix.topk(k)
        return values.log(), columns
