"""Reads the state after a run was lost, if the Stack has nothing else to do for a while.

This uses an empty project, so none of the user's code runs. It works for a suspended Stack too.
"""

from controllers.api.reasons import EventReason
from controllers.api.stack import FAILED
from controllers.stack.model.decision import Decision, PodNeed
from controllers.stack.model.events import Notice
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import StateReadRequest, random_name
from controllers.stack.rules import deployed
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.last_attempt import RECORDING
from controllers.stack.rules.status import runs, unfinished
from controllers.stack.rules.workspace import preparation
from controllers.stack.rules.workspace.readiness import FailedWorkspace, ReadyWorkspace

_NAME = "read-state"
_SOON_SECONDS = 30


def is_due(seen: Observation, otherwise: Decision) -> bool:
    """Tell whether to read the state in place of that decision.

    A read that fails is not repeated. The status then goes on saying that nothing is known.
    """
    stack = seen.stack
    if not stack.status.pending_operations_unknown or not _is_idle(otherwise):
        return False
    if stack.deleted_at or stack.spec.problem or stack.annotations.asks_for_hold(seen.now):
        return False
    use = stack.status.last_check
    has_failed = use and use.state == FAILED and (use.name or "").startswith(_NAME)
    return not has_failed and deployed.empty_project_for(stack.status) is not None


def advance(seen: Observation) -> Decision:
    match preparation.prepare(seen, _request_for(seen)):
        case ReadyWorkspace() as ready:
            return _record_success(seen, ready)
        case FailedWorkspace() as failed:
            return record_failure(seen, failed)
        case next_step:
            return next_step


def record_failure(seen: Observation, failed: FailedWorkspace[StateReadRequest]) -> Decision:
    name = failed.request.name
    status = runs.with_pod_use(seen.stack.status, name, seen.pod_uid, seen.now, failed=True)
    message = f"cannot read the state to find unfinished operations: {failed.failure.message}"
    event = Notice("Warning", EventReason.PENDING_OPERATIONS, message)
    return Decision(RECORDING, status, (event,), failed.cleanup, pod_need=PodNeed.UNCHANGED)


def _record_success(seen: Observation, ready: ReadyWorkspace[StateReadRequest]) -> Decision:
    status = runs.with_pod_use(ready.status, ready.request.name, seen.pod_uid, seen.now)
    events = unfinished.events_about(status.pending_operations or ())
    return Decision(RECORDING, status, events, pod_need=PodNeed.UNCHANGED)


def _request_for(seen: Observation) -> StateReadRequest:
    stack = seen.stack
    project = deployed.empty_project_for(stack.status)
    assert project  # No read is due without one.
    return StateReadRequest(
        inputs=inputs_of(seen, stack, None),
        source=project,
        origin=deployed.origin_for(seen, project),
        spec=deployed.aimed_at_deployed_stack(seen, stack.spec.all_fields()),
        name=random_name(_NAME, seen.random),
        why="its unfinished operations are not known",
    )


def _is_idle(decision: Decision) -> bool:
    goes_on_soon = decision.recheck is not None and decision.recheck <= _SOON_SECONDS
    has_work = decision.action or decision.status or decision.pod_need is not PodNeed.NOT_NEEDED
    return not (has_work or goes_on_soon)
