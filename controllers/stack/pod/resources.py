"""Adds defaults to a container's requests and limits, so that no request exceeds its limit."""

from collections.abc import Iterable

from kube.objects import Json
from kube.quantities import amount

_REQUESTS = {"requests": {"cpu": "100m", "memory": "128Mi"}}
# Other resources, such as a GPU, are of use only to the container that asks for them.
_INHERITED = ("cpu", "memory", "ephemeral-storage")


def complete(main: Json, init_containers: Iterable[Json], defaults: Json) -> None:
    """Add the defaults to the main container, and its amounts to the init containers.

    A quota checks init containers too. They run alone, so the same amounts cost nothing more.
    """
    main["resources"] = overlay(overlay(_REQUESTS, defaults), main.get("resources", {}))
    for container in init_containers:
        container["resources"] = overlay(main["resources"], container.get("resources", {}))


def overlay(defaults: Json, own: Json) -> Json:
    """Return `own`, with the defaults added for each amount that it leaves open."""
    requests = dict(own.get("requests") or {})
    limits = dict(own.get("limits") or {})
    for name in _INHERITED:
        if name in limits:  # Kubernetes makes a missing request equal to the limit.
            continue
        if name in defaults.get("requests", ()):
            requests.setdefault(name, defaults["requests"][name])
        if name in defaults.get("limits", ()):
            limit = defaults["limits"][name]
            limits[name] = max(limit, requests.get(name, limit), key=amount)
    both = {"requests": requests, "limits": limits}
    return {key: value for key, value in (own | both).items() if value}
