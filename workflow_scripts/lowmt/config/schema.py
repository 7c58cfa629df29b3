"""The schema of a config and its recipe. config/schema.json and config/README.md are generated from it."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    create_model,
)

from lowmt.config.backends import BACKENDS, DEFAULT_BACKEND
from lowmt.config.data_schema import DataConfig, Entries
from lowmt.config.engines import ENGINES
from lowmt.config.identifiers import Language, Name, Pair, require_pattern
from lowmt.config.scorers import SCORERS
from lowmt.config.settings import (
    Architecture,
    Averaging,
    Decoding,
    Fraction,
    KnnCandidates,
    Noise,
    Rules,
    Settings,
    Subwords,
    Threshold,
    Training,
    accept_one_or_many,
)
from lowmt.errors import suggest_name

AUTO = "auto"
COPY, FINAL, APERTIUM, BASELINE = "copy", "final", "apertium", "baseline"  # reserved system names
PRETRAINED = "pretrained"  # the model node that the top-level key of this name applies to
DURATION = r"(?:(\d+(?:\.\d+)?) ?([dhms]) ?)"
SECONDS_PER_UNIT = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


def _require_registered(registry: Collection[str], description: str) -> AfterValidator:
    def check_name(name: str) -> str:
        if name not in registry:
            raise ValueError(f"`{name}` is not {description}. {suggest_name(name, registry)}")
        return name

    return AfterValidator(check_name)


type Word = Annotated[str, require_pattern(r"[^\s,]+", "one word. List them as `[first, second]`")]
type Names = Annotated[list[Name], Field(min_length=1), accept_one_or_many(str)]
type Directions = Annotated[list[Pair], Field(min_length=1), accept_one_or_many(str)]
type NodeDirections = Annotated[
    list[Annotated[Pair | Literal["reversed", "both", "from_pivot"], Field(union_mode="left_to_right")]],
    Field(min_length=1),
    accept_one_or_many(str),
]
type Duration = Annotated[
    str, BeforeValidator(str), require_pattern(f"(?=.*[1-9]){DURATION}+", "a time such as `20m`, `2h` or `1h30m`")
]
type EngineName = Annotated[str, _require_registered(ENGINES, "an engine")]
type BackendName = Annotated[str, _require_registered(BACKENDS, "a model backend")]
type SizeName = Literal["tiny", "small", "base", "paper"]


def parse_duration(duration: str) -> float:
    return sum(float(number) * SECONDS_PER_UNIT[unit] for number, unit in re.findall(DURATION, duration))


class RulesEntry(Settings):
    rules: Rules | None = None

    @property
    def thresholds(self) -> list[tuple[str, Threshold]]:
        return [(scorer, threshold) for scorer in SCORERS if (threshold := getattr(self, scorer))]


if TYPE_CHECKING:
    FilterEntry = RulesEntry
else:  # one more key for each registered scorer
    FilterEntry = create_model("FilterEntry", __base__=RulesEntry, **dict.fromkeys(SCORERS, (Threshold | None, None)))


def _expand_filter_entry(value: Any) -> Any:
    """`rules` is short for `{rules: {}}`, and `{labse: 0.7}` for `{labse: {threshold: 0.7}}`."""
    entry = {value: {}} if isinstance(value, str) else value
    if not isinstance(entry, dict):
        return entry
    for name in entry.keys() - FilterEntry.model_fields:
        raise ValueError(f"`{name}` is not a filter. {suggest_name(str(name), FilterEntry.model_fields)}")
    return {
        name: {"threshold": settings} if type(settings) in (int, float) else {} if settings is None else settings
        for name, settings in entry.items()
    }


type Filter = Annotated[
    FilterEntry, BeforeValidator(_expand_filter_entry, json_schema_input_type=str | dict[str, float] | FilterEntry)
]


class Node(Settings):
    like: Name | None = None
    """A node of the same section, from which this one inherits the keys that it does not set."""


class CorpusNode(Decoding, Node):
    parents: Names = Field(alias="from")
    """`train`, `mono`, a named source or another corpus; or a list of them."""
    filters: Annotated[list[Filter], accept_one_or_many(Filter)] = Field(default_factory=list)
    """Any of `rules`, `language`, `perplexity`, `alignment` and `labse`."""
    leakage: Literal["remove", "keep"] = "remove"
    """What to do with rows that contain a sentence of a dev or test set."""
    translate: Literal["back", "forward"] | None = None
    """Generate synthetic pairs. The text in `from` is the target side with `back`, and the source with `forward`."""
    teachers: Names | None = Field(None, alias="with")
    """The system that translates; or several, each of which translates all the text."""
    directions: NodeDirections | None = None
    """The directions that its pairs may train. By default, the top-level `directions`."""
    sample: PositiveInt | dict[Pair, PositiveInt] | None = None
    """The maximum lines to translate per direction, or a mapping by direction. The plan derives it from `budget`."""
    effort: PositiveFloat = 0.3
    """Its weight in the division of `budget` among the nodes."""
    tag: bool = False
    """Tag its source sentences, so that a model can distinguish them from real ones."""
    transductive: bool = False
    """Allow `from` to name the sources of `dev` and `test`, or without `translate`, the pairs of `dev`."""


class VocabularyNode(Subwords, Node):
    parents: Names = Field(alias="from")
    """The corpora to learn it from."""


def _expand_equal_weights(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    return dict.fromkeys(map(str, names), 1) if isinstance(names, list) else value


type CorpusWeights = Annotated[
    dict[Name, PositiveFloat],
    BeforeValidator(_expand_equal_weights, json_schema_input_type=str | list[str] | dict[str, float]),
]


def _require_distinct_seeds(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError(f"{seeds} has a seed twice, which would train one model twice. Remove it.")
    return seeds


type Seed = Annotated[int, Field(ge=0, lt=2**31)]
type Seeds = Annotated[
    Annotated[Seed, Tag("int")]
    | Annotated[list[Seed], Field(min_length=1, max_length=100), AfterValidator(_require_distinct_seeds), Tag("list")],
    Discriminator(lambda value: "list" if isinstance(value, list) else "int"),
]


class ModelNode(Decoding, Averaging, Noise, Training, Architecture, Node):
    data: CorpusWeights = Field(default_factory=dict)
    """The training corpora, each with its sampling weight."""
    task: Literal["translate", "denoise"] = "translate"
    """`denoise` learns to restore monolingual text, as a parent for other models."""
    backend: BackendName = DEFAULT_BACKEND
    """The implementation of the model. A fine-tuned model has its parent's."""
    path: str | None = None
    """A directory in another run's `results/models`, or a fairseq checkpoint, to load instead of training."""
    sentencepiece: str | None = None
    """With a fairseq checkpoint in `path`, the SentencePiece model that encoded its training data."""
    pretrained: str | None = None
    """A model of transformers to fine-tune: its name on the hub, optionally with `@revision`, or its directory."""
    languages: dict[Language, str] = Field(default_factory=dict)
    """With `pretrained`, the tag that a language starts from, such as `{kha: lus_Latn}`. By default, the best fit."""
    updates: NonNegativeInt = Training.model_fields["updates"].default
    """The maximum number of optimizer steps. The plan derives it from `budget`. With `pretrained`, 0 is untuned."""
    seed: Seeds = Training.model_fields["seed"].default  # type: ignore[assignment]
    """The random seed of the weights, the data order and dropout. A list trains a replica `<name>_<seed>` for each."""
    init: Names | None = None
    """The model to fine-tune, or several to select from on dev. Its vocabulary and architecture are inherited."""
    vocabulary: Name | None = None
    """The vocabulary node to use. By default, the recipe's first."""
    directions: NodeDirections | None = None
    """A list of directions, or `reversed`, `both` or `from_pivot`. By default, the top-level `directions`."""
    per: Literal["direction", "pair"] | None = None
    """Train one model per direction or pair. With several directions, the default is inherited from `init`."""
    each: dict[str, Training] = Field(default_factory=dict)
    """With `per`, training keys for one direction or pair alone, such as `{en-mni: {updates: 500}}`."""
    effort: PositiveFloat = 1.0
    """Its weight in the division of `budget` among the nodes."""


