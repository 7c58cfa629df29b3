"""Build the dependency graph of a recipe's nodes, and validate the names that they reference."""

from collections.abc import Iterable
from contextlib import suppress

from lowmt.config.backends import BACKENDS
from lowmt.config.graph import require_name, sort_topologically
from lowmt.config.replicas import DerivedModel, list_replica_groups
from lowmt.config.schema import APERTIUM, COPY, FINAL, Config, CorpusNode, ModelNode, SystemNode
from lowmt.config.settings import Decoding
from lowmt.errors import LowmtError
from lowmt.planning.data import DataPlanner

INPUT_SECTION = "inputs"
TRANSLATION_KEYS = {"teachers", "directions", "sample", "effort", *Decoding.model_fields}


def build_recipe_graph(config: Config, data: DataPlanner) -> dict[str, list[str]]:
    """Return each node's parents, all as `section.name`. The user's data and Apertium are in `INPUT_SECTION`."""
    _validate_node_names(config, data)
    corpora = dict.fromkeys(data.training, INPUT_SECTION) | dict.fromkeys(config.corpora, "corpora")
    models = dict.fromkeys(config.models, "models")
    systems = {APERTIUM: INPUT_SECTION} | models | dict.fromkeys(config.systems, "systems")
    graph: dict[str, list[str]] = {}

    def reject_outside_system(config_key: str, name: str) -> None:
        if name in config.systems and config.systems[name].translations is not None:
            raise LowmtError(
                f"{config_key}: `{name}` has only `translations`, so it cannot be run. Name another system."
            )

    def add_edges(node: str, key: str, names: Iterable[str] | None, sections: dict[str, str]) -> None:
        graph.setdefault(node, [])
        for name in names or ():
            if sections is corpora and name in data.sets:
                raise LowmtError(
                    f"{node}.{key}: `{name}` is an evaluation set, so it cannot be training data. "
                    "Use `train` or `mono`."
                )
            require_name(f"{node}.{key}", name, sections)
            if sections is systems:
                reject_outside_system(f"{node}.{key}", name)
            graph[node].append(f"{sections[name]}.{name}")

    for name, corpus in config.corpora.items():
        _validate_corpus_node(name, corpus)
        add_edges(f"corpora.{name}", "from", () if corpus.transductive else corpus.parents, corpora)
        add_edges(f"corpora.{name}", "with", corpus.teachers, systems)
    for name, vocabulary in config.vocabularies.items():
        add_edges(f"vocabularies.{name}", "from", vocabulary.parents, corpora)
    for name, model in config.models.items():
        _validate_model_node(name, model)
        default = [] if model.init or model.path or model.pretrained else list(config.vocabularies)[:1]
        vocabularies = dict.fromkeys(config.vocabularies, "vocabularies")
        add_edges(f"models.{name}", "vocabulary", [model.vocabulary] if model.vocabulary else default, vocabularies)
        add_edges(f"models.{name}", "data", model.data, corpora)
        add_edges(f"models.{name}", "init", model.init, models)
    for name, system in config.systems.items():
        _validate_system_node(name, system)
        add_edges(f"systems.{name}", "model", system.model, models)
        add_edges(f"systems.{name}", "correct", [system.correct] if system.correct else None, systems)
        add_edges(f"systems.{name}", "knn.corpus", [system.knn.corpus] if system.knn else None, corpora)
        add_edges(f"systems.{name}", "draft", None if system.draft is None else [APERTIUM], systems)
    for name in config.final or ():
        require_name(FINAL, name, [COPY, *systems])
        reject_outside_system(FINAL, name)
    if config.against:
        require_name("against", config.against, [COPY, *systems, *list_replica_groups(config)])
    return graph


def sort_nodes(config: Config, graph: dict[str, list[str]]) -> list[str]:
    """Return the nodes, each after its parents, and a model after the one whose schedule it gets."""
    order = sort_topologically(graph)
    for name, node in config.models.items():
        if isinstance(node, DerivedModel) and node.schedule_from:
            extended = graph | {f"models.{name}": [*graph[f"models.{name}"], f"models.{node.schedule_from}"]}
            with suppress(LowmtError):  # a cycle: that model depends on this one, which then gets its own schedule
                order, graph = sort_topologically(extended), extended
    return order


def _validate_node_names(config: Config, data: DataPlanner) -> None:
    model_names = config.models.keys() | list_replica_groups(config)
    reserved = {
        "corpora": (config.corpora.keys(), {*data.training, *data.sets}),
        "models": (model_names, {COPY, FINAL, APERTIUM}),
        "systems": (config.systems.keys(), {COPY, FINAL, APERTIUM, *model_names}),
    }
    for section, (names, reserved_names) in reserved.items():
        for name in sorted(reserved_names.intersection(names)):
            kind = "corpus" if section == "corpora" else "system"
            raise LowmtError(f"{section}.{name}: a {kind} has this name already. Choose another.")


def _validate_model_node(name: str, node: ModelNode) -> None:
    if node.sentencepiece and not node.path:
        raise LowmtError(f"models.{name}.sentencepiece requires `path`, a fairseq checkpoint. Add that key.")
    if node.pretrained and not node.init:
        return
    if not node.updates:
        raise LowmtError(f"models.{name}.updates: only a model with `pretrained` and no `init` can have 0. Raise it.")
    if not node.init and (node.languages or BACKENDS[node.backend].requires_parent):
        key = "languages" if node.languages else "backend"
        raise LowmtError(f"models.{name}.{key} requires `pretrained`, the model to start from. Add that key.")


def _validate_system_node(name: str, node: SystemNode) -> None:
    if node.translations is not None:
        for key in sorted(node.model_fields_set - {"translations", "like"}):
            raise LowmtError(f"systems.{name}.{key}: a system with `translations` takes no other key. Remove it.")
        return
    if not node.model and not node.correct and not node.engine:
        raise LowmtError(
            f"systems.{name}: a system needs a `model`, or else another system to `correct`, or `translations`."
        )
    if node.tune_length and not node.model and not node.correct:
        raise LowmtError(f"systems.{name}.tune_length: only a system with a `model` has a search to tune. Remove it.")
    for key in sorted(node.model_fields_set - {"correct", "like"}) if node.correct else ():
        raise LowmtError(f"systems.{name}.{key}: `correct` takes no other key. Move this one to `{node.correct}`.")


def _validate_corpus_node(name: str, node: CorpusNode) -> None:
    if node.translate and not node.teachers:
        raise LowmtError(f"corpora.{name}: `translate` needs `with`, the system that translates.")
    if not node.translate and TRANSLATION_KEYS & node.model_fields_set:
        raise LowmtError(
            f"corpora.{name}: some of its keys require `translate`. Add `translate: back` or `translate: forward`."
        )
    if node.transductive and (node.translate == "back" or not {"dev", "test"}.issuperset(node.parents)):
        raise LowmtError(
            f"corpora.{name}: a transductive corpus must be `from` `dev` or `test`, and cannot be back-translated."
        )
