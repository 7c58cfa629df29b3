"""Resolve the config's sources offline, so that a wrong id or a missing file is reported before a long download."""

from collections.abc import Set
from dataclasses import replace
from itertools import chain

from lowmt.config.schema import Config
from lowmt.languages import split_languages
from lowmt.planning.references import split_references
from lowmt.planning.sources import SourceResolver


def precheck_sources(config: Config, resolver: SourceResolver, directions: Set[str], required_keys: Set[str]) -> None:
    """Check each source that the plan reads. `required_keys` are the pairs and languages of `directions`."""
    resolver = replace(resolver, may_fetch=False, downloads={})
    for name in ("train", "mono", "memory", "glossary"):
        for key, entries in getattr(config.data, name).items():
            for entry in entries if key in required_keys else ():
                resolver.resolve_entry(f"data.{name}.{key}", entry, split_languages(key))
    for name, section, entries_by_key in config.data.list_sets():
        for key, entries in entries_by_key.items():
            _, entry_lists = split_references(config_key := f"{section}.{key}", entries)
            for entry in chain(*entry_lists):
                resolver.resolve_entry(config_key, entry, split_languages(key), allow_one_side=name != "dev")
    for name, node in config.systems.items():
        for direction, entries_by_set in (node.translations or {}).items():
            for set_name, entries in entries_by_set.items() if direction in directions else ():
                config_key = f"systems.{name}.translations.{direction}.{set_name}"
                for entry in entries:
                    resolver.resolve_entry(config_key, entry, split_languages(direction)[1:])
