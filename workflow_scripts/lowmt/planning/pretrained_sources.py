"""Resolve the value of `pretrained` to a directory: the user's, or a pinned commit of the model hub."""

import re
from os.path import expanduser
from pathlib import Path
from typing import NamedTuple

from lowmt.config.backends import PRETRAINED_BACKEND
from lowmt.config.settings import Architecture
from lowmt.errors import LowmtError
from lowmt.models.pretrained.configuration import HubConfiguration, Provenance, read_configuration
from lowmt.planning.costs import ModelDimensions
from lowmt.planning.pin_keys import build_hub_revision_key
from lowmt.planning.sources import SourceResolver
from lowmt.storage.digests import hash_text
from lowmt.storage.hub import HubModel

HUB_NAME_PATTERN = r"((?:\w[\w.-]*/)?\w[\w.-]*)(?:@(\w[\w./-]*))?"
MODEL_CARD = "README.md"
SMALL_FILE_PATTERNS = (MODEL_CARD, "*.json", "*.model", "*.spm")
WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")  # by preference. NLLB has only the second
MAX_KEPT_PIECES = 160_000  # assumed, of a multilingual vocabulary after pruning
# For a dry run before the download: NLLB-600M.
ASSUMED_CONFIGURATION = HubConfiguration(
    "bart", Architecture(encoder_layers=12, decoder_layers=12, width=1024, ffn=4096, heads=16), 256_206
)


class PretrainedSource(NamedTuple):
    provenance: Provenance
    directory: Path
    configuration: HubConfiguration
    digest: str | None = None  # of the files in the user's directory

    @property
    def dimensions(self) -> ModelDimensions:
        return compute_pruned_dimensions(self.configuration)


def compute_pruned_dimensions(configuration: HubConfiguration) -> ModelDimensions:
    piece_count = min(configuration.vocabulary_size, MAX_KEPT_PIECES)
    return ModelDimensions(configuration.architecture, piece_count, PRETRAINED_BACKEND)


def resolve_pretrained_source(config_key: str, value: str, resolver: SourceResolver) -> PretrainedSource:
    label, directory = f"{config_key}: {value}", resolver.base_directory / expanduser(value)
    if directory.is_dir():
        configuration = read_configuration(directory, label)
        paths = sorted(path for pattern in SMALL_FILE_PATTERNS for path in directory.glob(pattern))
        paths += _require_weights(directory, label)
        digest = hash_text(" ".join(resolver.state.get_digest(path) for path in paths))
        provenance = Provenance(name=directory.resolve().name, license=_read_license(directory))
        return PretrainedSource(provenance, directory, configuration, digest)
    if not (match := re.fullmatch(HUB_NAME_PATTERN, value)):
        raise LowmtError(f"{label} is neither a directory nor the name of a hub model, such as `google-t5/t5-small`.")
    try:
        return _resolve_hub_model(match[1], match[2], resolver)
    except LowmtError as error:
        raise LowmtError(f"{config_key}: {error}") from None


def _resolve_hub_model(name: str, requested_revision: str | None, resolver: SourceResolver) -> PretrainedSource:
    """Fetch the small files first, so that an unsupported model is refused before its weights are downloaded."""
    state, key = resolver.state, build_hub_revision_key(name, requested_revision)
    revision = state.get_pinned_value(key) if state.is_pinned(key) else requested_revision or "main"
    small_files = HubModel(name, revision, SMALL_FILE_PATTERNS)
    if resolver.may_fetch:
        small_files.fetch()
    if not (directory := small_files.find_cached_snapshot()):
        return PretrainedSource(Provenance(name=name), Path(), ASSUMED_CONFIGURATION)
    configuration, commit = read_configuration(directory, name), state.pin_value(key, directory.name)
    if resolver.may_fetch:
        for pattern in WEIGHT_PATTERNS:
            HubModel(name, commit, (pattern,)).fetch()
            if any(directory.glob(pattern)):
                break
        _require_weights(directory, name)
    return PretrainedSource(
        Provenance(name=name, revision=commit, license=_read_license(directory)), directory, configuration
    )


def _require_weights(directory: Path, label: str) -> list[Path]:
    for pattern in WEIGHT_PATTERNS:
        if paths := sorted(directory.glob(pattern)):
            return paths
    raise LowmtError(f"{label} has no weights. Name a model with model.safetensors or pytorch_model.bin.")


def _read_license(directory: Path) -> str | None:
    """Return the `license` in the front matter of the model's card."""
    path = directory / MODEL_CARD
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    front_matter = re.match(r"\s*---\n(.*?\n)---", text, re.DOTALL)
    match = front_matter and re.search(r"^license:\s*(?:- )?[\"']?([\w.+-]+)", front_matter[1], re.MULTILINE)
    return match[1] if match else None
