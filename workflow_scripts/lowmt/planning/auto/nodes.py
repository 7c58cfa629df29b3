"""The names of the nodes that `auto` generates, and the removal of those that a config leaves unused."""

from itertools import chain

from lowmt.config.loading import ConfigLayers
from lowmt.config.schema import APERTIUM, BASELINE, PRETRAINED, Config, CorpusNode, VocabularyNode

CLEAN, MONO_CLEAN = "clean", "mono_clean"  # defined in auto.yaml
UNTUNED = "untuned"
MAX_ENSEMBLE_SIZE = 4
LENGTH_TUNED, KNN_TUNED, PRETRAINED_LENGTH_TUNED = "length_tuned", "knn_tuned", "pretrained_length_tuned"
TUNED_SEARCH = {"no_repeat": 4, "tune_length": True}
SHORTER, LONGER = {"length_penalty": 0.6}, {"length_penalty": 1.3, "beam_patience": 3}
# By tuned system: its variants with fixed length settings.
LENGTH_PRESETS = {
    LENGTH_TUNED: {"shorter": SHORTER, "longer": LONGER},
    KNN_TUNED: {"knn_shorter": SHORTER, "knn_longer": LONGER},
}
CORRECTED_SYSTEMS = {name: f"{name}_corrected" for name in (APERTIUM, "patched")}
ENSEMBLE_SEEDS = {f"{BASELINE}_{seed}": seed for seed in range(2, MAX_ENSEMBLE_SIZE + 1)}
# Deleting any node of a stage deletes the stage, and the nodes that depend on it or exist only for it.
STAGE_NODES = {
    "distilled": {"models.distilled", "corpora.rule_based"},
    "augmented": {"models.augmented", "corpora.backtranslated"},
    "ensemble": {"systems.ensemble", *(f"models.{name}" for name in ENSEMBLE_SEEDS)},
    "rule_based_back": {"corpora.rule_based_back"},
}
# A config can delete or replace any of these, whether or not `auto` selected it.
OPTIONAL_NODES = {
    f"systems.{name}"
    for name in ["patched", *LENGTH_PRESETS, *chain(*LENGTH_PRESETS.values()), *CORRECTED_SYSTEMS.values()]
}.union(*STAGE_NODES.values(), {f"models.{PRETRAINED}", f"models.{UNTUNED}", f"systems.{PRETRAINED_LENGTH_TUNED}"})


def prune_unused_nodes(config: Config, layers: ConfigLayers) -> Config:
    """Return `config` without the generated nodes that nothing references after the user's overrides."""
    user_vocabularies = layers.get_user_nodes("vocabularies")
    vocabularies = {
        name: node for name, node in config.vocabularies.items() if config.models or name in user_vocabularies
    }
    consumers: list[CorpusNode | VocabularyNode] = [*config.corpora.values(), *vocabularies.values()]
    referenced = {*layers.get_user_nodes("corpora"), *(name for node in consumers for name in node.parents)}
    referenced |= {name for node in config.models.values() for name in node.data}
    unused = ({MONO_CLEAN} if config.models else {CLEAN, MONO_CLEAN}) - referenced
    corpora = {name: node for name, node in config.corpora.items() if name not in unused}
    orphans = {name for base_name, name in CORRECTED_SYSTEMS.items() if base_name not in {APERTIUM, *config.systems}}
    orphans -= layers.get_user_nodes("systems").keys()
    systems = {name: node for name, node in config.systems.items() if name not in orphans}
    return config.model_copy(update={"corpora": corpora, "vocabularies": vocabularies, "systems": systems})
