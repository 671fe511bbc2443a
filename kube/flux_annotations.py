"""The annotations with which a user adds metadata to an object's alerts in Flux."""

from kube.objects import Json

FLUX_EVENT_GROUP = "event.toolkit.fluxcd.io"
MAX_CHARACTERS = 4096


def alert_annotations(metadata: Json) -> tuple[tuple[str, str], ...]:
    """Return the object's annotations for Flux's alerts, as far as they fit in the limit."""
    found = []
    room = MAX_CHARACTERS
    for name, value in sorted((metadata.get("annotations") or {}).items()):
        if name.startswith(f"{FLUX_EVENT_GROUP}/") and len(name) + len(value) <= room:
            room -= len(name) + len(value)
            found.append((name, value))
    return tuple(found)
