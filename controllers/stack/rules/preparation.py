"""The steps from "a run is due" to a run that the status names and the agent has started.

The Stack gets a pod, checks that a warm pod's values are current, loads the project, checks its
identity, selects the Pulumi stack, records the run and starts it. Each step is one action. If the
inputs change between two steps, the work starts again from the pod.
"""

from collections.abc import Iterator
from dataclasses import replace

from agent.ownership import Owner
from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import POD_FORMAT, Conflict, Hold, Identity, StackStatus
from controllers.stack.rules import (
    approval,
    identity,
    image_choice,
    omissions,
    ownership,
    path_filter,
    workspace,
)
from controllers.stack.rules.action_results import (
    AgentBusy,
    Failure,
    ProjectLoaded,
    Result,
    StackSelected,
)
from controllers.stack.rules.actions import (
    CheckInstallation,
    CheckValues,
    KeepWaiting,
    LoadProject,
    Notice,
    Preparation,
    SelectStack,
    StartRun,
)
from controllers.stack.rules.attempts import MAX_MESSAGE_LENGTH, fail_before_start
from controllers.stack.rules.config_from import problem_of
from controllers.stack.rules.current_run import running
from controllers.stack.rules.dead_holders import holders_to_clear, with_inherited_holders
from controllers.stack.rules.decision import Decision, PodNeed, ask_for, in_progress, stall
from controllers.stack.rules.destroy_source import has_pod_of_update, names_backend
from controllers.stack.rules.inputs import RunRequest
from controllers.stack.rules.kinds import DRIFT, HOLD
from controllers.stack.rules.observation import Observation
from controllers.stack.rules.spec_warnings import warning_events
from controllers.stack.sources.source import Source
from controllers.stack.workspace.pod_spec import (
    FINGERPRINT,
    InvalidSpec,
    build_pod,
    claim_under,
    with_annotation,
)
from controllers.stack.workspace.pods import Pod
from kube.objects import Json

HELD = in_progress("runs are held off while `flumi pulumi` uses the workspace")

_BUSY_RETRY_SECONDS = 1
_EMPTY_PROGRAM = Failure(
    Reason.EMPTY_PROGRAM,
    "the program has no resources, so deploying it would delete every resource of the stack."
    " If you mean to do that, set allowEmpty",
)


def follow(seen: Observation) -> Decision | None:
    """Wait for a step to end, or record its failure.

    Only an edit, a suspension or a deletion of the Stack cancels a step. A new revision does not,
    because a slow install would never finish if revisions came faster than it takes.
    """
    step, result = _last_step(seen)
    if step is None or step.request.inputs.generation != seen.stack.spec_version.generation:
        return None
    if seen.stack.policy.suspend and step.request.kind.operation:
        return None
    if result is None:
        claim = identity.as_claim(step.identity) if isinstance(step, SelectStack) else None
        return Decision(action=KeepWaiting(), pod_need=PodNeed.IN_USE, claim=claim)
    return _fail(seen, step, result) if isinstance(result, Failure) else None


def advance(seen: Observation, request: RunRequest) -> Decision:
    settings = seen.installation.pod_settings
    if settings is None:
        return ask_for(seen, CheckInstallation())
    stack = replace(seen.stack, origin=request.origin)
    manifest = build_pod(stack, request.spec, request.source, settings)
    if isinstance(manifest, InvalidSpec):
        return stall(Reason.SPEC_INVALID, manifest.message)
    if request.kind.tears_down and seen.pod and has_pod_of_update(seen) and problem_of(seen):
        # Losing an output changes the manifest, but this pod may have the last credentials. So it
        # is kept, whatever has changed, until the destroy has failed on it three times.
        manifest = with_annotation(manifest, FINGERPRINT, seen.pod.fingerprint)
    owner = Owner(str(seen.stack.key), seen.stack.uid, settings.installation)
    if decision := _after_step(seen, request, manifest, owner):
        return decision
    pod = workspace.acquire(seen, request, manifest)
    if not isinstance(pod, Pod):
        return pod
    if workspace.may_have_stale_values(seen, request, pod, manifest):
        return _preparing(CheckValues(pod.agent, request, seen.now))
    return _preparing(LoadProject(pod.agent, request, seen.now))


def _preparing(step: Preparation) -> Decision:
    progress = in_progress(f"preparing to run, because {step.request.why}")
    return Decision(progress, action=step, pod_need=PodNeed.IN_USE)


def _last_step(seen: Observation) -> tuple[Preparation | None, Result | None]:
    task, last = seen.task, seen.stack.status.last_pod_use
    if task is None or not isinstance(task.action, Preparation):
        return None, None
    # The step's attempt has ended, but the reply to the write that recorded the end was lost.
    if seen.stack.status.hold or (last and last.name == task.action.request.name):
        return None, None
    return task.action, task.result


