"""The steps from "a run is due" to a run that the status names and the agent has started.

The Stack gets a pod, checks that a warm pod's values are current, loads the project, checks its
identity, selects the Pulumi stack, records the run and starts it. Each step is one action. If the
inputs change between two steps, the work starts again from the pod.
"""

from dataclasses import replace

from agent.ownership import Owner
from controllers.api.reasons import Reason
from controllers.api.workspace_pods import FINGERPRINT
from controllers.stack.model.actions import (
    CheckInstallation,
    CheckValues,
    KeepWaiting,
    LoadProject,
    Preparation,
    SelectStack,
)
from controllers.stack.model.decision import Decision, PodNeed, ask_for, in_progress, stall
from controllers.stack.model.kinds import READ_STATE
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import AgentBusy, Failure, ProjectLoaded, Result, StackSelected
from controllers.stack.model.source import Source
from controllers.stack.pod.pod_spec import InvalidSpec, build_pod, claim_under, with_annotation
from controllers.stack.rules.deployed import has_pod_of_update, names_backend
from controllers.stack.rules.inputs.config_from import problem_of
from controllers.stack.rules.ownership import claims as ownership
from controllers.stack.rules.ownership import identity
from controllers.stack.rules.run import path_filter, starting
from controllers.stack.rules.workspace import image_choice, omissions
from controllers.stack.rules.workspace import pods as workspace
from kube.objects import Json

_BUSY_RETRY_SECONDS = 1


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
    return starting.fail(seen, step, result) if isinstance(result, Failure) else None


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
    work = "read the state" if step.request.kind is READ_STATE else "run"
    progress = in_progress(f"preparing to {work}, because {step.request.why}")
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
            return starting.start(seen, selection, selected)
        case _, AgentBusy(message):
            again = LoadProject(step.agent, step.request, step.started_at, _BUSY_RETRY_SECONDS)
            return Decision(in_progress(message), action=again, pod_need=PodNeed.IN_USE)
    return None


def _stop_if_incomplete(
    seen: Observation, step: Preparation, loaded: ProjectLoaded
) -> Decision | None:
    refusal = omissions.refusal_for(loaded.omissions) if step.request.runs_program else None
    return starting.fail(seen, step, refusal) if refusal else None


def _select_stack(
    seen: Observation, step: Preparation, loaded: ProjectLoaded, manifest: Json, owner: Owner
) -> Decision:
    """The Pulumi stack is touched only after every check that can be made without it."""
    request, own = step.request, identity.as_claim(seen.stack.status.identity)
    if loaded.backend_is_transient:
        return starting.fail(seen, step, identity.ephemeral_backend(loaded))
    found = identity.found_in(loaded, request, claim_under(manifest, loaded.state_folder), own)
    if failure := identity.change_from(own, found):
        if seen.pod and has_pod_of_update(seen) and not names_backend(request.spec):
            return workspace.replace_pod(
                seen.pod, "it finds another backend than the one deployed to"
            )
        return starting.fail(seen, step, failure)
    if starting.needs_ownership(seen, request) and (
        conflict := ownership.conflict_in_cluster(seen, found)
    ):
        return starting.stop_at(seen, step, conflict)
    never_creates = seen.stack.deleted_at or not isinstance(request.source, Source)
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
