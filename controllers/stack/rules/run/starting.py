"""The last checks, once the Pulumi stack is selected, and the start of the run or the hold."""

from collections.abc import Iterator
from dataclasses import replace

from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import Conflict, Hold, Identity, StackStatus
from controllers.stack.model.actions import Notice, Preparation, SelectStack, StartRun
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.kinds import DRIFT, HOLD, READ_STATE
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import Failure, StackSelected
from controllers.stack.model.source import Source
from controllers.stack.rules import approval
from controllers.stack.rules.ownership import claims as ownership
from controllers.stack.rules.ownership import identity
from controllers.stack.rules.run import path_filter
from controllers.stack.rules.run.ending import MAX_MESSAGE_LENGTH, fail_before_start, record_read
from controllers.stack.rules.run.following import running
from controllers.stack.rules.status import unfinished as pending_operations
from controllers.stack.rules.status.locks import holders_to_clear, with_inherited_holders
from controllers.stack.rules.workspace import omissions
from controllers.stack.spec.warnings import warning_events

HELD = in_progress("runs are held off while `flumi pulumi` uses the workspace")

_EMPTY_PROGRAM = Failure(
    Reason.EMPTY_PROGRAM,
    "the program has no resources, so deploying it would delete every resource of the stack."
    " If you mean to do that, set allowEmpty",
)


def start(seen: Observation, step: SelectStack, selected: StackSelected) -> Decision:
    """The run and its identity are written first, so that any later leader can find the run."""
    request = step.request
    found = replace(step.identity, organization=selected.organization or step.identity.organization)
    # Another Stack may have taken the claim during a pass in which this one could not go on.
    conflict = ownership.conflict_in_cluster(seen, found)
    conflict = conflict or ownership.conflict_in_backend(seen.stack, step.owner, found, selected)
    if conflict and needs_ownership(seen, request):
        return stop_at(seen, step, conflict)
    status = pending_operations.with_state_read(seen.stack, request, selected)
    seen = seen._replace(stack=replace(seen.stack, status=status))
    if request.kind is READ_STATE:
        return record_read(seen, request, None)
    refusal = _refusal_to_deploy(seen, step, selected)
    if request.kind is HOLD:
        return _hold(seen, step, found, conflict, refusal)
    if refusal and request.kind.intent.deploys:
        return fail(seen, step, refusal)
    run = request.as_update(step.agent.pod_uid, seen.now)
    is_empty = step.program_is_empty and request.kind.intent.deploys
    run = replace(run, empty=is_empty or None, paths_digest=step.paths.digest or None)
    status = replace(_at_start(with_inherited_holders(seen), step, found), current_update=run)
    settings = seen.installation.pod_settings
    assert settings  # No pod is made without them.
    salt = approval.salt_for(seen.stack, request, settings.plan_key)
    return Decision(
        running(run),
        approval.with_plan_used(status, request),
        tuple(_events_at_start(seen, step)),
        StartRun(
            step.agent,
            request.name,
            request,
            holders_to_clear(seen.stack, status),
            step.owner,
            salt,
        ),
        pod_need=PodNeed.IN_USE,
        claim=identity.as_claim(status.identity),
    )


def _refusal_to_deploy(
    seen: Observation, step: SelectStack, selected: StackSelected
) -> Failure | None:
    would_empty = step.program_is_empty and selected.resource_count != 0
    if would_empty and not step.request.spec.allow_empty:
        return _EMPTY_PROGRAM
    unfinished = pending_operations.refusal_to_repeat(seen.stack, step.request)
    return omissions.refusal_for(step.omissions) or unfinished


def _hold(
    seen: Observation,
    step: SelectStack,
    found: Identity,
    conflict: Conflict | None,
    refusal: Failure | None,
) -> Decision:
    """A person may run the program only where the manager itself would."""
    status = seen.stack.status
    why = ""
    if cause := step.request.why_without_source:
        why = f"the workspace has an empty project, because {cause}"
    elif conflict:
        why = f"Stack {conflict.stack} manages this Pulumi stack"
    elif refusal:
        why = refusal.message
    hold = Hold(
        id=step.request.order,
        pod_uid=step.agent.pod_uid,
        stack=identity.full_name(found),
        state_only=why[:MAX_MESSAGE_LENGTH] or None,
    )
    return Decision(HELD, replace(status, hold=hold), pod_need=PodNeed.IN_USE)


def _events_at_start(seen: Observation, step: SelectStack) -> Iterator[Notice]:
    request = step.request
    if request.kind is DRIFT:
        return
    yield Notice("Normal", EventReason.UPDATE_DETECTED, f"{request.name}: {request.why}")
    yield from warning_events(seen.stack, request)
    yield from path_filter.warnings_about(step.paths)
    yield from omissions.warnings_about(step.omissions)
    if request.why_without_source:
        message = f"{request.name} uses an empty project, because {request.why_without_source}"
        yield Notice("Warning", EventReason.DESTROY_WITHOUT_SOURCE, message)


def _at_start(status: StackStatus, step: SelectStack, found: Identity) -> StackStatus:
    kind, source = step.request.kind, step.request.source
    if not kind.changes_state:
        return replace(status, identity=identity.as_claim(status.identity) or found)
    status = replace(status, identity=found, conflict=None)
    if kind.deploys and isinstance(source, Source):
        # Even an update that fails may create resources, so the stack no longer counts as empty.
        empty = status.empty if step.program_is_empty else None
        return replace(status, deployed_source=source.as_deployed(), empty=empty)
    if kind.tears_down and step.request.spec.run_options.remove:
        return replace(status, removal_started=True)
    return status


def needs_ownership(seen: Observation, request: RunRequest) -> bool:
    is_overruled = request.kind.tears_down and seen.stack.annotations.destroy_anyway
    return request.kind.intent.changes_state and not is_overruled


def stop_at(seen: Observation, step: Preparation, conflict: Conflict) -> Decision:
    stack = replace(seen.stack, status=replace(seen.stack.status, conflict=conflict))
    tears_down = step.request.kind.tears_down
    refuse = ownership.refusal_of_destroy if tears_down else ownership.refusal_of_update
    return fail(seen._replace(stack=stack), step, refuse(stack, conflict))


def fail(seen: Observation, step: Preparation, failure: Failure) -> Decision:
    return fail_before_start(seen, step.request, step.started_at, failure)
