"""Reads the file of `pulumi preview --save-plan`, and opens it to the values that may differ.

The file has what the events lack: the secrets, the default providers and most resource options.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agent.diffs import INPUTS, OUTPUTS
from agent.engine.changes.steps import ResourceStep
from agent.engine.changes.values import (
    EXPORT_MARK,
    UNKNOWN_VALUE,
    VOLATILE_KEY,
    VOLATILE_VALUE,
    is_secret,
    mentions,
    parts_of,
    simplified,
    unwrapped,
)
from agent.engine.ciphertexts import plaintexts_of
from agent.engine.session import Session

Goal = dict[str, Any]
"""How the program declares one resource. Of its values, it has only the changed properties."""

_DIFFS = {INPUTS: "inputDiff", OUTPUTS: "outputDiff"}
_NEW_VALUES = ("adds", "updates")


class PlanFile:
    def __init__(self, session: Session, path: Path) -> None:
        self._path = path
        self._plan = json.loads(path.read_bytes())
        self._resources: dict[str, Any] = self._plan.get("resourcePlans") or {}
        self.goals: dict[str, Goal] = {
            urn: planned["goal"] for urn, planned in self._resources.items() if planned.get("goal")
        }
        values = [properties for _, _, properties in self._new_values()]
        ciphertexts = {part["ciphertext"] for part in parts_of(values) if is_secret(part)}
        self._plaintexts = plaintexts_of(session, ciphertexts)

    @property
    def secrets(self) -> list[Any]:
        """The secret values that the plan sets."""
        return [json.loads(text, object_hook=unwrapped) for text in self._plaintexts.values()]

    def deletes(self, urn: str) -> bool:
        return urn in self._resources and urn not in self.goals

    def changes_to(self, urn: str, group: str) -> dict[str, Any]:
        """Return the new value of each property that changes, or None for one that is removed."""
        diff = self.goals.get(urn, {}).get(_DIFFS[group]) or {}
        changed = {key: value for kind in _NEW_VALUES for key, value in diff.get(kind, {}).items()}
        return {**dict.fromkeys(diff.get("deletes", ())), **simplified(self._decrypted(changed))}

    def save(self, steps: Sequence[ResourceStep], *, binds_values: bool) -> None:
        """Write the file for the update, which may set any value that the steps do not bind."""
        bound = {step.urn: step.new for step in steps if binds_values and step.new}
        for urn, group, properties in self._new_values():
            seen = bound.get(urn, {}).get(group, {})
            for key, planned in properties.items():
                properties[key] = _opened(planned, seen.get(key, UNKNOWN_VALUE))
        for step in steps:
            self._move_first_delete(step.urn, step.old_urn)
        self._path.write_text(json.dumps(self._plan))

    def _move_first_delete(self, urn: str, old_urn: str) -> None:
        """Pulumi plans a renamed resource's delete under the new URN, but looks under the old."""
        ops = self._resources.get(urn, {}).get("steps") or []
        if old_urn != urn and ops[:1] == ["delete-replaced"]:
            self._resources[old_urn] = {"steps": [ops.pop(0)]}

    def _new_values(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        for urn, goal in self.goals.items():
            for group, field in _DIFFS.items():
                diff = goal.get(field) or {}
                yield from ((urn, group, diff[kind]) for kind in _NEW_VALUES if kind in diff)

    def _decrypted(self, value: Any) -> Any:
        if is_secret(value):
            return value | {"plaintext": self._plaintexts[value["ciphertext"]]}
        if isinstance(value, dict):
            return {key: self._decrypted(inner) for key, inner in value.items()}
        return list(map(self._decrypted, value)) if isinstance(value, list) else value


def _opened(planned: Any, read: Any) -> Any:
    """Return the planned value, with Pulumi's unknown in each place where `read` has a stand-in.

    Pulumi cannot leave open a part of a text or of a secret, a map's key or a list's order, so
    those are opened as a whole. So is an exported resource, and a reference to one without an id,
    since a preview has other forms of them than an update.
    """
    if isinstance(planned, dict) and EXPORT_MARK in planned:
        return UNKNOWN_VALUE
    is_plain_map = isinstance(read, dict) and not is_secret(read) and VOLATILE_KEY not in read
    if isinstance(planned, dict) and is_plain_map:
        return {key: _opened(inner, read.get(key)) for key, inner in planned.items()}
    if isinstance(planned, list) and isinstance(read, list) and len(planned) == len(read):
        return list(map(_opened, planned, read))
    is_open = mentions(read, VOLATILE_VALUE) or mentions(read, UNKNOWN_VALUE)
    return UNKNOWN_VALUE if is_open else planned
