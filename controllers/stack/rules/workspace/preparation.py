"""Gets a workspace ready, one action in each pass. This starts no run.

The Stack gets a pod, checks that a warm pod's values are current, loads the project, checks its
identity and selects the Pulumi stack. If the request changes between two steps, the work starts
again from the pod.

The last action and its result are the only record of how far the work has got. Each pass builds
the request anew, with a new random name, so requests are compared without their names.
"""

from dataclasses import replace

from agent.ownership import Owner
from controllers.api.reasons import Reason
from controllers.api.stack import OwnershipConflict
from controllers.api.workspace_pods import FINGERPRINT
from controllers.stack.model.actions import (
    CheckInstallation,
    CheckValues,
    LoadProject,
    Preparation,
    SelectStack,
)
from controllers.stack.model.decision import Decision, PodNeed, ask_for, in_progress, stall
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.results import AgentBusy, Failure, ProjectLoaded, StackSelected
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod.pod_spec import InvalidSpec, build_pod, claim_under, with_annotation
from controllers.stack.rules.deployed import has_pod_from_before_deletion, names_backend
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.ownership import claims, identity, refusals
from controllers.stack.rules.status import unfinished
from controllers.stack.rules.status.ownership import as_claim
from controllers.stack.rules.workspace import image_choice, omissions, pods, reuse, steps
from controllers.stack.rules.workspace.readiness import FailedWorkspace, ReadyWorkspace, Request
from kube.objects import Json

_BUSY_RETRY_SECONDS = 1
_EMPTY_PROGRAM = Failure(
    Reason.EMPTY_PROGRAM,
    "the program has no resources, so deploying it would delete every resource of the stack."
    " If you mean to do that, set allowEmpty",
)


def prepare(
    seen: Observation, request: Request
) -> Decision | ReadyWorkspace[Request] | FailedWorkspace[Request]:
    """Return the next step towards the workspace, or how the work has ended."""
    settings = seen.installation.pod_settings
    if settings is None:
        return ask_for(seen, CheckInstallation())
    manifest = _manifest_for(seen, request, settings)
    if isinstance(manifest, InvalidSpec):
        return stall(Reason.SPEC_INVALID, manifest.message)

    step = steps.last_for(seen, request)
    pod = seen.pod
    # A step may have led to another image, and so to another manifest.
    if not (step and pod and reuse.has_manifest(pod, manifest)):
        return _begin(seen, request, manifest)
    # The work keeps the name and the cause that it began with.
    begun = step.action.request
    assert isinstance(begun, type(request))
    match step:
        case CheckValues() as check, result:
            if why := reuse.why_stale(seen.stack, result):
                return pods.replace_pod(pod, why)
            return _preparing(LoadProject(check.agent, begun, check.started_at))
        case LoadProject() as load, ProjectLoaded() as loaded:
            return _after_load(seen, begun, load, loaded, manifest, settings)
        case SelectStack() as selection, StackSelected() as selected:
            return _after_selection(seen, begun, selection, selected)
        case action, AgentBusy(message):
            again = LoadProject(action.agent, begun, action.started_at, _BUSY_RETRY_SECONDS)
            return Decision(in_progress(message), action=again, pod_need=PodNeed.IN_USE)
    return _begin(seen, request, manifest)


def refusal_to_deploy(stack: Stack, ready: ReadyWorkspace[Request]) -> Failure | None:
    """Return why the program must not be deployed in this workspace, if it must not."""
    if empty := refusal_of_empty_program(stack, ready.selection, ready.resource_count):
        return empty
    if incomplete := omissions.refusal_for(ready.selection.omissions):
        return incomplete
    return unfinished.refusal_to_repeat(stack.with_status(ready.status))


def refusal_of_empty_program(
    stack: Stack, selection: SelectStack, resource_count: int | None
) -> Failure | None:
    would_empty = selection.program_is_empty and resource_count != 0
    return _EMPTY_PROGRAM if would_empty and not stack.spec.allow_empty else None


def _manifest_for(
    seen: Observation, request: WorkspaceRequest, settings: PodSettings
) -> Json | InvalidSpec:
    stack = replace(seen.stack, spec=replace(seen.stack.spec, origin=request.origin))
    manifest = build_pod(stack, request.spec, request.source, settings)
    if isinstance(manifest, InvalidSpec) or not request.needs.tears_down:
        return manifest
    if seen.pod and has_pod_from_before_deletion(seen) and config_from.problem_of(seen):
        # Losing an output changes the manifest, but this pod may have the last credentials. So it
        # is kept, whatever has changed, until the destroy has failed on it three times.
        return with_annotation(manifest, FINGERPRINT, seen.pod.fingerprint)
    return manifest


