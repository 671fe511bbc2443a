"""Lists the resources that a stack has, from its state or from an update's events."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from agent.engine.event_log import payloads


class StateResource(NamedTuple):
    urn: str
    parent: str


def resources_in(event_log: Path) -> list[StateResource]:
    """Return the resources after an update that has succeeded, and has had no targets."""
    events = (payload["metadata"] for payload in payloads(event_log, "resourcePreEvent"))
    kept = (event.get("new") for event in events if event["op"] != "refresh")
    return resources_of(filter(None, kept))


def resources_of(states: Iterable[dict[str, Any]]) -> list[StateResource]:
    """Return the resources without the default providers, as Pulumi's own display does."""
    found = {StateResource(state["urn"], state.get("parent") or "") for state in states}
    return sorted(each for each in found if not is_default_provider(*each))


def is_default_provider(urn: str, parent: str | None) -> bool:
    """Tell whether Pulumi made this provider by itself. What a program declares has a parent."""
    # A URN's third part lists the types of the resource's parents, and then its own.
    parts = urn.split("::", 3)
    if len(parts) < 4:
        return False
    _, _, types, name = parts
    is_provider = types.rpartition("$")[2].startswith("pulumi:providers:")
    return is_provider and name.partition("_")[0] == "default" and not parent
