"""Puts a run's steps into words."""

from collections.abc import Mapping, Sequence

from controllers.api.plans import Step

_ORDER = ("delete", "replace", "update", "import", "create")


def omitted_from(listed: Sequence[Step], counts: Mapping[str, int]) -> int:
    """Return how many of the counted steps are not listed. A failed step is never counted."""
    return sum(counts.values()) - sum(not step.failed for step in listed)


def summary_of(counts: Mapping[str, int] | None) -> str:
    """Return words such as "1 to delete, 2 to create"."""
    ops = sorted(counts or {}, key=lambda op: _ORDER.index(op) if op in _ORDER else -1)
    return ", ".join(f"{(counts or {})[op]} to {op}" for op in ops) or "no changes"


def drift_summary_of(counts: Mapping[str, int] | None) -> str:
    words = {"delete": "gone", "update": "changed"}
    return ", ".join(f"{n} {words.get(op, op)}" for op, n in sorted((counts or {}).items()))


def type_and_name(urn: str) -> tuple[str, str]:
    """A URN's type is preceded by those of its parents, with a $ after each."""
    *_, types, name = ("", *urn.split("::", 3))
    return types.rpartition("$")[2], name