def _begin(
    seen: Observation, request: Request, manifest: Json
) -> Decision | FailedWorkspace[Request]:
    pod = pods.acquire(seen, request, manifest)
    if not isinstance(pod, Pod):
        return pod
    if reuse.may_have_stale_values(seen, request, pod, manifest):
        return _preparing(CheckValues(pod.agent, request, seen.now))
    return _preparing(LoadProject(pod.agent, request, seen.now))


def _after_load(
    seen: Observation,
    request: Request,
    load: LoadProject,
    loaded: ProjectLoaded,
    manifest: Json,
    settings: PodSettings,
) -> Decision | FailedWorkspace[Request]:
    """Select the Pulumi stack, after every check that can be made without touching it."""
    stack = seen.stack
    if request.needs.runs_program and (incomplete := omissions.refusal_for(loaded.omissions)):
        return FailedWorkspace(request, incomplete, load.started_at)
    toolchain = image_choice.toolchain_for(stack.status, request, loaded, settings)
    if toolchain != stack.status.toolchain:
        return image_choice.record(stack.status, toolchain, loaded)
    if loaded.backend_is_transient:
        return FailedWorkspace(request, identity.ephemeral_backend(loaded), load.started_at)

    own = as_claim(stack.status.identity)
    found = identity.found_in(loaded, request, claim_under(manifest, loaded.state_folder), own)
    if change := identity.change_from(own, found):
        if seen.pod and has_pod_from_before_deletion(seen) and not names_backend(request.spec):
            return pods.replace_pod(seen.pod, "it finds another backend than the one deployed to")
        return FailedWorkspace(request, change, load.started_at)
    if _needs_ownership(stack, request) and (conflict := claims.conflict_in_cluster(seen, found)):
        return _stopped_by(conflict, stack, request, load.started_at)

    # If the Stack's own Pulumi stack has vanished, its resources still exist. It is not made again.
    is_first_use = own is None and not stack.deleted_at and isinstance(request.source, Source)
    selection = SelectStack(
        agent=load.agent,
        request=request,
        started_at=load.started_at,
        identity=found,
        program_is_empty=loaded.program_is_empty,
        create=is_first_use and stack.spec.may_create_stack,
        owner=Owner(str(stack.key), stack.uid, settings.installation),
        paths=loaded.paths,
        omissions=loaded.omissions,
        git_tree=loaded.git_tree,
    )
    return _preparing(selection)._replace(claim=as_claim(found))


def _after_selection(
    seen: Observation, request: Request, selection: SelectStack, selected: StackSelected
) -> ReadyWorkspace[Request] | FailedWorkspace[Request]:
    stack = seen.stack
    organization = selected.organization or selection.identity.organization
    found = replace(selection.identity, organization=organization)
    # Another Stack may have taken the claim during a pass in which this one could not go on.
    conflict = claims.conflict_in_cluster(seen, found)
    conflict = conflict or claims.conflict_in_backend(stack, selection.owner, found, selected)
    if conflict and _needs_ownership(stack, request):
        return _stopped_by(conflict, stack, request, selection.started_at)
    return ReadyWorkspace(
        request=request,
        selection=selection,
        status=unfinished.with_state_read(stack, selected, new_id=request.name_suffix),
        identity=found,
        resource_count=selected.resource_count,
        has_owner=selected.owner is not None,
        conflict=conflict,
    )


def _needs_ownership(stack: Stack, request: WorkspaceRequest) -> bool:
    is_overruled = request.needs.tears_down and stack.annotations.destroy_anyway
    return request.needs.needs_ownership and not is_overruled


def _stopped_by(
    conflict: OwnershipConflict, stack: Stack, request: Request, started_at: float
) -> FailedWorkspace[Request]:
    if request.needs.tears_down:
        failure = refusals.refusal_of_destroy(stack, conflict)
    else:
        failure = refusals.refusal_of_update(stack, conflict)
    return FailedWorkspace(request, failure, started_at, conflict=conflict)


def _preparing(step: Preparation) -> Decision:
    progress = in_progress(f"preparing to {step.request.purpose}, because {step.request.why}")
    return Decision(progress, action=step, pod_need=PodNeed.IN_USE)
