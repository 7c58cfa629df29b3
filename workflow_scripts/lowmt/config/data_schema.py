"""The schema of a config's `data` section, and of its source entries."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from lowmt.config.identifiers import Language, Name, Pair
from lowmt.config.settings import ReadOptions, Settings, accept_one_or_many


def validate_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise ValueError(f"`{encoding}` is not a text encoding. Try `cp1252` or `utf-16`.") from None
    return encoding


type Encoding = Annotated[str, AfterValidator(validate_encoding)]


class SourceEntry(ReadOptions):
    path: str | dict[str, str]
    """A file, a glob or a URL; or one for each language, or in a set, a list of references. Or `mtdata:ID`."""
    name: Name | None = None
    """Also makes this source a separate corpus, which nodes can name in `from`."""
    encoding: Encoding | dict[str, Encoding] = "utf-8"
    """Any codec that Python supports, such as `cp1252` or `utf-16`; or one for each language."""
    member: str | dict[str, str] | None = None
    """The file to read in a zip or tar archive, by name or glob; or one for each language."""
    sha256: str | dict[str, str] | None = None
    """The checksum that the file must have; or one for each language."""


def _expand_source_entry(value: Any) -> Any:
    return value if isinstance(value, dict) and "path" in value else {"path": value}


def _expand_single_reference_entry(value: Any) -> Any:
    entry = _expand_source_entry(value)
    if isinstance(paths := entry["path"], dict) and any(isinstance(path, list) for path in paths.values()):
        raise ValueError(
            "a language's list of files is a list of references, which only `dev`, `test` and `sets` can have. To "
            "join files, list several sources."
        )
    return entry


type FilesByLanguage = dict[str, str | Annotated[list[str], Field(min_length=1)]]


class SetEntry(SourceEntry):
    """A source of an evaluation set. One language can have a list of files, which are its references."""

    path: str | FilesByLanguage  # type: ignore[assignment]
    member: str | FilesByLanguage | None = None  # type: ignore[assignment]
    sha256: str | FilesByLanguage | None = None  # type: ignore[assignment]


type Entry = Annotated[
    SourceEntry,
    BeforeValidator(_expand_single_reference_entry, json_schema_input_type=str | dict[str, str] | SourceEntry),
]
type Entries = Annotated[list[Entry], Field(min_length=1), accept_one_or_many(Entry)]
type SetSource = Annotated[
    SetEntry, BeforeValidator(_expand_source_entry, json_schema_input_type=str | FilesByLanguage | SetEntry)
]
type SetEntries = Annotated[list[SetSource], Field(min_length=1), accept_one_or_many(SetSource)]


class DataConfig(Settings):
    train: dict[Pair, Entries] = Field(default_factory=dict)
    """Parallel text. A pair serves both of its directions."""
    dev: dict[Pair, SetEntries] = Field(default_factory=dict)
    """The validation set, for training and for selecting `final`. By default, it is held out from `train`."""
    test: dict[Pair, SetEntries] = Field(default_factory=dict)
    """Translated, scored, and removed from training text. The source side alone is enough."""
    mono: dict[Language, Entries] = Field(default_factory=dict)
    """Monolingual text."""
    sets: dict[Name, dict[Pair, SetEntries]] = Field(default_factory=dict)
    """More sets to translate and score, by name. They never trigger training, so they are not removed from its data."""
    memory: dict[Pair, Entries] = Field(default_factory=dict)
    """Approved translations. They are trained on, shipped in the export, and returned as they are."""
    glossary: dict[Pair, Entries] = Field(default_factory=dict)
    """Terms that a translation must use. They are shipped in the export, and never trigger training."""

    def list_sets(self) -> list[tuple[str, str, dict[str, list[SetEntry]]]]:
        """Return the name, the config key and the entries of each evaluation set."""
        named_sets = [(name, f"data.sets.{name}", entries) for name, entries in self.sets.items()]
        return [("dev", "data.dev", self.dev), ("test", "data.test", self.test), *named_sets]
