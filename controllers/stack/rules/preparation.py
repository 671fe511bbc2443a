"""The steps from "a run is due" to a run that the status names and the agent has started.

The Stack gets a pod, checks that a warm pod's values are current, loads the project, checks its
identity, selects the Pulumi stack, records the run and starts it. Each step is one action. If the
inputs change between two steps, the work starts again from the pod.
"""

from dataclasses import replace

from controllers.api.reasons import EventReason, Reason
from controllers.stack.rules import identity, workspace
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
from controllers.stack.rules.attempts import record_end
from controllers.stack.rules.current_run import running
from controllers.stack.rules.decision import Decision, PodNeed, ask_for, in_progress, stall
from controllers.stack.rules.inputs import RunRequest
from controllers.stack.rules.observation import Observation
from controllers.stack.workspace.pod_spec import InvalidSpec, build_pod, claim_under
from controllers.stack.workspace.pods import Pod
from kube.objects import Json

_BUSY_RETRY_SECONDS = 1
_EMPTY_PROGRAM = Failure(
    Reason.EMPTY_PROGRAM,
    "the program has no resources, so deploying it would delete every resource of the stack."
    " If you mean to do that, set allowEmpty",
)


def follow(seen: Observation) -> Decision | None:
    """Wait for a step to end, or record its failure.

    Only an edit or a deletion of the Stack cancels a step. A new revision does not, because a slow
    install would never finish if revisions came faster than it takes.
    """
    step, result = _last_step(seen)
    if step is None or step.request.inputs.generation != seen.stack.generation:
        return None
    if result is None:
        claim = identity.as_claim(step.identity) if isinstance(step, SelectStack) else None
        return Decision(action=KeepWaiting(), pod_need=PodNeed.IN_USE, claim=claim)
    return _fail(seen, step, result) if isinstance(result, Failure) else None


def advance(seen: Observation, request: RunRequest) -> Decision:
    settings = seen.installation.pod_settings
    if settings is None:
        return ask_for(seen, CheckInstallation())
    manifest = build_pod(seen.stack, request.spec, request.source, settings)
    if isinstance(manifest, InvalidSpec):
        return stall(Reason.SPEC_INVALID, manifest.message)
    if decision := _after_step(seen, request, manifest):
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
    task, last = seen.task, seen.stack.status.last_update
    if task is None or not isinstance(task.action, Preparation):
        return None, None
    # The step's attempt has ended, but the reply to the write that recorded the end was lost.
    if last and last.name == task.action.request.name:
        return None, None
    return task.action, task.result


def _after_step(seen: Observation, request: RunRequest, manifest: Json) -> Decision | None:
    """Go on from the last step, if it was for this request and its pod is still in service."""
    (step, result), pod = _last_step(seen), seen.pod
    if step is None or step.request != request:
        return None
    if pod is None or pod.agent != step.agent or pod.deleting or pod.ending:
        return None
    match step, result:
        case CheckValues(), _:
            load = LoadProject(step.agent, step.request, step.started_at)
            return workspace.replace_if_stale(request, pod, result) or _preparing(load)
        case LoadProject(), ProjectLoaded() as loaded:
            return _select_stack(seen, step, loaded, manifest)
        case SelectStack() as selection, StackSelected() as selected:
            return _start(seen, selection, selected)
        case _, AgentBusy(message):
            again = LoadProject(step.agent, step.request, step.started_at, _BUSY_RETRY_SECONDS)
            return Decision(in_progress(message), action=again, pod_need=PodNeed.IN_USE)
    return None


def _select_stack(
    seen: Observation, step: Preparation, loaded: ProjectLoaded, manifest: Json
) -> Decision:
    """The Pulumi stack is touched only after its identity has passed every check."""
    request, status = step.request, seen.stack.status
    if loaded.backend_is_transient:
        return _fail(seen, step, identity.ephemeral_backend(loaded))
    found = identity.found_in(loaded, request, claim_under(manifest, loaded.backend_url))
    if failure := identity.check(seen, found):
        return _fail(seen, step, failure)
    # If a stack that we deployed has vanished, its resources still exist. Do not create it again.
    must_exist = request.kind.tears_down or identity.as_claim(status.identity)
    is_empty = loaded.program_is_empty and request.kind.deploys
    action = SelectStack(
        step.agent,
        request,
        step.started_at,
        found,
        program_is_empty=is_empty,
        create=not (must_exist or request.spec.use_local_stack_only),
        count_resources=is_empty and not (request.spec.allow_empty or status.empty),
    )
    return _preparing(action)._replace(claim=identity.as_claim(found))


def _start(seen: Observation, step: SelectStack, selected: StackSelected) -> Decision:
    """The run and its identity are written first, so that any later leader can find the run."""
    request, status = step.request, seen.stack.status
    # Another Stack may have taken the claim during a pass in which this one could not go on.
    if failure := identity.check(seen, step.identity):
        return _fail(seen, step, failure)
    if selected.resource_count > 1:  # Even an empty stack has its root resource.
        return _fail(seen, step, _EMPTY_PROGRAM)
    run = request.as_update(step.agent.pod_uid, seen.now)
    if step.program_is_empty:
        run = replace(run, empty=True)
    # Even an update that fails may create resources, so the stack no longer counts as empty.
    may_create = request.kind.deploys and not step.program_is_empty
    status = replace(
        status,
        identity=identity.as_claim(status.identity) or step.identity,
        current_update=run,
        empty=None if may_create else status.empty,
    )
    return Decision(
        running(run),
        status,
        (Notice("Normal", EventReason.UPDATE_DETECTED, f"{request.name}: {request.why}"),),
        StartRun(step.agent, request.name, request, status.dead_lock_holder or ""),
        pod_need=PodNeed.IN_USE,
        claim=identity.as_claim(status.identity),
    )


def _fail(seen: Observation, step: Preparation, failure: Failure) -> Decision:
    attempt = step.request.as_update(step.agent.pod_uid, step.started_at)
    return record_end(seen, seen.stack.status, attempt, failure)
