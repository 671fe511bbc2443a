"""Remembers where the state holds a secret as plain text, so that it stays masked once rotated.

Pulumi does not know that a value from the environment is secret. After a rotation the agent does
not know it either. So each update reports a short hash of each such place, which the Stack's status
keeps. A later run then learns whatever the state holds there.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from agent.diffs import MAX_PLACES, PLACE_DIGITS
from agent.engine.changes.paths import PropertyPath
from agent.engine.changes.values import PULUMI_MASKS, SIGNATURE_KEY
from agent.engine.event_log import Event, payloads
from agent.redaction import Redactor


def learn_from(event_log: Path, places: Collection[str], redactor: Redactor) -> None:
    """Teach the redactor each old value at those places in which it finds no secret."""
    if not places:
        return
    prefixes = tuple(places)
    found = {
        text
        for state in _states_in(event_log, "old")
        for place, text in _texts_in(state, lambda _: True)
        if place.startswith(prefixes)
    }
    redactor.remember(text for text in found if not _has_secret(text, redactor))


def places_after(event_log: Path, redactor: Redactor, kept: Collection[str]) -> list[str]:
    """Return the places at which the update's resources hold a secret, and those to keep.

    If there are too many, the hashes get shorter. They then match more places than they should.
    """

    @cache  # Each text is in several events.
    def has_secret(text: str) -> bool:
        return _has_secret(text, redactor)

    places = set(kept)
    for state in _states_in(event_log, "new"):
        places.update(place for place, _ in _texts_in(state, has_secret))
    digits = PLACE_DIGITS
    while len(places) > MAX_PLACES:
        digits -= 1
        places = {place[:digits] for place in places}
    return sorted(places)


def _has_secret(text: str, redactor: Redactor) -> bool:
    return any(mask in text for mask in PULUMI_MASKS) or redactor.text(text) != text


def _states_in(event_log: Path, side: str) -> Iterator[Event]:
    for kind in ("resourcePreEvent", "resOutputsEvent"):
        for payload in payloads(event_log, kind):
            if state := payload["metadata"].get(side):
                yield state


def _texts_in(state: Event, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Yield the place and the text of each wanted text and key in the resource's properties."""
    for group in ("inputs", "outputs"):
        for path, text in _walk(state.get(group), ()):
            if is_wanted(text):
                digest = hashlib.sha256(json.dumps([state["urn"], path]).encode())
                yield digest.hexdigest()[:PLACE_DIGITS], text


def _walk(value: Any, path: PropertyPath) -> Iterator[tuple[PropertyPath, str]]:
    """Yield each text with its path. A key's path has its position, since the key may be secret."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _walk(inner, (*path, index))
    elif isinstance(value, dict) and SIGNATURE_KEY not in value:
        for position, key in enumerate(sorted(value)):
            yield (*path, -1, position), key
            yield from _walk(value[key], (*path, key))
