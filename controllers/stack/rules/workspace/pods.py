"""Gets the Stack a pod of the right manifest, whose agent answers."""

from controllers.api.reasons import Reason
from controllers.api.workspace_pods import STAMP
from controllers.stack.model.actions import Connect, CreatePod, DeletePod
from controllers.stack.model.decision import Decision, PodNeed, Progress, ask_for, in_progress, wait
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import Answer, Denied, Failure, NotAdmittedYet
from controllers.stack.pod.pod_spec import with_annotation
from controllers.stack.rules.workspace import pod_waits, reuse
from controllers.stack.rules.workspace.readiness import (
    FailedWorkspace,
    Request,
    failed_without_step,
)
from kube.objects import Json

_NAMESPACE_TERMINATING = Progress(
    Reason.NAMESPACE_TERMINATING,
    "the namespace is being deleted, so no pod can run in it. To let the deletion finish, destroy"
    " the stack with the Pulumi CLI (status.identity names it) and set destroyOnFinalize to false."
    " Next time, delete Stacks before their namespace",
)


def acquire(
    seen: Observation, request: Request, manifest: Json
) -> Pod | Decision | FailedWorkspace[Request]:
    """Return a pod of that manifest whose agent answers, or the next step towards one."""
    pod = seen.pod
    if pod is None:
        return _create(seen, request, manifest)
    name = f"pod {pod.key.name}"
    if isinstance(refusal := seen.result_of(_replacement_of(pod)), Denied):
        return _fail(seen, request, f"cannot replace {name}: {refusal.message}")
    if pod.deleting or reuse.must_be_replaced(seen, request, pod, manifest):
        return _remove(seen, pod)
    if pod.ending:
        reason = Reason.POD_LOST if pod.was_disrupted else Reason.WORKSPACE_FAILED
        return _fail(seen, request, f"{name} could not start: {pod.ending}", reason)
    if not pod.address:
        return pod_waits.wait_for_start(seen, request, pod)
    if not pod.certificate:
        return _fail(seen, request, f"{name} reported no certificate")
    return _connect(seen, request, pod)


def replace_pod(pod: Pod, why: str) -> Decision:
    progress = in_progress(f"replacing pod {pod.key.name}, because {why}")
    return Decision(progress, action=_replacement_of(pod), pod_need=PodNeed.IN_USE)


def _create(
    seen: Observation, request: Request, manifest: Json
) -> Decision | FailedWorkspace[Request]:
    create = CreatePod(with_annotation(manifest, STAMP, reuse.stamp_for(seen, request)))
    result = seen.result_of(create)
    if result is Answer.NAMESPACE_TERMINATING:
        return Decision(_NAMESPACE_TERMINATING)
    if isinstance(result, NotAdmittedYet):
        return pod_waits.wait_for_admission(result)
    if isinstance(result, Failure):
        return _fail(seen, request, result.message)
    need = PodNeed.QUEUED_LAST if request.needs.is_background else PodNeed.QUEUED
    if not seen.capacity.has_turn:
        message = f"waiting for one of the {seen.capacity.limit} workspaces to be free"
        return wait(message, pod_need=need)
    return Decision(action=create, pod_need=need)


def _remove(seen: Observation, pod: Pod) -> Decision:
    delete = DeletePod(pod.uid, pod)
    if pod.deleting or seen.result_of(delete) is Answer.DONE:
        waiting = wait(f"waiting for the old pod {pod.key.name} to end", pod_need=PodNeed.IN_USE)
        return pod_waits.stall_if_unreachable(seen, pod, waiting)
    return ask_for(seen, delete, PodNeed.IN_USE)


def _connect(
    seen: Observation, request: Request, pod: Pod
) -> Pod | Decision | FailedWorkspace[Request]:
    """Return the pod once its agent has answered. Even a warm pod is asked first."""
    answer = seen.result_of(Connect(pod.agent))
    if answer is Answer.DONE:
        return pod
    if answer is not Answer.NO_REPLY:
        return ask_for(seen, Connect(pod.agent), PodNeed.IN_USE)
    is_old = seen.now >= pod.created_at + pod_waits.START_SECONDS
    if is_old and seen.has_warm_pod and not pod.node_is_silent:
        return replace_pod(pod, "its agent no longer answers")
    return pod_waits.wait_for_start(seen, request, pod)


def _replacement_of(pod: Pod) -> DeletePod:
    return DeletePod(pod.uid, pod, is_replacement=True)


def _fail(
    seen: Observation, request: Request, message: str, reason: Reason = Reason.WORKSPACE_FAILED
) -> FailedWorkspace[Request]:
    return failed_without_step(seen, request, Failure(reason, message))
