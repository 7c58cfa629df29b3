"""Plan the reading of the user's data, and a held-out dev set for each pair that has none."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from os.path import expanduser
from typing import Any

from lowmt.config.data_schema import SetEntry, SourceEntry
from lowmt.config.schema import Config, CorpusNode, ModelNode
from lowmt.data.corpus import Corpus
from lowmt.data.sources import Source
from lowmt.errors import LowmtError, suggest_name
from lowmt.languages import reverse_direction, split_languages
from lowmt.planning.corpus_size import CorpusSize, sum_sizes
from lowmt.planning.directions import resolve_directions
from lowmt.planning.pin_keys import build_dev_split_key
from lowmt.planning.plan import Plan
from lowmt.planning.references import split_references
from lowmt.planning.source_precheck import precheck_sources
from lowmt.planning.sources import SourceResolver
from lowmt.workflow.jobs.data import HoldOutJob, ReadCorpusJob
from lowmt.workflow.layout import get_corpus

RESERVED_CORPUS_NAMES = ("train", "mono", "dev", "test")
DEV_ROW_COUNT = 1000
MAX_DEV_FRACTION = 0.1
DEV_ROW_COUNT_WITHOUT_TRAINING = 10_000  # nothing else uses the pairs then, and corrections learn from dev alone
MIN_RECOMMENDED_ROW_COUNT = 1000


def select_pair_corpora(corpora: Mapping[str, Corpus], direction: str) -> list[Corpus]:
    """Return those of `corpora` that are under the reverse of `direction`, and then under `direction` itself."""
    return [corpora[key] for key in (reverse_direction(direction), direction) if key in corpora]


class DataPlanner:
    """`training` and `sets` hold the unfiltered corpora, by name and then by pair or language."""

    def __init__(self, config: Config, plan: Plan, resolver: SourceResolver) -> None:
        self.config, self.plan, self.resolver = config, plan, resolver
        nodes: list[ModelNode | CorpusNode] = [*config.models.values(), *config.corpora.values()]
        self.directions = set(config.directions).union(*(resolve_directions(config, node) for node in nodes))
        self.training: dict[str, dict[str, Corpus]] = defaultdict(dict, train={}, mono={})
        self.sets: dict[str, dict[str, Corpus]] = defaultdict(dict, dev={}, test={})
        self.held_out: list[Corpus] = []
        self.reasons: dict[str, str] = {}
        self.apertium_pairs_directory = (
            resolver.base_directory / expanduser(config.apertium_pairs) if config.apertium_pairs else None
        )

        for name in config.data.sets:
            if name in RESERVED_CORPUS_NAMES or name in config.corpora:
                raise LowmtError(f"data.sets.{name}: a corpus has this name already. Choose another.")
        pairs = {*self.directions, *map(reverse_direction, self.directions)}
        languages = {language for direction in self.directions for language in split_languages(direction)}
        if resolver.may_fetch:
            precheck_sources(config, resolver, self.directions, pairs | languages)
        self._add_training_corpora("train", config.data.train, pairs)
        self._add_training_corpora("mono", config.data.mono, languages)
        for name, section, entries_by_key in config.data.list_sets():
            self._add_set(name, section, entries_by_key, pairs)
        self.memories = self._add_entry_corpora("data.memory", config.data.memory, pairs)
        self.glossaries = self._add_entry_corpora("data.glossary", config.data.glossary, pairs)
        self._add_held_out_sets(has_training=bool(nodes))

    @property
    def total_parallel_size(self) -> CorpusSize:
        return self._sum_training_sizes("train", *self.training["train"])

    def estimate_size(self, corpus: Corpus, *kinds: str) -> CorpusSize:
        """Return the size of the sources of `corpus`: all of them, or only those of `kinds`."""
        if job := self.plan.hold_out.get(corpus.id):
            return self.estimate_size(job.train).scale(job.fraction)
        sources = [source for source in self.plan.read[corpus.id].sources if not kinds or source.kind in kinds]
        return sum_sizes(map(self.resolver.estimate_size, sources))

    def estimate_parallel_size(self, direction: str) -> CorpusSize:
        return self._sum_training_sizes("train", direction, reverse_direction(direction))

    def estimate_monolingual_size(self, language: str) -> CorpusSize:
        return self._sum_training_sizes("mono", language)

    def find_set(self, name: str, direction: str) -> Corpus | None:
        """Return the set `name` that has the source side of `direction`, under that key or else under its reverse."""
        corpora = filter(None, (self.sets[name].get(key) for key in (direction, reverse_direction(direction))))
        return next((corpus for corpus in corpora if split_languages(direction)[0] in corpus.languages), None)

    def _sum_training_sizes(self, name: str, *keys: str) -> CorpusSize:
        corpora = [corpus for key, corpus in self.training[name].items() if key in keys]
        memories = [memory for corpus in corpora for memory in select_pair_corpora(self.memories, corpus.key)]
        return sum_sizes(map(self.estimate_size, [*corpora, *memories]))

    def _add_sources(
        self, name: str, key: str, sources: Sequence[Source], *, is_evaluation_set: bool = False
    ) -> Corpus:
        corpus = get_corpus(f"{name}/{key}", sources[0].languages)
        previous_sources = self.plan.read[corpus.id].sources if corpus.id in self.plan.read else []
        self.plan.add_job(
            ReadCorpusJob(name=corpus.id, sources=[*previous_sources, *sources], is_evaluation_set=is_evaluation_set)
        )
        self.plan.corpus_sizes[corpus.text_path] = self.estimate_size(corpus)  # which also reports a malformed file
        self.plan.corpus_sizes |= {source.files[0].path: self.resolver.estimate_size(source) for source in sources}
        return corpus

    def _add_training_corpora(
        self, name: str, entries_by_key: Mapping[str, list[SourceEntry]], required_keys: Set[str]
    ) -> None:
        for key, entries in entries_by_key.items():
            config_key, reverse_key = f"data.{name}.{key}", reverse_direction(key)
            if reverse_key != key and reverse_key in entries_by_key:
                raise LowmtError(
                    f"{config_key}: a pair serves both directions. Move the sources of {reverse_key} here."
                )
            if key not in required_keys:
                self.plan.notices.append(f"{config_key} is skipped, since no direction needs it.")
                continue
            for entry in entries:
                sources = self.resolver.resolve_entry(config_key, entry, split_languages(key))
                self.training[name][key] = self._add_sources(name, key, sources)
                if entry.name in {*RESERVED_CORPUS_NAMES, *self.config.corpora, *self.config.data.sets}:
                    raise LowmtError(f"{config_key}: a corpus is named `{entry.name}` already. Choose another `name`.")
                if entry.name:
                    self.training[entry.name][key] = self._add_sources(entry.name, key, sources)

    def _add_set(
        self, name: str, section: str, entries_by_key: Mapping[str, list[SetEntry]], known_pairs: Set[str]
    ) -> None:
        for key, entries in entries_by_key.items():
            config_key = f"{section}.{key}"
            language, entry_lists = split_references(config_key, entries)
            corpora: list[Corpus] = []
            for number, reference_entries in enumerate(entry_lists, 1):
                sources = self._resolve_entries(config_key, reference_entries, key, allow_one_side=name != "dev")
                if any(source.languages != sources[0].languages for source in sources):
                    raise LowmtError(
                        f"{config_key}: only some of its sources have both sides. Move the others to `data.sets`."
                    )
                # With several references, the other language's file determines the row count for all of them.
                update = {"trailing_blank_languages": [language] if language else sources[0].languages}
                sources = [source.model_copy(update=update) for source in sources]
                corpus_name = f"{name}.reference_{number}" if corpora else name
                corpora.append(self._add_sources(corpus_name, key, sources, is_evaluation_set=True))
            extra_references = {language: corpora[1:]} if corpora[1:] else {}
            corpus = self.sets[name][key] = corpora[0].model_copy(update={"extra_references": extra_references})
            if key not in known_pairs:
                hint = suggest_name(key, known_pairs, "")
                self.plan.notices.append(f"{config_key} is not translated, since it is not a direction. {hint}".strip())
            elif not any(self.find_set(name, direction) is corpus for direction in self.directions):
                self.plan.notices.append(f"{config_key} is not translated, since it has no direction's source side.")

    def _add_entry_corpora(
        self, section: str, entries_by_key: Mapping[str, list[SourceEntry]], known_pairs: Set[str]
    ) -> dict[str, Corpus]:
        """Plan the reading of memories or glossaries. As in an evaluation set, misaligned rows are an error."""
        corpora = {}
        for key, entries in entries_by_key.items():
            if key not in known_pairs:
                hint = suggest_name(key, known_pairs, "")
                self.plan.notices.append(f"{section}.{key} is skipped, since no direction needs it. {hint}".strip())
            elif sources := self._resolve_entries(f"{section}.{key}", entries, key, allow_one_side=False):
                corpora[key] = self._add_sources(section, key, sources, is_evaluation_set=True)
        return corpora

    def _resolve_entries(
        self, config_key: str, entries: list[SourceEntry], key: str, *, allow_one_side: bool
    ) -> list[Source]:
        if any(entry.name or "kind" in entry.model_fields_set for entry in entries):
            raise LowmtError(
                f"{config_key}: `name` and `kind` apply only to `data.train` and `data.mono`. Remove them."
            )
        return [
            source
            for entry in entries
            for source in self.resolver.resolve_entry(
                config_key, entry, split_languages(key), allow_one_side=allow_one_side
            )
        ]

    def _add_held_out_sets(self, *, has_training: bool) -> None:
        corpora = self.training["train"]
        # Hashing the language that pairs share keeps the translations of one sentence in the same split.
        pair_counts = Counter(language for key in corpora for language in split_languages(key))
        for key, train in corpora.items():
            if has_training and (row_count := self.estimate_size(train).row_count) < MIN_RECOMMENDED_ROW_COUNT:
                self.plan.notices.append(
                    f"data.train.{key} has only {row_count:,} rows. Expect poor translations: models need thousands."
                )
            if not self.find_set("dev", key):
                pivot_language = max(sorted(train.languages), key=pair_counts.__getitem__)
                self._hold_out_dev_set(train, pivot_language, has_training=has_training)
            elif not has_training:
                self.plan.notices.append(
                    f"data.train.{key} is not used, since no model is trained. To learn corrections from it, "
                    "move its files to `data.dev`."
                )

    def _hold_out_dev_set(self, train: Corpus, pivot_language: str, *, has_training: bool) -> None:
        if not (row_count := self.estimate_size(train, "trusted").row_count):
            raise LowmtError(
                f"data.train.{train.key} has no trusted source to hold out a dev set from. Set `data.dev`."
            )
        state, key = self.resolver.state, build_dev_split_key(train.key)
        split: dict[str, Any] = {
            "pivot_language": pivot_language,
            "fraction": min(MAX_DEV_FRACTION, DEV_ROW_COUNT / row_count),
        }
        split = state.pin_value(key, split)
        # After the corpus has grown, a smaller fraction holds out a subset of the same rows.
        if split["fraction"] * row_count > 2 * DEV_ROW_COUNT:
            split = state.pin_value(key, split | {"fraction": DEV_ROW_COUNT / row_count}, overwrite=True)
        fraction = split["fraction"] if has_training else min(DEV_ROW_COUNT_WITHOUT_TRAINING / row_count, 1)
        dev = self.sets["dev"][train.key] = get_corpus(f"dev/{train.key}", train.languages)
        self.held_out.append(dev)
        self.reasons[dev.id] = f"The config has no dev set, so {fraction:.1%} of the trusted rows are held out."
        test_sets = [corpus for test_set in self.sets["test"].values() for corpus in test_set.reference_corpora]
        self.plan.add_job(
            HoldOutJob(
                name=dev.id,
                train=train,
                test_sets=test_sets,
                pivot_language=split["pivot_language"],
                fraction=fraction,
                memories=[*self.memories.values()],
            )
        )
        self.plan.corpus_sizes[dev.text_path] = self.estimate_size(dev)
