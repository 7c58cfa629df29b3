"""The settings of each operation, with their defaults and their descriptions for config/README.md."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from lowmt.config.fairseq_keys import format_fairseq_hint
from lowmt.errors import suggest_name
from lowmt.storage.versioned import IGNORE_UNKNOWN_KEYS

type Fraction = Annotated[float, Field(ge=0, lt=1)]
type SourceKind = Literal["trusted", "noisy", "lexicon"]
type Format = Literal["text", "tsv", "csv", "xlsx", "jsonl", "parquet", "xml", "sgml", "po", "mo"]

KEPT_CHECKPOINTS = 5
MAX_REPORTED_KEYS = 20  # of one section


class InvalidKeysError(ValueError):
    def __init__(self, keys: Sequence[Any], valid_keys: Sequence[str]) -> None:
        self.keys, self.messages_by_key = keys, dict[Any, str]()
        for key in keys[:MAX_REPORTED_KEYS]:
            hint = format_fairseq_hint(str(key), valid_keys) or suggest_name(str(key), valid_keys)
            self.messages_by_key[key] = f"`{key}` is not a valid key. {hint}"
        super().__init__(" ".join(self.messages_by_key.values()))


def accept_one_or_many(item_type: Any) -> BeforeValidator:
    return BeforeValidator(
        lambda value: value if isinstance(value, list) else [value], json_schema_input_type=item_type | list[item_type]
    )


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def check_keys(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, dict):
            return value
        valid_keys = [field.alias or name for name, field in cls.model_fields.items()]
        if info.context == IGNORE_UNKNOWN_KEYS:
            return {key: value[key] for key in value if key in valid_keys}
        if invalid_keys := [key for key in value if key not in valid_keys]:
            raise InvalidKeysError(invalid_keys, valid_keys)
        return value

    def get_explicit_values(self, section: type[Settings]) -> dict[str, Any]:
        """Return the values that the user set explicitly, among the keys of `section`."""
        return {name: getattr(self, name) for name in section.model_fields if name in self.model_fields_set}

    def dump_non_defaults(self) -> dict[str, Any]:
        """Return the config keys whose values are not the defaults, so that a new key changes no cache key."""
        return self.model_dump(exclude_defaults=True)


class ReadOptions(Settings):
    kind: SourceKind = "trusted"
    """Filters learn from `trusted` text. A `lexicon` never enters dev or calibration, and no scorer drops its rows."""
    format: Format | None = None
    """The file format, if the file extension does not identify it."""
    columns: dict[str, PositiveInt | str] | None = None
    """Each language's column, field or language tag, by name or by number from 1."""
    separator: Annotated[str, Field(pattern=r'^[^"\r\n]$')] | None = None
    """The delimiter of a CSV or TSV file, if it is ambiguous."""
    sheet: str | None = None
    """The worksheet to read from a workbook."""
    split: Literal["sentences"] | None = None
    """Split a monolingual source's paragraphs into sentences."""
    check_alignment: bool = True
    """`false` turns off the search for shifted and reversed rows, so that none is dropped or refused."""


class Rules(Settings):
    max_words: PositiveInt = 80
    """The maximum word count of either side."""
    max_characters: PositiveInt = 2000
    """The maximum character count of either side."""
    max_repeats: Annotated[int, Field(ge=1, le=50)] = 3
    """The maximum consecutive occurrences of one word."""
    max_ratio: Annotated[float, Field(ge=1)] = 3.0
    """The maximum length ratio of the two sides."""


class Threshold(Settings):
    """A scorer's cutoff: a fixed score, a fraction of the rows, or by default the calibrated threshold."""

    threshold: float | None = None
    """The worst score to keep."""
    keep: Annotated[float, Field(gt=0, le=1)] | None = None
    """The fraction of rows to keep."""

    @model_validator(mode="after")
    def check_exclusive_keys(self) -> Self:
        if self.threshold is not None and self.keep is not None:
            raise ValueError("Set `threshold` or `keep`, not both.")
        return self


class Subwords(Settings):
    type: Literal["bpe", "unigram"] = "bpe"
    """SentencePiece's algorithm."""
    size: Annotated[int, Field(ge=1, le=65535)] = 4000
    """The number of pieces, including 256 byte pieces. A small corpus yields fewer."""


def omit_default(default: Any) -> Any:
    """Return a field that manifests and plan files list only when it differs from `default`."""
    return Field(default, exclude_if=lambda value: value == default)


