"""Reads the file that Pulumi writes its engine events to, one JSON object on each line.

The agent keeps no events in memory. Any number of readers can read the file, each at its own pace.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = dict[str, Any]

_BATCH_BYTES = 2**18
# The steps that Pulumi records as pending in its state, and its word for each.
_ACTIVITIES = {
    "create": "creating",
    "create-replacement": "creating",
    "update": "updating",
    "delete": "deleting",
    "delete-replaced": "deleting",
    "read": "reading",
    "read-replacement": "reading",
    "import": "importing",
    "import-replacement": "importing",
}


def read_batch(log: Path, offset: int) -> tuple[list[Event], int]:
    """Return a limited batch of complete events from `offset` on, and the offset after them."""
    try:
        with log.open("rb") as file:
            file.seek(offset)
            lines = [line for line in file.readlines(_BATCH_BYTES) if line.endswith(b"\n")]
    except FileNotFoundError:
        return [], offset
    return [json.loads(line) for line in lines], offset + sum(map(len, lines))


def payloads(log: Path, kind: str, mentioning: str = "") -> Iterator[Event]:
    """Yield the content of each event of one kind.

    To save time, lines that do not contain the text `mentioning` are skipped without being parsed.
    """
    needles = (f'"{kind}"'.encode(), mentioning.encode())
    if log.exists():
        with log.open("rb") as file:
            for line in file:
                if line.endswith(b"\n") and all(needle in line for needle in needles):
                    payload = json.loads(line).get(kind)
                    if payload:
                        yield payload


def unfinished_steps(log: Path) -> list[str]:
    """Return the steps that a provider began and never ended, worded as Pulumi words them."""

    def steps_in(kind: str) -> Iterator[tuple[str, str]]:
        for step in (event["metadata"] for event in payloads(log, kind)):
            state = step.get("new") or step.get("old") or {}
            if step["op"] in _ACTIVITIES and state.get("custom"):
                yield step["urn"], _ACTIVITIES[step["op"]]

    ended = {*steps_in("resOutputsEvent"), *steps_in("resOpFailedEvent")}
    return [
        f"{urn}, interrupted while {activity}"
        for urn, activity in steps_in("resourcePreEvent")
        if (urn, activity) not in ended
    ]