class KnnNode(KnnCandidates):
    corpus: Name
    """The parallel corpus to build the datastore from."""


class SystemNode(Decoding, Node):
    model: Names | None = None
    """A model, whose `beam` and `length_penalty` are the defaults; or several with one vocabulary, as an ensemble."""
    correct: Name | None = None
    """Instead of `model`: another system, to post-edit with word replacements learned from the dev references."""
    translations: dict[Pair, dict[Name, Entries]] | None = None
    """Instead of `model`: an outside system's output, by direction and set. It is scored, and never `final`."""
    engine: EngineName | None = None
    """`ctranslate2`, `onnx`, `torch` or `copy`. By default, the first of those that supports the system's keys."""
    knn: KnnNode | None = None
    """Interpolate the model's distribution with that of its nearest neighbours in a datastore."""
    draft: Fraction | None = None
    """Follow Apertium's translation with this weight. Above 0.5, the model changes little but unknown words."""
    tune_length: bool = False
    """Select `length_penalty` and `beam_patience` by their BLEU on dev, except one that this system sets."""


class SizePreset(Settings):
    vocabulary: Subwords = Subwords()
    architecture: Architecture = Architecture()
    training: Training = Training()


class HardwareConfig(Settings):
    device: Literal["cpu", "cuda"] | None = None
    """By default, `cuda` if the profile requests a GPU or this host has one."""
    cores: PositiveInt | None = None
    """The CPU cores of one job."""
    gflops: PositiveFloat | None = None
    """The device's effective training throughput, in GFLOP/s."""


