"""Reads the file that Pulumi writes its engine events to, one JSON object a line.

The file is the only buffer: any number of readers go through it, each at its own pace.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = dict[str, Any]

_BATCH_BYTES = 2**18


def read_batch(log: Path, offset: int) -> tuple[list[Event], int]:
    """Some of the complete events from that offset on, and the offset after them."""
    try:
        with log.open("rb") as file:
            file.seek(offset)
            lines = [line for line in file.readlines(_BATCH_BYTES) if line.endswith(b"\n")]
    except FileNotFoundError:
        return [], offset
    return [json.loads(line) for line in lines], offset + sum(map(len, lines))


def payloads(log: Path, kind: str, mentioning: str = "") -> Iterator[Event]:
    """The content of each event of one kind. Lines without that text are not even parsed."""
    needles = (f'"{kind}"'.encode(), mentioning.encode())
    if log.exists():
        with log.open("rb") as file:
            for line in file:
                if line.endswith(b"\n") and all(needle in line for needle in needles):
                    yield from filter(None, [json.loads(line).get(kind)])
