"""When a run is due."""

from controllers.api.stack import FAILED, LastUpdate
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.requests import Inputs
from controllers.stack.model.stack import Stack
from controllers.stack.rules.inputs.rotation import why_changed
from controllers.stack.rules.ownership.claims import is_answered
from controllers.stack.rules.run.ending import is_retried
from controllers.stack.rules.status.drift import needs_correction
from controllers.stack.rules.status.unfinished import is_decided
from controllers.stack.spec.origin import SHORTEST_PERIOD_SECONDS
from kube.objects import epoch_of


def why_due(stack: Stack, spec: StackSpec, inputs: Inputs, now: float) -> str | None:
    """Return the words that follow "a run is due because", or None if no run is due."""
    last = stack.status.last_update
    if last is None:
        return "the Stack is new"
    before = Inputs.of_last(last)
    if before.generation != inputs.generation:
        return "the Stack was deleted" if stack.deleted_at else "the Stack was edited"
    if before.request != inputs.request:
        return "a reconciliation was requested"
    if before.revision != inputs.revision:
        return f"the source is at {inputs.revision}"
    if inputs.has_other_files_than(before):
        return f"the files of revision {inputs.revision} have changed"
    if before.outputs != inputs.outputs:
        return "an output that it takes from another Stack has changed"
    if rotated := why_changed(before.watched, inputs.watched):
        return rotated
    if is_answered(stack):
        return "an annotation has settled the conflict"
    if is_decided(stack):
        return "an annotation lets it repeat the unfinished creates"
    if last.state != FAILED and needs_correction(stack, spec):
        return "resources have drifted"
    due = next_run_time(spec, last)
    if due is not None and due <= now:
        return "the last attempt failed" if last.state == FAILED else "a resync is due"
    return None


def next_run_time(spec: StackSpec, last: LastUpdate) -> float | None:
    """Return when a retry or a resync is due if the inputs stay the same."""
    if last.state == FAILED:
        return epoch_of(last.next_attempt_time) if is_retried(last) else None
    if spec.continue_resync_on_commit_match:
        period = max(SHORTEST_PERIOD_SECONDS, spec.resync_frequency_seconds or 0)
        return epoch_of(last.last_resync_time) + period
    return None
