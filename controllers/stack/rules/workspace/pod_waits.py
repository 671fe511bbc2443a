"""How long a Stack waits for the cluster to admit, start or end its pod, and what it reports.

Flux and Argo CD take Stalled as a failure at once. So a Stack that waits for something that usually
comes by itself, such as a new node, is only Reconciling.
"""

from controllers.api.reasons import GIVE_WAYS_BEFORE_STALL, Reason
from controllers.api.workspace_pods import PORT
from controllers.stack.model.actions import DeletePod
from controllers.stack.model.decision import Decision, PodNeed, Progress, stall, wait
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.results import Failure, NotAdmittedYet
from controllers.stack.rules.workspace.readiness import (
    FailedWorkspace,
    Request,
    failed_without_step,
)

START_SECONDS = 600
GIVE_WAY_SECONDS = 15
"""How long a pod that its node cannot start may keep its slot while other Stacks wait."""

_ADMISSION_RETRY_SECONDS = 10
_AGENT_START_SECONDS = 60
_OVERDUE_SECONDS = 60
_HOPELESS_OBSTACLE = ": InvalidImageName:"


def wait_for_admission(refusal: NotAdmittedYet) -> Decision:
    if refusal.seconds < START_SECONDS:
        message = f"waiting until the namespace admits the pod: {refusal.message}"
        return wait(message, _ADMISSION_RETRY_SECONDS)
    message = (
        f"the namespace has not admitted the pod in {START_SECONDS} s: {refusal.message}."
        " The idle pods of other Stacks count against a quota too"
    )
    return stall(Reason.WORKSPACE_FAILED, message, _ADMISSION_RETRY_SECONDS)


def wait_for_start(
    seen: Observation, request: Request, pod: Pod
) -> Decision | FailedWorkspace[Request]:
    name = f"pod {pod.key.name}"
    left = pod.created_at + START_SECONDS - seen.now
    if pod.node_is_silent:
        message = f"{name} is on node {pod.node}, which does not answer"
        return wait(f"{message}. If that lasts, delete the pod", pod_need=PodNeed.IN_USE)
    if left <= 0:
        symptom = "its agent cannot be reached" if pod.address else "it is not running"
        message = f"{name} was not ready in {START_SECONDS} s: {pod.obstacle or symptom}"
        failure = Failure(Reason.WORKSPACE_FAILED, message)
        return failed_without_step(seen, request, failure, cleanup=DeletePod(pod.uid, pod))
    if pod.obstacle:
        return _wait_at_obstacle(seen, request, pod, left)
    if not pod.address:
        return wait(f"starting {name}", left, PodNeed.IN_USE)
    is_late = seen.now >= max(pod.started_at, pod.created_at) + _AGENT_START_SECONDS
    hint = f"; a network policy may be in the way of port {PORT}" if is_late else ""
    return wait(f"connecting to {name}{hint}", 0, PodNeed.IN_USE)


def stall_if_unreachable(seen: Observation, pod: Pod, waiting: Decision) -> Decision:
    """Turn the wait for a deleted pod into a stall, if its node does not confirm that it has ended.

    Only the node can confirm that. Until then, Pulumi may be running.
    """
    if pod.grace_ends_at is None or pod.ending:
        return waiting
    left = pod.grace_ends_at + _OVERDUE_SECONDS - seen.now
    if left > 0 and not pod.node_is_silent:
        return waiting._replace(recheck=min(left, waiting.recheck or left))
    namespace, name = pod.key
    message = (
        f"pod {name} is being deleted, but node {pod.node} does not report that it has ended, so"
        " Pulumi may still run there. Bring the node back. If you are sure that it is off, run"
        f" `kubectl delete pod {name} --namespace {namespace} --force`"
    )
    return waiting._replace(progress=Progress(Reason.POD_UNREACHABLE, message))


def _wait_at_obstacle(
    seen: Observation, request: Request, pod: Pod, left: float
) -> Decision | FailedWorkspace[Request]:
    name = f"pod {pod.key.name}"
    is_stalled = _earlier_pods_failed_to_start(seen, request) or _HOPELESS_OBSTACLE in pod.obstacle
    may_give_way = seen.now >= pod.created_at + GIVE_WAY_SECONDS
    # A pod that waits for a node stays, because the next Stack's pod would have to wait too.
    if may_give_way and seen.capacity.is_short and pod.is_scheduled:
        message = f"{name} gave way to a waiting Stack, because it cannot start: {pod.obstacle}"
        failure = Failure(Reason.WORKSPACE_FAILED if is_stalled else Reason.GAVE_WAY, message)
        return failed_without_step(seen, request, failure, cleanup=DeletePod(pod.uid, pod))
    recheck = min(left, GIVE_WAY_SECONDS)
    if is_stalled:
        progress = Progress(Reason.WORKSPACE_FAILED, f"{name} cannot start: {pod.obstacle}")
        return Decision(progress, recheck=recheck, pod_need=PodNeed.IN_USE)
    return wait(f"{name} cannot start yet: {pod.obstacle}", recheck, PodNeed.IN_USE)


def _earlier_pods_failed_to_start(seen: Observation, request: WorkspaceRequest) -> bool:
    """Tell whether the attempts before this one have used up the time that a pod has to start.

    Without this, a pod that never starts would show as stalled only between two attempts.
    """
    last = seen.stack.status.last_update
    if last is None or request.inputs.difference(last.covered_inputs):
        return False
    if last.reason == Reason.GAVE_WAY:
        return (last.failures or 0) + 1 >= GIVE_WAYS_BEFORE_STALL
    return last.reason == Reason.WORKSPACE_FAILED
