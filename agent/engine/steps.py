"""Reads from a run's events which resources it changes, or finds changed, and which exist."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from agent.engine.event_log import Event, payloads
from agent.engine.property_paths import changed_properties
from agent.errors import StepsUnreadable

_NO_CHANGE = (
    "same",
    "read",
    "refresh",
    "discard",
    "discard-replaced",
    "remove-pending-replace",
    "extend-parameterize",
)
_REPLACEMENTS = ("replace", "create-replacement", "import-replacement", "read-replacement")
_HARMLESS = ("update", "import", "create")
"""Any other operation counts as destructive, even one that a later Pulumi brings."""


class ResourceStep(NamedTuple):
    op: str
    urn: str
    properties: tuple[str, ...] = ()

    @property
    def is_destructive(self) -> bool:
        return self.op not in _HARMLESS


class StateResource(NamedTuple):
    urn: str
    parent: str


def steps_in(event_log: Path) -> list[ResourceStep]:
    """Return one step for each resource that a preview would change, destructive ones first."""
    return _changes(_step_events(event_log, "resourcePreEvent"))


def planned_steps_in(event_log: Path) -> list[ResourceStep]:
    """Return the steps of a preview that has succeeded, or raise if any may be missing."""
    with _reading_steps():
        _check_against_summary(event_log, "resourcePreEvent")
        return steps_in(event_log)


def done_steps_in(event_log: Path) -> list[ResourceStep]:
    """Return the changes that a run has completed."""
    ended = {_key(event) for event in _step_events(event_log, "resOutputsEvent")}
    failed = {_key(event) for event in _step_events(event_log, "resOpFailedEvent")}

    def is_done(event: Event) -> bool:
        # The step "replace" only announces the create and the delete that do the work.
        if event["op"] == "replace" or _key(event) in failed:
            return False
        # A component needs no provider, so Pulumi may report no end for its step.
        return _key(event) in ended or not _state_in(event).get("custom")

    return _changes(filter(is_done, _step_events(event_log, "resourcePreEvent")))


def failed_steps_in(event_log: Path) -> list[ResourceStep]:
    """Return the steps that began and failed. A read or a refresh may be among them."""
    return _merged(_step_events(event_log, "resOpFailedEvent"))


def drift_in(event_log: Path) -> list[ResourceStep]:
    """Return what a refresh that has succeeded found changed or gone, or raise if in doubt."""
    with _reading_steps():
        _check_against_summary(event_log, "resOutputsEvent")
        return _changes(filter(_is_finding, _step_events(event_log, "resOutputsEvent")))


def new_values_in(event_log: Path) -> list[str]:
    """Return the inputs of each resource that is updated in place, if no resource is new.

    Each preview gives a new resource another random name, which any other input may contain.
    """
    if any(step.op in ("create", "replace") for step in steps_in(event_log)):
        return []
    return sorted(
        json.dumps([event["urn"], event["new"]["inputs"]], sort_keys=True)
        for event in _step_events(event_log, "resourcePreEvent")
        if event["op"] == "update"
    )


def resources_in(event_log: Path) -> list[StateResource]:
    """Return the resources after an update that has succeeded, and has had no targets."""
    events = _step_events(event_log, "resourcePreEvent")
    kept = (event.get("new") for event in events if event["op"] != "refresh")
    return resources_of([state for state in kept if state])


def resources_of(states: list[dict[str, Any]]) -> list[StateResource]:
    """Return the resources without the default providers, as Pulumi's own display does."""
    found = {StateResource(state["urn"], state.get("parent") or "") for state in states}
    return sorted(each for each in found if not _is_default_provider(each))


def _is_default_provider(resource: StateResource) -> bool:
    """Tell whether Pulumi made this provider by itself. What a program declares has a parent."""
    # A URN's third part lists the types of the resource's parents, and then its own.
    parts = resource.urn.split("::", 3)
    if len(parts) < 4:
        return False
    _, _, types, name = parts
    is_provider = types.rpartition("$")[2].startswith("pulumi:providers:")
    return is_provider and name.partition("_")[0] == "default" and not resource.parent


def _step_events(event_log: Path, kind: str) -> Iterator[Event]:
    for event in (payload["metadata"] for payload in payloads(event_log, kind)):
        if not _is_default_provider(
            StateResource(event["urn"], _state_in(event).get("parent") or "")
        ):
            yield event


def _state_in(event: Event) -> Event:
    return event.get("new") or event.get("old") or {}


def _op_of(event: Event) -> str:
    return "replace" if event["op"] in _REPLACEMENTS else str(event["op"])


def _key(event: Event) -> tuple[str, str]:
    return event["op"], event["urn"]


def _is_finding(event: Event) -> bool:
    """Tell whether a refresh ended this step with a change to the resource.

    A refresh that runs the program says "update" for every component and provider, although it
    does not read them.
    """
    state = _state_in(event)
    is_read = state.get("custom") and not state["type"].startswith("pulumi:providers:")
    return bool(is_read) or event.get("old") != event.get("new")


def _changes(events: Iterable[Event]) -> list[ResourceStep]:
    return _merged(event for event in events if event["op"] not in _NO_CHANGE)


def _merged(events: Iterable[Event]) -> list[ResourceStep]:
    """Return the events' steps in order, with one step for all parts of a replacement."""
    steps = {}
    for event in events:
        op = _op_of(event)
        steps[op, event["urn"]] = ResourceStep(op, event["urn"], changed_properties(event))
    for op, urn in [key for key in steps if key[0] == "delete-replaced"]:
        del steps[op, urn]
        if ("replace", urn) not in steps:  # The replacement was made earlier, or not at all.
            steps["delete", urn] = ResourceStep("delete", urn)
    return sorted(steps.values(), key=_rank)


def _rank(step: ResourceStep) -> tuple[bool, bool, str, str]:
    return not step.is_destructive, step.op == "create", step.op, step.urn


def _check_against_summary(event_log: Path, kind: str) -> None:
    """Raise unless the steps in the events of that kind cover every change that Pulumi has counted.

    There may be more steps than that. For example, Pulumi does not count the delete of a resource
    that an earlier run has replaced.
    """
    summary = next(payloads(event_log, "summaryEvent"), None)
    if summary is None:
        raise StepsUnreadable("they end without a summary")
    counted: Mapping[str, int] = summary.get("resourceChanges") or {}
    # After a failed replacement, two resources have one URN. Pulumi counts both.
    changes = {
        (_op_of(event), event["urn"], (event.get("old") or {}).get("id"))
        for event in _step_events(event_log, kind)
    }
    listed = Counter(op for op, _, _ in changes)
    for op, count in counted.items():
        if op not in _NO_CHANGE and listed[op] < count:
            raise StepsUnreadable(f"they have {listed[op]} to {op}, but its summary has {count}")


@contextmanager
def _reading_steps() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise StepsUnreadable(f"one has an unknown form ({type(error).__name__})") from None
