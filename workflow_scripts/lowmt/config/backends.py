"""The registry of model backends. Each key of `BACKENDS` is a value of a model's `backend`."""

from dataclasses import dataclass

DEFAULT_BACKEND, PRETRAINED_BACKEND = "transformer", "pretrained"


@dataclass(frozen=True)
class BackendEntry:
    implementation: str  # `module:class` of a `lowmt.models.base.ModelBackend`, imported only by the jobs that run it
    environment: str = "nmt"  # the name of a file in envs/
    supports_onnx: bool = True  # if not, its ensembles, kNN and drafts run on torch
    requires_parent: bool = False  # if so, it cannot initialize weights
    is_packable: bool = True  # if so, a GPU trains it on packed batches, from CUDA graphs


BACKENDS = {
    "transformer": BackendEntry("lowmt.models.transformer.backend:TransformerBackend"),
    "pretrained": BackendEntry(
        "lowmt.models.pretrained.backend:PretrainedBackend",
        supports_onnx=False,
        requires_parent=True,
        is_packable=False,
    ),
}
