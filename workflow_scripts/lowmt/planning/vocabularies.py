"""Plan the recipe's vocabularies, and the encoding of corpora with them."""

from dataclasses import dataclass

from lowmt.config.settings import Subwords
from lowmt.config.systems import ModelDirectory
from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError
from lowmt.languages import reverse_direction, split_languages
from lowmt.planning.corpora import CorpusPlanner
from lowmt.training.specification import DatasetConfig
from lowmt.workflow.jobs.models import EncodeJob, LearnVocabularyJob
from lowmt.workflow.layout import VOCABULARIES


@dataclass(frozen=True)
class PlannedVocabulary:
    name: str
    directory: ModelDirectory
    size: int
    digest: str | None = None  # of a vocabulary from outside this run
    is_imported: bool = False  # from a fairseq checkpoint
    is_tagged: bool = True  # whether a source sentence names its target language

    @property
    def identity(self) -> str:
        """A value that is equal only for vocabularies with the same token ids."""
        return self.digest or self.name


class VocabularyPlanner:
    def __init__(self, corpora: CorpusPlanner, default_subwords: Subwords) -> None:
        self.config, self.plan, self.corpora = corpora.config, corpora.plan, corpora
        self.default_subwords = default_subwords
        self.by_name: dict[str, PlannedVocabulary] = {}

    def add_vocabulary(self, name: str) -> None:
        node = self.config.vocabularies[name]
        # Only the top-level directions select the text, so that a new node cannot change every model's vocabulary.
        required_keys = {
            key
            for direction in self.config.directions
            for key in (direction, reverse_direction(direction), *split_languages(direction))
        }
        candidates = [corpus for parent in node.parents for corpus in self.corpora.require_corpora(parent)]
        if any(self.corpora.get_lineage(corpus).source_sets for corpus in candidates):
            raise LowmtError(f"vocabularies.{name}.from: a vocabulary cannot be learned from dev or test text.")
        subwords = self.default_subwords.model_copy(update=node.get_explicit_values(Subwords))
        if corpora := [corpus for corpus in candidates if corpus.key in required_keys] or candidates:
            self.plan.add_job(LearnVocabularyJob(name=name, corpora=corpora, subwords=subwords))
        self.by_name[name] = PlannedVocabulary(name, ModelDirectory(path=VOCABULARIES / name), subwords.size)

    def add_dataset(self, vocabulary: PlannedVocabulary, corpus: Corpus, direction: str) -> DatasetConfig:
        """Plan the encoding of `corpus`, and return it as a dataset for `direction`."""
        job = EncodeJob(name=f"{vocabulary.name}/{corpus.id}", corpus=corpus, vocabulary=vocabulary.directory)
        directory = self.plan.add_job(job).outputs[0].parent
        self.plan.corpus_sizes[directory] = self.plan.corpus_sizes[corpus.text_path]
        is_tagged = corpus.name in self.corpora.lineages and self.corpora.get_lineage(corpus).is_tagged
        return DatasetConfig(directory=directory, languages=corpus.languages, direction=direction, tagged=is_tagged)

    def add_dev_datasets(self, vocabulary: PlannedVocabulary, directions: list[str]) -> list[DatasetConfig]:
        dev_sets = {direction: self.corpora.data.find_set("dev", direction) for direction in directions}
        return [self.add_dataset(vocabulary, corpus, direction) for direction, corpus in dev_sets.items() if corpus]