class Architecture(Settings):
    encoder_layers: PositiveInt = 3
    """The encoder depth of the Transformer."""
    decoder_layers: PositiveInt = 2
    """The decoder depth. A shallow decoder translates faster."""
    width: Annotated[int, Field(ge=4, multiple_of=2)] = 256
    """The dimension of embeddings and hidden states."""
    ffn: PositiveInt = 512
    """The width of the feed-forward layers."""
    heads: PositiveInt = 4
    """The number of attention heads."""
    positions: Literal["sinusoidal", "rotary", "learned"] = "sinusoidal"
    """`rotary` learns much more from little text, but does not run in fairseq."""
    norm: Literal["pre", "post"] = omit_default("pre")
    """Whether each block normalizes its input or its output. `post` needs a lower `learning_rate`."""
    activation: Literal["relu", "gelu"] = omit_default("relu")
    """The activation of the feed-forward layers."""
    tied_embeddings: Literal["all", "decoder", "none"] = omit_default("all")
    """The embeddings that are also the output projection."""
    embedding_norm: bool = omit_default(default=False)
    """Normalize the embeddings, as fairseq's `--layernorm-embedding` does."""
    scale_embeddings: bool = omit_default(default=True)
    """Multiply the embeddings by the square root of `width`."""
    output_bias: bool = omit_default(default=False)
    """Add a bias to the output projection. Such a model does not run in fairseq."""


class Training(Settings):
    updates: PositiveInt = 100_000
    """The maximum number of optimizer steps. The plan derives it from `budget` and the data."""
    batch_tokens: Annotated[int, Field(ge=128)] = 2000
    """The batch size in tokens: its row count times the length of its longest sentence."""
    accumulate: PositiveInt = 1
    """The batches whose gradients are accumulated for one update."""
    optimizer: Literal["muon", "adam"] = "muon"
    """`muon` leaves embeddings, biases and norms to Adam."""
    learning_rate: PositiveFloat = 3e-3
    """The peak learning rate."""
    embedding_boost: PositiveFloat = 1.0
    """The learning rate multiplier of the embeddings."""
    small_init: bool = False
    """Initialize each layer's output at a tenth of fairseq's scale, and the embeddings at 0.6 of it."""
    schedule: Literal["linear", "inverse_sqrt"] = "linear"
    """The learning rate decay after the warm-up. `linear` reaches zero at the last update."""
    warmup: PositiveInt = 200
    """The updates until the peak learning rate."""
    weight_decay: NonNegativeFloat = 0.1
    """Decoupled weight decay, on matrices only."""
    dropout: Fraction = 0.1
    """The dropout rate. The plan raises it with the number of epochs."""
    dropout_ramp: NonNegativeInt = 0
    """The epochs over which the dropout rate rises from 0 to `dropout`."""
    guidance: NonNegativeFloat = 0.0
    """The weight of the guided alignment loss, with IBM Model 1 as its target. It decays within 3,000 updates."""
    copying: Fraction = 0.0
    """The fraction of examples that get markers or random names on both sides, which teaches the model to copy them."""
    label_smoothing: Fraction = 0.1
    """The probability mass of the target that is spread over the vocabulary."""
    rdrop: NonNegativeFloat = 0.0
    """R-Drop's λ. Any value above 0 doubles the cost of an update."""
    temperature: PositiveFloat = 2.0
    """A direction with n rows is sampled in proportion to n^(1/T)."""
    validate_every: PositiveInt = 1000
    """The updates between validations, each of which saves a checkpoint. The plan lowers it for short runs."""
    patience: NonNegativeInt = 5
    """Stop after this many validations without improvement; 0 never stops. `linear` counts only its second half."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 1
    """The random seed of the initial weights, the data order and dropout."""


class Noise(Settings):
    mask: Fraction = 0.15
    """For `task: denoise`, the probability that a word is masked."""
    swap: Annotated[float, Field(ge=0, le=1)] = 0.5
    """For `task: denoise`, the probability that a word is swapped with the next."""


class Averaging(Settings):
    average: Annotated[int, Field(ge=1, le=KEPT_CHECKPOINTS)] = 1
    """The number of checkpoints to average, by lowest dev loss. A change retrains nothing."""


class Decoding(Settings):
    beam: PositiveInt = 4
    """The beam size."""
    length_penalty: NonNegativeFloat = 1.0
    """A hypothesis scores Σ log p / length^penalty."""
    beam_patience: PositiveInt = 1
    """The search ends once this many beams of hypotheses have finished. A higher value favors longer output."""
    no_repeat: Annotated[int, Field(ge=2)] | None = None
    """Block repeated n-grams of this many tokens. The length doubles while the source itself repeats such an n-gram."""


class KnnCandidates(Settings):
    """From each list, the value with the lowest dev loss is selected."""

    k: Annotated[list[Annotated[int, Field(ge=1, le=1024)]], Field(min_length=1), accept_one_or_many(int)] = [8, 16, 32]
    """The number of neighbours to retrieve for each decoder state."""
    weight: Annotated[list[Fraction], Field(min_length=1), accept_one_or_many(float)] = [
        0,
        0.1,
        0.2,
        0.3,
        0.4,
        0.5,
        0.7,
    ]
    """λ: the interpolation weight of the neighbours' distribution."""
    temperature: Annotated[list[PositiveFloat], Field(min_length=1), accept_one_or_many(float)] = [
        1,
        3,
        10,
        30,
        100,
        300,
    ]
    """τ: a neighbour weighs exp(-squared distance / τ)."""
    reach: Annotated[list[PositiveFloat], Field(min_length=1), accept_one_or_many(float)] | None = None
    """If set, λ applies to an exact match, and halves when the nearest neighbour has this squared distance."""