def _after_step(
    seen: Observation, request: RunRequest, manifest: Json, owner: Owner
) -> Decision | None:
    """Go on from the last step, if it was for this request and its pod is still in service."""
    (step, result), pod = _last_step(seen), seen.pod
    if step is None or step.request != request:
        return None
    if pod is None or pod.agent != step.agent or pod.deleting or pod.ending:
        return None
    if pod.fingerprint != manifest["metadata"]["annotations"][FINGERPRINT]:
        return None  # The step has led to another image.
    match step, result:
        case CheckValues(), _:
            load = LoadProject(step.agent, step.request, step.started_at)
            return workspace.replace_if_stale(seen, pod, result) or _preparing(load)
        case LoadProject(), ProjectLoaded() as loaded:
            return (
                _stop_if_incomplete(seen, step, loaded)
                or path_filter.skip(seen, request, loaded)
                or image_choice.after_load(seen, request, loaded)
                or _select_stack(seen, step, loaded, manifest, owner)
            )
        case SelectStack() as selection, StackSelected() as selected:
            return _start(seen, selection, selected)
        case _, AgentBusy(message):
            again = LoadProject(step.agent, step.request, step.started_at, _BUSY_RETRY_SECONDS)
            return Decision(in_progress(message), action=again, pod_need=PodNeed.IN_USE)
    return None


def _stop_if_incomplete(
    seen: Observation, step: Preparation, loaded: ProjectLoaded
) -> Decision | None:
    refusal = omissions.refusal_for(loaded.omissions) if step.request.runs_program else None
    return _fail(seen, step, refusal) if refusal else None


def _select_stack(
    seen: Observation, step: Preparation, loaded: ProjectLoaded, manifest: Json, owner: Owner
) -> Decision:
    """The Pulumi stack is touched only after every check that can be made without it."""
    request, own = step.request, identity.as_claim(seen.stack.status.identity)
    if loaded.backend_is_transient:
        return _fail(seen, step, identity.ephemeral_backend(loaded))
    found = identity.found_in(loaded, request, claim_under(manifest, loaded.state_folder), own)
    if failure := identity.change_from(own, found):
        if seen.pod and has_pod_of_update(seen) and not names_backend(request.spec):
            return workspace.replace_pod(
                seen.pod, "it finds another backend than the one deployed to"
            )
        return _fail(seen, step, failure)
    if _needs_ownership(seen, request) and (conflict := ownership.conflict_in_cluster(seen, found)):
        return _stop_at(seen, step, conflict)
    never_creates = request.kind.tears_down or request.kind is HOLD
    action = SelectStack(
        step.agent,
        request,
        step.started_at,
        found,
        program_is_empty=loaded.program_is_empty,
        # If our stack has vanished, its resources still exist. Do not create it again.
        create=not (own or never_creates or request.spec.use_local_stack_only),
        owner=owner,
        paths=loaded.paths,
        omissions=loaded.omissions,
    )
    return _preparing(action)._replace(claim=identity.as_claim(found))


def _start(seen: Observation, step: SelectStack, selected: StackSelected) -> Decision:
    """The run and its identity are written first, so that any later leader can find the run."""
    request = step.request
    found = replace(step.identity, organization=selected.organization or step.identity.organization)
    if _needs_ownership(seen, request):
        # Another Stack may have taken the claim during a pass in which this one could not go on.
        conflict = ownership.conflict_in_cluster(seen, found)
        conflict = conflict or ownership.conflict_in_backend(
            seen.stack, step.owner, found, selected
        )
        if conflict:
            return _stop_at(seen, step, conflict)
    would_empty = step.program_is_empty and selected.resource_count != 0
    emptying = _EMPTY_PROGRAM if would_empty and not request.spec.allow_empty else None
    if request.kind is HOLD:
        return _hold(seen, step, found, emptying or omissions.refusal_for(step.omissions))
    if emptying and request.kind.intent.deploys:
        return _fail(seen, step, emptying)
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


def _hold(
    seen: Observation, step: SelectStack, found: Identity, refusal: Failure | None
) -> Decision:
    """A person may run the program only where the manager itself would."""
    status, why = seen.stack.status, step.request.why_without_source
    if why:
        why = f"the workspace has an empty project, because {why}"
    elif refusal:
        why = refusal.message
    elif status.conflict:
        why = f"Stack {status.conflict.stack} manages this Pulumi stack"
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
    if not status.keeps_pod_of_format_1:
        status = replace(status, pod_format=POD_FORMAT)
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


def _needs_ownership(seen: Observation, request: RunRequest) -> bool:
    is_overruled = request.kind.tears_down and seen.stack.destroy_anyway
    return request.kind.intent.changes_state and not is_overruled


def _stop_at(seen: Observation, step: Preparation, conflict: Conflict) -> Decision:
    stack = replace(seen.stack, status=replace(seen.stack.status, conflict=conflict))
    tears_down = step.request.kind.tears_down
    refuse = ownership.refusal_of_destroy if tears_down else ownership.refusal_of_update
    return _fail(seen._replace(stack=stack), step, refuse(stack, conflict))


def _fail(seen: Observation, step: Preparation, failure: Failure) -> Decision:
    return fail_before_start(seen, step.request, step.started_at, failure)
