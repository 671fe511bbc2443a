"""Keeps a Stack's workspace ready for `flumi pulumi`, and starts no run meanwhile.

The command renews its annotation while it runs. If it dies, the hold ends by itself.
"""

from controllers.api.stack import Hold
from controllers.stack.model.decision import Decision, PodNeed, in_progress, wait_for_source
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import HoldRequest
from controllers.stack.model.results import MAX_MESSAGE_LENGTH
from controllers.stack.model.source import EmptyProject, NotListed, Source, Unresolved
from controllers.stack.model.stack import Stack
from controllers.stack.rules import deployed
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.ownership.identity import full_name
from controllers.stack.rules.status import runs, unfinished
from controllers.stack.rules.status.hold import with_hold
from controllers.stack.rules.status.state_changes import with_state_changed
from controllers.stack.rules.workspace import preparation
from controllers.stack.rules.workspace.readiness import FailedWorkspace, ReadyWorkspace

_HELD = in_progress("runs are held off while `flumi pulumi` uses the workspace")


def keep_or_end(seen: Observation) -> Decision:
    """Get the workspace ready and keep it, for as long as the annotation asks for this hold."""
    asked = seen.stack.annotations
    held = seen.stack.status.hold
    if held and not (asked.asks_for_hold(seen.now) and held.id == asked.hold_id):
        return _end(seen, held)
    decision = Decision(_HELD, pod_need=PodNeed.IN_USE) if held else _prepare(seen)
    return decision.rechecking_within(asked.hold_until - seen.now)


def record_failure(seen: Observation, failed: FailedWorkspace[HoldRequest]) -> Decision:
    hold = Hold(id=failed.request.hold_id, error=failed.failure.message[:MAX_MESSAGE_LENGTH])
    return Decision(
        in_progress("the pod cannot be held"),
        with_hold(seen.stack.status, hold),
        action=failed.cleanup,
        pod_need=PodNeed.UNCHANGED,
    )


def _prepare(seen: Observation) -> Decision:
    stack = seen.stack
    if stack.spec.problem:
        return _refuse(stack, stack.spec.problem)
    if isinstance(seen.source, NotListed):
        return wait_for_source(seen.source)
    source = _source_for(seen)
    # A Stack without its source gets an empty project, which is enough to edit the state.
    project = source or deployed.empty_project_for(stack.status)
    if project is None:
        return _refuse(stack, "the Stack has no source, and has not run yet")
    if source and (problem := config_from.problem_of(seen)):
        return _refuse(stack, f"{problem}. Restore it, or remove it from configFrom")
    match preparation.prepare(seen, _request_for(seen, project)):
        case ReadyWorkspace() as ready:
            return _grant(stack, ready)
        case FailedWorkspace() as failed:
            return record_failure(seen, failed)
        case next_step:
            return next_step


def _source_for(seen: Observation) -> Source | None:
    # The warm pod may have the last copy of what was deployed, which the destroy needs.
    if seen.stack.deleted_at and isinstance(source := deployed.deployed_source(seen), Source):
        return source
    return seen.source if isinstance(seen.source, Source) else None


def _request_for(seen: Observation, project: Source | EmptyProject) -> HoldRequest:
    stack = seen.stack
    source = project if isinstance(project, Source) else None
    spec = config_from.spec_with_outputs(seen.stack, seen.neighbours.stacks)
    if stack.deleted_at:
        spec = deployed.aimed_at_deployed_stack(seen, spec)
    why_without_source = ""
    if source is None and isinstance(seen.source, Unresolved):
        why_without_source = seen.source.message
    return HoldRequest(
        hold_id=stack.annotations.hold_id,
        inputs=inputs_of(seen, stack, source),
        source=project,
        origin=deployed.origin_for(seen, project),
        spec=spec,
        name=f"hold-{stack.annotations.hold_id}",
        why="`flumi pulumi` asks for the workspace",
        why_without_source=why_without_source,
    )


def _grant(stack: Stack, ready: ReadyWorkspace[HoldRequest]) -> Decision:
    hold = Hold(
        id=ready.request.hold_id,
        pod_uid=ready.selection.agent.pod_uid,
        stack=full_name(ready.identity),
        state_only=_why_state_only(stack, ready)[:MAX_MESSAGE_LENGTH] or None,
    )
    return Decision(_HELD, with_hold(ready.status, hold), pod_need=PodNeed.IN_USE)


def _why_state_only(stack: Stack, ready: ReadyWorkspace[HoldRequest]) -> str:
    """Return why no command may run the program. A person may only where the manager would."""
    if cause := ready.request.why_without_source:
        return f"the workspace has an empty project, because {cause}"
    if ready.conflict:
        return f"Stack {ready.conflict.stack} manages this Pulumi stack"
    refusal = preparation.refusal_to_deploy(stack, ready)
    return refusal.message if refusal else ""


def _refuse(stack: Stack, why: str) -> Decision:
    return Decision(_HELD, with_hold(stack.status, Hold(id=stack.annotations.hold_id, error=why)))


def _end(seen: Observation, held: Hold) -> Decision:
    status = with_state_changed(with_hold(seen.stack.status, None))
    name = f"hold-{held.id}"
    status = runs.with_pod_use(status, name, seen.pod_uid, seen.now, failed=bool(held.error))
    if status.pending_operations:  # The command may have cleared them.
        status = unfinished.with_operations_unknown(status)
    return Decision(in_progress("the hold has ended"), status, pod_need=PodNeed.UNCHANGED)
