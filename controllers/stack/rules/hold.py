"""Keeps a Stack's pod ready for `flumi pulumi`, and starts no run meanwhile.

The command renews its annotation while it runs. If it dies, the hold ends by itself.
"""

from dataclasses import replace

from controllers.api.stack import FAILED, SUCCEEDED, Hold, PodUse
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.kinds import HOLD
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.source import NotListed, Source
from controllers.stack.pod.pod_spec import InvalidSpec
from controllers.stack.rules import deployed as destroy_source
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.run import starting
from controllers.stack.rules.workspace import preparation
from controllers.stack.spec.validation import parse_spec
from kube.objects import timestamp


def is_wanted(seen: Observation) -> bool:
    return seen.now < seen.stack.annotations.hold_until


def hold(seen: Observation) -> Decision | None:
    """Return None if the Stack is not held."""
    orders, held = seen.stack.annotations, seen.stack.status.hold
    if held and not (is_wanted(seen) and held.id == orders.hold_id):
        return _release(seen, held)
    if not is_wanted(seen):
        return None
    decision = Decision(starting.HELD, pod_need=PodNeed.IN_USE) if held else _prepare(seen)
    left = orders.hold_until - seen.now
    return decision._replace(
        recheck=left if decision.recheck is None else min(left, decision.recheck)
    )


def _prepare(seen: Observation) -> Decision:
    """A Stack without its source gets an empty project, which is enough to edit the state."""
    stack, spec = seen.stack, parse_spec(seen.stack)
    if isinstance(spec, InvalidSpec):
        return _refuse(seen, spec.message)
    if isinstance(seen.source, NotListed):
        return Decision(recheck=seen.source.recheck, pod_need=PodNeed.UNCHANGED)
    current = seen.source if isinstance(seen.source, Source) else None
    if stack.deleted_at and isinstance(deployed := destroy_source.deployed_source(seen), Source):
        current = deployed  # The warm pod may have the last copy, which the destroy needs.
    source = current or destroy_source.recorded_project(stack.status)
    if source is None:
        return _refuse(seen, "the Stack has no source, and has not run yet")
    if current and (problem := config_from.problem_of(seen)):
        return _refuse(seen, f"{problem}. Restore it, or remove it from configFrom")
    spec = config_from.with_outputs(seen, spec)
    request = RunRequest(
        HOLD,
        inputs_of(seen, stack, current),
        source,
        destroy_source.spec_for(seen, spec) if stack.deleted_at else spec,
        f"hold-{stack.annotations.hold_id}",
        "`flumi pulumi` asks for the workspace",
        why_without_source=""
        if isinstance(seen.source, Source) or current
        else seen.source.message,
        origin=stack.origin if current else destroy_source.origin_for(seen),
        order=stack.annotations.hold_id,
    )
    return preparation.advance(seen, request)


def _refuse(seen: Observation, why: str) -> Decision:
    status = replace(seen.stack.status, hold=Hold(id=seen.stack.annotations.hold_id, error=why))
    return Decision(starting.HELD, status)


def _release(seen: Observation, held: Hold) -> Decision:
    pod_uid, state = seen.pod.uid if seen.pod else None, FAILED if held.error else SUCCEEDED
    ended = timestamp(seen.now)
    check = PodUse(name=f"hold-{held.id}", state=state, pod_uid=pod_uid, end_time=ended)
    status = replace(seen.stack.status, hold=None, last_check=check)
    if status.pending_operations:  # The command may have cleared them.
        status = replace(status, pending_operations_unknown=True)
    return Decision(in_progress("the hold has ended"), status, pod_need=PodNeed.UNCHANGED)
