"""Puts a run's steps into words, and into the limited room of a status."""

from collections.abc import Mapping, Sequence

from controllers.api.plans import Step
from controllers.stack.model.results import RunDetails
from kube.codec import compact_json

MAX_STEPS, MAX_STEP_BYTES = 50, 12 * 2**10

_ORDER = ("delete", "replace", "update", "import", "create")
_BYTES_AROUND_A_STEP = 60


def steps_for_status(details: RunDetails) -> tuple[tuple[Step, ...] | None, int | None]:
    """Return the steps that fit, and the number of the others."""
    kept, room = [], MAX_STEP_BYTES
    for step in details.steps[:MAX_STEPS]:
        room -= len(compact_json([step.op, step.urn, step.properties])) + _BYTES_AROUND_A_STEP
        if room < 0:
            break
        kept.append(step)
    return tuple(kept) or None, omitted_from(kept, details.counts) or None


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
