"""Plan the recipe's corpora.

A chain of filtered corpora is flattened: each one applies all the chain's filters to the unfiltered roots. Scores
therefore belong to text that no threshold can change, and changing a threshold reruns no scorer.
"""

from dataclasses import dataclass, field, replace

from lowmt.config.schema import CorpusNode
from lowmt.config.scorers import SCORERS
from lowmt.config.settings import Rules, Threshold
from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError
from lowmt.evaluation.marks import DEV_REFERENCES_MARK
from lowmt.filters.specification import ScoreThreshold
from lowmt.languages import reverse_direction
from lowmt.planning.corpus_size import CorpusSize, sum_sizes
from lowmt.planning.data import DataPlanner, select_pair_corpora
from lowmt.planning.sharding import count_shards
from lowmt.storage.file_names import SCORER_CALIBRATION
from lowmt.workflow.jobs.data import FilterCorpusJob, FitScorerJob, ScoreCorpusJob
from lowmt.workflow.layout import get_corpus, get_scorer_directory

ROWS_PER_SHARD = 100_000


@dataclass(frozen=True)
class CorpusLineage:
    """How one pair or language of a corpus is derived. Corpora with equal lineages can be concatenated."""

    roots: dict[str, tuple[Corpus, CorpusSize]] = field(compare=False)  # the unfiltered corpora, by id
    rules: tuple[Rules, ...] = ()
    thresholds: tuple[tuple[str, Threshold], ...] = ()
    removes_leaks: bool = field(default=False, compare=False)
    source_sets: frozenset[str] = frozenset()  # the evaluation sets that it derives from, exempt from leak removal
    is_synthetic: bool = False  # its key is then the only direction that it may train
    is_tagged: bool = False
    marks: frozenset[str] = frozenset()
    memories: list[tuple[Corpus, CorpusSize]] = field(default_factory=list, compare=False)  # added after the filters

    @property
    def size(self) -> CorpusSize:
        return sum_sizes(size for _, size in [*self.roots.values(), *self.memories])


