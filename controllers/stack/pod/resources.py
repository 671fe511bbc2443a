"""Adds defaults to a container's requests and limits, so that no request exceeds its limit."""

import re
from collections.abc import Iterable
from fractions import Fraction

from kube.objects import Json

_NUMBER = r"[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30}"
QUANTITY = re.compile(rf"\+?({_NUMBER})([KMGTPE]i|[eE][-+]?[0-9]{{1,2}}|[numkMGTPE])?")

_REQUESTS = {"requests": {"cpu": "100m", "memory": "128Mi"}}
# Other resources, such as a GPU, are of use only to the container that asks for them.
_INHERITED = ("cpu", "memory", "ephemeral-storage")
_FACTORS = {
    **{letter: Fraction(1000) ** n for n, letter in enumerate("num kMGTPE", -3)},
    **{f"{letter}i": Fraction(1024) ** n for n, letter in enumerate("KMGTPE", 1)},
}


def complete(main: Json, init_containers: Iterable[Json], defaults: Json) -> None:
    """A quota checks init containers too. They run alone, so the same amounts cost nothing more."""
    main["resources"] = overlay(overlay(_REQUESTS, defaults), main.get("resources", {}))
    for container in init_containers:
        container["resources"] = overlay(main["resources"], container.get("resources", {}))


def overlay(defaults: Json, own: Json) -> Json:
    """Return `own`, with the defaults added for each amount that it leaves open."""
    requests, limits = (dict(own.get(side) or {}) for side in ("requests", "limits"))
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


def amount(quantity: object) -> Fraction:
    """A malformed quantity counts as nothing here. The API server refuses it with its own words."""
    match = QUANTITY.fullmatch(str(quantity))
    if match is None:
        return Fraction(0)
    number, suffix = match.groups()
    return Fraction(number) * _FACTORS[suffix] if suffix in _FACTORS else Fraction(match[0])
