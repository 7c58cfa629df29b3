"""What describes a pretrained model. It imports nothing heavy, so the planner can use it."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

from lowmt.config.settings import Architecture, Settings
from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError
from lowmt.languages import split_languages

CONFIG_FILE = "config.json"

type Family = Literal["t5", "bart"]
type Activation = Literal["relu", "gelu", "gelu_tanh", "swish"]

# By the `model_type` in config.json. The models of a family have the same parameter names.
FAMILIES: dict[str, Family] = {"t5": "t5", "mt5": "t5", "m2m_100": "bart", "mbart": "bart", "marian": "bart"}


class Provenance(Settings):
    name: str  # on the model hub, or of the directory
    revision: str | None = None  # the hub's commit hash
    license: str | None = None


class Structure(Settings):
    """What distinguishes pretrained Transformers of equal dimensions. T5 has RMSNorm and no biases."""

    family: Family
    head_width: int
    activation: Activation
    is_gated: bool = False
    is_pre_norm: bool = True
    has_embedding_norm: bool = False
    norm_epsilon: float = 1e-5
    embedding_scale: float = 1.0
    is_tied: bool = True  # whether the embeddings are also the output projection
    starts_with_eos: bool = False  # if not, the decoder starts with PAD
    relative_buckets: int = 0  # of T5's position bias. Without them, positions are added to the embeddings
    relative_max_distance: int = 0


class PretrainedManifest(Provenance):
    """The entry `pretrained` of model.json."""

    structure: Structure
    tags: dict[str, str]  # by language, the base model's tag from which its own started


class ImportSpecification(Settings):
    provenance: Provenance
    directory: Path  # in the format of transformers
    corpora: list[Corpus]  # whose text selects the pieces
    directions: list[str]
    language_aliases: dict[str, list[str]]  # the codes and names under which the model may know each language
    explicit_tags: dict[str, str]

    @property
    def languages(self) -> list[str]:
        return sorted({language for direction in self.directions for language in split_languages(direction)})


class HubConfiguration(NamedTuple):
    family: Family
    architecture: Architecture
    vocabulary_size: int


def read_configuration(directory: Path, label: str) -> HubConfiguration:
    """Read config.json in `directory`. Raise `LowmtError`, which starts with `label`, for an unsupported model."""
    try:
        config = json.loads((directory / CONFIG_FILE).read_bytes())
        if (model_type := config["model_type"]) not in FAMILIES:
            raise LowmtError(
                f"{label} has the type `{model_type}`. Name a model of NLLB, M2M-100, mBART-50, OPUS-MT or the T5 "
                f"family, whose types are {', '.join(FAMILIES)}."
            )
        if FAMILIES[model_type] == "t5":
            config["num_decoder_layers"] = config.get("num_decoder_layers") or config["num_layers"]
            keys = ["num_layers", "num_decoder_layers", "d_ff", "num_heads"]
        else:
            keys = ["encoder_layers", "decoder_layers", "encoder_ffn_dim", "encoder_attention_heads"]
        encoder_layers, decoder_layers, ffn, heads = (config[key] for key in keys)
        architecture = Architecture(
            encoder_layers=encoder_layers, decoder_layers=decoder_layers, width=config["d_model"], ffn=ffn, heads=heads
        )
        return HubConfiguration(FAMILIES[model_type], architecture, int(config["vocab_size"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise LowmtError(
            f"{label} has no valid {CONFIG_FILE} ({type(error).__name__}: {error}). Name a model that transformers "
            "saved, or for one that lowmt trained, use `path`."
        ) from None