class MetricsConfig(Settings):
    tokenize: dict[Language, Literal["13a", "intl", "zh", "char", "none"]] = Field(default_factory=dict)
    """BLEU's tokenizer by target language: `13a`, `intl`, `zh`, `char` or `none`. By default, the script decides."""
    extra: Annotated[list[Literal["ter"]], accept_one_or_many(str)] = Field(default_factory=list)
    """Metrics to report beside BLEU and chrF++: `ter`. They select no system."""


class Config(Settings):
    recipe: str = AUTO
    """`auto`, `baseline`, `distill`, `indic`, `spain`, or the path of your own."""
    directions: Directions
    """What to translate, such as `[en-mni, mni-en]`."""
    data: DataConfig
    """The input data."""
    pretrained: str | None = None
    """A hub name or a directory. `auto` fine-tunes it, as the model `pretrained`, beside its own models."""
    apertium: dict[Pair, Annotated[str, require_pattern(r"\w[\w@.-]*", "an Apertium mode")]] = Field(
        default_factory=dict
    )
    """Apertium's mode for each direction, such as `{es-arg: spa-arg}`. It defines the system `apertium`."""
    apertium_pairs: str | None = None
    """A directory of compiled pairs that contains `modes/`, to use instead of the installed pairs."""
    never_correct: Annotated[list[Word], accept_one_or_many(str)] = Field(default_factory=list)
    """Words that no corrected system replaces, whatever dev's references suggest."""
    size: SizeName | None = None
    """The preset for architecture, vocabulary, batch size and warm-up. By default, it follows the data and device."""
    budget: Duration | None = None
    """The approximate duration of the whole run, such as `20m` or `2h`. By default, it follows the data size."""
    shards: Annotated[int, Field(ge=1, le=1000)] | None = None
    """The number of jobs that score one corpus or translate one set. By default, it follows the row count."""
    hardware: HardwareConfig = HardwareConfig()
    """The hardware to plan for. Omitted keys are measured on this host."""
    replan: bool = False
    """Discard the values that earlier plans pinned. Pass it once, as `--config replan=true`."""
    corpora: dict[Name, CorpusNode] = Field(default_factory=dict)
    """Corpora derived from other corpora, by name."""
    vocabularies: dict[Name, VocabularyNode] = Field(default_factory=dict)
    """SentencePiece vocabularies, by name."""
    models: dict[Name, ModelNode] = Field(default_factory=dict)
    """Models, by name. Each is also a system."""
    systems: dict[Name, SystemNode] = Field(default_factory=dict)
    """Further translation systems, such as ensembles and kNN-MT, by name."""
    final: Names | None = None
    """A system; or several, of which the best on dev is selected. Without it, all that dev can judge."""
    against: Name | None = None
    """The system that the others' scores are tested against. By default, `baseline`, or else `copy`."""
    metrics: MetricsConfig = MetricsConfig()
    """How translations are scored."""
    reasons: dict[str, str] = Field(default_factory=dict)
    """Explanations of the recipe's settings, by subject. They appear in the report, and affect no other result."""
    sizes: Annotated[dict[SizeName, SizePreset], Field(min_length=4)]
    """The definition of each `size`: see `sizes.yaml`."""

    @property
    def budget_seconds(self) -> float | None:
        return parse_duration(self.budget) if self.budget else None
