"""When a run is due."""

from controllers.api.inputs import EDITED, Inputs
from controllers.api.stack import FAILED, LastUpdate
from controllers.stack.model.spec import ResolvedSpec
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.claims import is_conflict_overruled
from controllers.stack.rules.status import drift, runs, unfinished
from kube.objects import epoch_of

RESYNC_IS_DUE = "a resync is due"


def why_due(stack: Stack, inputs: Inputs, now: float) -> str | None:
    """Return the words that follow "a run is due because", or None if no run is due."""
    last = stack.status.last_update
    if rounds := stack.status.rounds:
        change = inputs.difference(rounds)
        return change or "the last run stopped before a step that its plan did not have"
    if last is None:
        return "the Stack is new"
    if change := inputs.difference(last.covered_inputs):
        # A deletion counts as an edit. See `Stack.spec_version`.
        return "the Stack was deleted" if change == EDITED and stack.deleted_at else change
    if is_conflict_overruled(stack):
        return "an annotation has settled the conflict"
    if unfinished.is_refusal_answered(stack):
        return "an annotation lets it repeat the unfinished creates"
    if last.state != FAILED and drift.needs_correction(stack):
        return "resources have drifted"
    due = next_run_time(stack.spec, last)
    if due is not None and due <= now:
        return "the last attempt failed" if last.state == FAILED else RESYNC_IS_DUE
    return None


def next_run_time(spec: ResolvedSpec, last: LastUpdate) -> float | None:
    """Return when a retry or a resync is due if the inputs stay the same."""
    if last.state == FAILED:
        return epoch_of(last.next_attempt_time) if runs.is_retried(last) else None
    if spec.resync_seconds:
        return epoch_of(last.last_resync_time) + spec.resync_seconds
    return None
