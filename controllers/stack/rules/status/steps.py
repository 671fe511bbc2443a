"""Fits a run's steps into the limited room of a status."""

from controllers.api.changes import omitted_from
from controllers.api.plans import Step
from controllers.stack.model.results import RunDetails
from kube.codec import compact_json

MAX_STEPS = 50
MAX_STEP_BYTES = 12 * 2**10

_BYTES_AROUND_A_STEP = 60


def steps_for_status(details: RunDetails) -> tuple[tuple[Step, ...] | None, int | None]:
    """Return the steps that fit, and the number of the others."""
    kept = []
    room = MAX_STEP_BYTES
    for step in details.steps[:MAX_STEPS]:
        room -= len(compact_json([step.op, step.urn, step.properties])) + _BYTES_AROUND_A_STEP
        if room < 0:
            break
        kept.append(step)
    return tuple(kept) or None, omitted_from(kept, details.counts) or None
