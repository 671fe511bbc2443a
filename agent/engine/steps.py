"""Reads from a run's events which resources it changes, or finds changed, and which exist."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agent.engine.event_log import Event, payloads

_NO_CHANGE = ("same", "read", "refresh", "discard", "discard-replaced", "remove-pending-replace")
_REPLACEMENTS = ("replace", "create-replacement", "import-replacement", "read-replacement")
_HARMLESS = ("update", "import", "create")
"""Any other operation counts as destructive, even one that a later Pulumi brings."""


class Step(NamedTuple):
    op: str
    urn: str
    properties: tuple[str, ...] = ()

    @property
    def is_destructive(self) -> bool:
        return self.op not in _HARMLESS


class Resource(NamedTuple):
    urn: str
    parent: str


def steps_in(event_log: Path) -> list[Step]:
    """Return one step for each changed resource, with the destructive ones first."""
    steps = {}
    for event in _step_events(event_log, "resourcePreEvent"):
        op, urn = "replace" if event["op"] in _REPLACEMENTS else event["op"], event["urn"]
        if op not in _NO_CHANGE:
            steps[op, urn] = Step(op, urn, _changed_properties(event))
    for op, urn in [key for key in steps if key[0] == "delete-replaced"]:
        del steps[op, urn]
        if ("replace", urn) not in steps:  # It deletes what an earlier run has replaced.
            steps["delete", urn] = Step("delete", urn)
    return _in_order(list(steps.values()))


def drift_in(event_log: Path) -> list[Step]:
    """A refresh ends each step with what it would do to the state: update or delete."""
    ends = _step_events(event_log, "resOutputsEvent")
    return _in_order(
        [Step(e["op"], e["urn"], _changed_properties(e)) for e in ends if e["op"] not in _NO_CHANGE]
    )


def new_values_in(event_log: Path) -> list[str]:
    """Return the inputs of each resource that is updated in place, if no resource is new.

    Each preview gives a new resource another random name, which any other input may contain.
    """
    if any(step.op in ("create", "replace") for step in steps_in(event_log)):
        return []
    updates = (e for e in _step_events(event_log, "resourcePreEvent") if e["op"] == "update")
    return sorted(json.dumps([e["urn"], e["new"]["inputs"]], sort_keys=True) for e in updates)


def resources_in(event_log: Path) -> list[Resource]:
    """Return the resources after an update that has succeeded, and has had no targets."""
    events = payloads(event_log, "resourcePreEvent")
    kept = (event["metadata"]["new"] for event in events if event["metadata"]["op"] != "refresh")
    return resources_of([state for state in kept if state])


def resources_of(states: list[dict[str, Any]]) -> list[Resource]:
    """Default providers are left out, as they are in Pulumi's own display."""
    found = {Resource(state["urn"], state.get("parent") or "") for state in states}
    return sorted(each for each in found if not _is_default_provider(each.urn))


def _is_default_provider(urn: str) -> bool:
    _, _, kind, name = urn.split("::", 3)
    return kind.startswith("pulumi:providers:") and name.partition("_")[0] == "default"


def _step_events(event_log: Path, kind: str) -> Iterator[Event]:
    events = (event["metadata"] for event in payloads(event_log, kind))
    return (event for event in events if not _is_default_provider(event["urn"]))


def _changed_properties(event: Event) -> tuple[str, ...]:
    named = event.get("detailedDiff") or event.get("diffs") or event.get("keys")
    if named or event["op"] != "update":
        return tuple(sorted(named or ()))
    # Some providers name no properties, and a refresh may find a change in the outputs alone.
    old, new = (
        (event[side].get("outputs") or {}) | (event[side].get("inputs") or {})
        for side in ("old", "new")
    )
    return tuple(sorted(key for key in new if old.get(key) != new[key]))


def _in_order(steps: list[Step]) -> list[Step]:
    return sorted(steps, key=lambda s: (not s.is_destructive, s.op == "create", s.op, s.urn))
