"""Reads the state after a run was lost, if no retry is about to do so.

This uses an empty project, so none of the user's code runs. It works for a suspended Stack too.
"""

from controllers.api.stack import FAILED
from controllers.stack.rules import destroy_source, preparation
from controllers.stack.rules.current_inputs import inputs_of
from controllers.stack.rules.decision import Decision
from controllers.stack.rules.inputs import RunRequest, run_name
from controllers.stack.rules.kinds import READ_STATE
from controllers.stack.rules.observation import Observation
from controllers.stack.rules.validation import parse_spec
from controllers.stack.workspace.pod_spec import InvalidSpec


def read_if_needed(seen: Observation) -> Decision | None:
    """A read that fails is not repeated. The status then goes on saying that nothing is known."""
    stack = seen.stack
    last, check = stack.status.last_update, stack.status.last_check
    if not stack.status.pending_operations_unknown or stack.deleted_at:
        return None
    will_retry = last and last.next_attempt_time and not stack.policy.suspend
    has_failed = check and check.state == FAILED and (check.name or "").startswith(READ_STATE.name)
    project, spec = destroy_source.recorded_project(stack.status), parse_spec(stack)
    if will_retry or has_failed or project is None or isinstance(spec, InvalidSpec):
        return None
    request = RunRequest(
        kind=READ_STATE,
        inputs=inputs_of(seen, stack, None),
        source=project,
        spec=destroy_source.spec_for(seen, spec),
        name=run_name(READ_STATE, seen.chance),
        why="its unfinished operations are not known",
        origin=destroy_source.origin_for(seen),
    )
    return preparation.advance(seen, request)
