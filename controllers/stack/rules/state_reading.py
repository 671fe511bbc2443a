"""Reads the state after a run was lost, if the Stack has nothing else to do for a while.

This uses an empty project, so none of the user's code runs. It works for a suspended Stack too.
"""

from controllers.api.stack import FAILED
from controllers.stack.model.decision import Decision, PodNeed
from controllers.stack.model.kinds import READ_STATE
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest, run_name
from controllers.stack.pod.pod_spec import InvalidSpec
from controllers.stack.rules import deployed as destroy_source
from controllers.stack.rules import hold as holding
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.workspace import preparation
from controllers.stack.spec.validation import parse_spec

_SOON_SECONDS = 30


def read_if_idle(seen: Observation, otherwise: Decision) -> Decision | None:
    """A read that fails is not repeated. The status then goes on saying that nothing is known."""
    stack = seen.stack
    if not stack.status.pending_operations_unknown or stack.deleted_at or not _is_idle(otherwise):
        return None
    check = stack.status.last_check
    has_failed = check and check.state == FAILED and (check.name or "").startswith(READ_STATE.name)
    project = destroy_source.recorded_project(stack.status)
    spec = parse_spec(stack)
    if has_failed or project is None or isinstance(spec, InvalidSpec) or holding.is_wanted(seen):
        return None
    request = RunRequest(
        kind=READ_STATE,
        inputs=inputs_of(seen, stack, None),
        source=project,
        spec=destroy_source.spec_for(seen, spec),
        name=run_name(READ_STATE, seen.random),
        why="its unfinished operations are not known",
        origin=destroy_source.origin_for(seen),
    )
    return preparation.advance(seen, request)


def _is_idle(decision: Decision) -> bool:
    goes_on_soon = decision.recheck is not None and decision.recheck <= _SOON_SECONDS
    has_work = decision.action or decision.status or decision.pod_need is not PodNeed.NONE
    return not (has_work or goes_on_soon)
