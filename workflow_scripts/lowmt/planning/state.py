"""The state that one plan passes to the next: pinned values and cached measurements."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from lowmt.storage.atomic import write_text_atomically
from lowmt.storage.digests import compute_digest
from lowmt.storage.versioned import load_versioned
from lowmt.workflow.jobs.base import Key, serialize_key
from lowmt.workflow.layout import WORK
from lowmt.workflow.migration.plan_state import migrate_plan_state

STATE_PATH = WORK / "choices.json"


class StateEntry(BaseModel):
    key: Key
    value: Any


class StoredState(BaseModel):
    format: int = 2
    pinned: list[StateEntry] = Field(default_factory=list)
    measurements: list[StateEntry] = Field(default_factory=list)


class PlanState:
    def __init__(self, *, replan: bool = False) -> None:
        """Load the state of the working directory, or with `replan`, start from an empty one."""
        stored = StoredState()
        if STATE_PATH.exists() and not replan:
            stored = load_versioned(STATE_PATH.absolute(), StoredState, migrate_plan_state)
        self._pinned = {serialize_key(entry.key): entry for entry in stored.pinned}
        self._previous_measurements = {serialize_key(entry.key): entry for entry in stored.measurements}
        self._measurements: dict[str, StateEntry] = {}

    def copy(self) -> PlanState:
        """Return a state that shares this one's measurements, and pins its values separately."""
        state = copy.copy(self)
        state._pinned = dict(self._pinned)
        return state

    def is_pinned(self, key: Key) -> bool:
        return serialize_key(key) in self._pinned

    def get_pinned_value(self, key: Key) -> Any:
        return self._pinned[serialize_key(key)].value

    def pin_value[T](self, key: Key, value: T, *, overwrite: bool = False) -> T:
        """Pin `value` unless `key` has one already, and return the pinned value. A change would invalidate results."""
        if overwrite or not self.is_pinned(key):
            self._pinned[serialize_key(key)] = StateEntry(key=key, value=value)
        return self.get_pinned_value(key)

    def get_or_measure[T](self, key: Key, measure: Callable[[], T]) -> T:
        """Return the cached result of `measure`. A measurement that this plan does not request is not saved again."""
        serialized_key = serialize_key(key)
        entry = self._measurements.get(serialized_key) or self._previous_measurements.get(serialized_key)
        self._measurements[serialized_key] = entry = entry or StateEntry(key=key, value=measure())
        return entry.value

    def get_digest(self, path: Path) -> str:
        status = path.stat()
        key = {
            "kind": "digest",
            "path": str(path),
            "size": status.st_size,
            "mtime_ns": status.st_mtime_ns,
            "ctime_ns": status.st_ctime_ns,
        }
        return self.get_or_measure(key, lambda: compute_digest(path))

    def save(self) -> None:
        stored = StoredState(pinned=[*self._pinned.values()], measurements=[*self._measurements.values()])
        write_text_atomically(STATE_PATH, stored.model_dump_json(indent=1))