class CorpusPlanner:
    def __init__(self, data: DataPlanner) -> None:
        self.config, self.plan, self.data = data.config, data.plan, data
        self.lineages = {name: self._build_root_lineages(corpora) for name, corpora in data.training.items()}

    def add_corpus(self, name: str, node: CorpusNode, synthetic: dict[str, CorpusLineage] | None = None) -> None:
        """Plan the filtering of `node`. For a node that translates, `synthetic` replaces its parents."""
        parents = [self._get_parent(name, parent) for parent in node.parents] if synthetic is None else [synthetic]
        self.lineages[name] = {}
        for key in dict.fromkeys(key for parent in parents for key in parent):
            first, *others = inputs = [parent[key] for parent in parents if key in parent]
            if any(lineage != first for lineage in others):
                raise LowmtError(
                    f"corpora.{name}.from: these corpora differ in their filters or their origin, so they cannot be "
                    "concatenated. List each of them in a model's `data` instead."
                )
            lineage = self.lineages[name][key] = replace(
                first,
                roots={corpus_id: root for lineage in inputs for corpus_id, root in lineage.roots.items()},
                rules=(*first.rules, *(entry.rules for entry in node.filters if entry.rules)),
                thresholds=(*first.thresholds, *(pair for entry in node.filters for pair in entry.thresholds)),
                removes_leaks=node.leakage == "remove" or any(lineage.removes_leaks for lineage in inputs),
                is_tagged=node.tag or first.is_tagged,
            )
            self.plan.add_job(self._build_filter_job(name, key, lineage))
            self.plan.corpus_sizes[get_corpus(f"{name}/{key}").text_path] = lineage.size

    def require_corpora(self, name: str) -> list[Corpus]:
        """Return the corpus `name` for each of its keys. An unfiltered one is first cleared of empty rows and leaks."""
        if name in self.data.training:
            parent, name = name, f"{name}.usable"
            self.add_corpus(name, CorpusNode.model_validate({"from": parent}))
        return [get_corpus(f"{name}/{key}") for key in self.lineages[name]]

    def require_parallel_corpora(self, name: str, direction: str) -> list[Corpus]:
        """Return the corpora that may train `direction`. Real pairs serve both directions, and synthetic ones one."""
        return [
            corpus
            for corpus in self.require_corpora(name)
            if corpus.key == direction
            or (corpus.key == reverse_direction(direction) and not self.get_lineage(corpus).is_synthetic)
        ]

    def get_lineage(self, corpus: Corpus) -> CorpusLineage:
        return self.lineages[corpus.name][corpus.key]

    def _build_root_lineages(self, corpora: dict[str, Corpus]) -> dict[str, CorpusLineage]:
        return {
            key: CorpusLineage(
                {corpus.id: (corpus, self.data.estimate_size(corpus))},
                memories=[
                    (memory, self.data.estimate_size(memory)) for memory in select_pair_corpora(self.data.memories, key)
                ],
            )
            for key, corpus in corpora.items()
        }

    def _get_parent(self, name: str, parent: str) -> dict[str, CorpusLineage]:
        if parent not in self.data.sets:
            return self.lineages[parent]
        if parent != "dev":
            raise LowmtError(f"corpora.{name}.from: the references of `{parent}` can never be training data.")
        return {
            key: replace(lineage, source_sets=frozenset([parent]), marks=frozenset([DEV_REFERENCES_MARK]), memories=[])
            for key, lineage in self._build_root_lineages(self.data.sets[parent]).items()
        }

    def _build_filter_job(self, name: str, key: str, lineage: CorpusLineage) -> FilterCorpusJob:
        strictest_limits = {
            limit: min(getattr(rules, limit) for rules in lineage.rules)
            for limit in Rules.model_fields
            if lineage.rules
        }
        protected_sets = {
            f"{set_name}_leak": [
                reference_corpus
                for corpus in self.data.sets[set_name].values()
                if corpus not in self.data.held_out
                for reference_corpus in corpus.reference_corpora
            ]
            for set_name in ("test", "dev")
            if lineage.removes_leaks and set_name not in lineage.source_sets
        }
        protected_sets["held_out"] = [] if "dev" in lineage.source_sets else self.data.held_out
        parents = [root for root, _ in lineage.roots.values()]
        thresholds = [
            ScoreThreshold(
                scorer=scorer,
                threshold=threshold,
                calibration_path=get_scorer_directory(scorer, parents[0]) / SCORER_CALIBRATION,
                score_paths=[self._add_scoring(name, scorer, *root).outputs for root in lineage.roots.values()],
            )
            for scorer, threshold in lineage.thresholds
        ]
        compared_corpora = [] if lineage.is_synthetic else self._select_compared_corpora(parents)
        sources = [source for corpus in compared_corpora for source in self.plan.read[corpus.id].sources]
        return FilterCorpusJob(
            name=f"{name}/{key}",
            parents=parents,
            rules=Rules(**strictest_limits) if strictest_limits else None,
            thresholds=thresholds,
            protected_sets={reason: sets for reason, sets in protected_sets.items() if sets},
            compared_corpora=compared_corpora,
            unchecked_origins=[source.origin for source in sources if not source.check_alignment],
            memories=[memory for memory, _ in lineage.memories],
        )

    def _select_compared_corpora(self, parents: list[Corpus]) -> list[Corpus]:
        """Return parallel `parents` and their pair's configured dev and test sets, or none if they are one source."""
        languages = set(parents[0].languages)
        corpora = {
            corpus.id: corpus
            for corpus in [*parents, *self.data.sets["dev"].values(), *self.data.sets["test"].values()]
            if corpus.id in self.plan.read and set(corpus.languages) == languages
        }
        source_count = sum(len(self.plan.read[corpus_id].sources) for corpus_id in corpora)
        return list(corpora.values()) if len(languages) == 2 and source_count > 1 else []

    def _add_scoring(self, name: str, scorer: str, corpus: Corpus, size: CorpusSize) -> ScoreCorpusJob:
        if SCORERS[scorer].requires_pairs and len(corpus.languages) == 1:
            raise LowmtError(
                f"corpora.{name}.filters: `{scorer}` compares two sides, and {corpus.id} is monolingual. Remove it."
            )
        candidates = [*self.data.training["train"].values(), *self.data.training["mono"].values()]
        training_corpora = {
            "all": candidates,
            "languages": [other for other in candidates if set(other.languages) & set(corpus.languages)],
            "pair": [other for other in candidates if set(other.languages) == set(corpus.languages)],
        }[SCORERS[scorer].training_corpora]
        prefix, shard_count = f"{scorer}/{corpus.key}", count_shards(self.config, size.row_count, ROWS_PER_SHARD)
        self.plan.add_job(
            FitScorerJob(name=prefix, scorer=scorer, languages=corpus.languages, training_corpora=training_corpora)
        )
        return self.plan.add_job(
            ScoreCorpusJob(name=f"{prefix}/{corpus.name}", scorer=scorer, corpus=corpus, shard_count=shard_count)
        )
