"""When a Stack's pod is created, replaced and deleted."""

import hashlib

from controllers.api.reasons import Reason
from controllers.api.stack import FAILED, SUCCEEDED
from controllers.api.workspace_pods import FETCHES, FINGERPRINT, STAMP
from controllers.stack.model.actions import Connect, CreatePod, DeletePod
from controllers.stack.model.decision import Decision, PodNeed, Progress, ask_for, in_progress, wait
from controllers.stack.model.kinds import DRIFT, kind_named
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import (
    Answer,
    Denied,
    Failure,
    NotAdmittedYet,
    Result,
    ValuesChecked,
)
from controllers.stack.model.source import Source
from controllers.stack.pod.pod_spec import with_annotation
from controllers.stack.pod.reuse import Reuse, limits_on_reuse
from controllers.stack.rules.workspace.pod_waits import (
    START_SECONDS,
    fail_start,
    record_early_end,
    stall_if_unreachable,
    wait_for_admission,
    wait_for_start,
)
from kube.objects import Json, epoch_of

_DELETE_RETRY_SECONDS = 30
_DESTROYS_ON_ONE_POD = 3
_NAMESPACE_TERMINATING = Progress(
    Reason.NAMESPACE_TERMINATING,
    "the namespace is being deleted, so no pod can run in it. To let the deletion finish, destroy"
    " the stack with the Pulumi CLI (status.identity names it) and set destroyOnFinalize to false."
    " Next time, delete Stacks before their namespace",
)


def acquire(seen: Observation, request: RunRequest, manifest: Json) -> Pod | Decision:
    """Return a pod of that manifest whose agent answers, or the next step towards one."""
    pod = seen.pod
    if pod is None:
        return _create(seen, request, manifest)
    replacement = DeletePod(pod.uid, pod, is_replacement=True)
    if isinstance(refusal := seen.result_of(replacement), Denied):
        return fail_start(seen, request, f"cannot replace pod {pod.key.name}: {refusal.message}")
    if pod.deleting or _must_be_replaced(seen, request, pod, manifest):
        delete = DeletePod(pod.uid, pod)
        if pod.deleting or seen.result_of(delete) is Answer.DONE:
            message = f"waiting for the old pod {pod.key.name} to end"
            return stall_if_unreachable(seen, pod, wait(message, pod_need=PodNeed.IN_USE))
        return ask_for(seen, delete, PodNeed.IN_USE)
    if pod.ending:
        return record_early_end(seen, request, pod)
    if pod.address:
        if not pod.certificate:
            return fail_start(seen, request, f"pod {pod.key.name} reported no certificate")
        answer = seen.result_of(Connect(pod.agent))
        if answer is Answer.DONE:
            return pod
        if answer is not Answer.NO_REPLY:
            return ask_for(seen, Connect(pod.agent), PodNeed.IN_USE)
        is_old = seen.now >= pod.created_at + START_SECONDS
        if is_old and seen.has_warm_pod and not pod.node_is_silent:
            return replace_pod(pod, "its agent no longer answers")
    return wait_for_start(seen, request, pod)


def may_have_stale_values(seen: Observation, request: RunRequest, pod: Pod, manifest: Json) -> bool:
    return Reuse.AFTER_CHECK in limits_on_reuse(manifest) and not _is_fresh(seen, request, pod)


def replace_if_stale(seen: Observation, pod: Pod, check: Result | None) -> Decision | None:
    """A pod whose values cannot be checked counts as stale.

    A deleted Stack keeps its pod unless a value is known to have changed. Secrets are often deleted
    with their Stack, and no new pod could start without them.
    """
    if isinstance(check, ValuesChecked):
        differing = check.changed + (() if seen.stack.deleted_at else check.removed)
        why = differing and f"{differing[0]} has changed"
    else:
        why = "" if seen.stack.deleted_at else "its Secrets and ConfigMaps cannot be checked"
    return replace_pod(pod, why) if why else None


def replace_pod(pod: Pod, why: str) -> Decision:
    progress = in_progress(f"replacing pod {pod.key.name}, because {why}")
    delete = DeletePod(pod.uid, pod, is_replacement=True)
    return Decision(progress, action=delete, pod_need=PodNeed.IN_USE)


def with_idle_pod(seen: Observation, decision: Decision) -> Decision:
    """Add what happens to the pod of a Stack that does not need it now."""
    pod, policy, last = seen.pod, seen.stack.policy.reclaim, seen.stack.status.last_pod_use
    if pod is None or pod.deleting:
        return decision
    is_retained, capacity = policy == "Retain", seen.capacity
    last_use = epoch_of(last.end_time if last else None)
    idle_since = max(pod.created_at, last_use, seen.stack.deleted_at or 0)
    left = idle_since + seen.installation.idle_seconds - seen.now
    is_done_with = policy == "Delete" and last is not None and last.state == SUCCEEDED
    must_give_way = capacity.is_short and not (is_retained and capacity.unretained_pod_is_idle)
    if is_done_with or must_give_way or (left <= 0 and not is_retained):
        delete = DeletePod(pod.uid, pod)
        # If RBAC denied the last action, wait before deleting the pod. Only the last result is
        # kept, so a denied deletion and another denied action would alternate for ever.
        was_refused = seen.task is not None and isinstance(seen.task.result, Denied)
        if not was_refused and seen.result_of(delete) is None:
            return decision._replace(action=delete)
        return decision._replace(recheck=_sooner(decision.recheck, _DELETE_RETRY_SECONDS))
    if is_retained:
        return decision._replace(pod_need=PodNeed.IDLE_RETAINED)
    return decision._replace(pod_need=PodNeed.IDLE, recheck=_sooner(decision.recheck, left))


def _create(seen: Observation, request: RunRequest, manifest: Json) -> Decision:
    create = CreatePod(with_annotation(manifest, STAMP, _stamp_for(seen, request)))
    result = seen.result_of(create)
    if result is Answer.NAMESPACE_TERMINATING:
        return Decision(_NAMESPACE_TERMINATING)
    if isinstance(result, NotAdmittedYet):
        return wait_for_admission(result)
    if isinstance(result, Failure):
        return fail_start(seen, request, result.message)
    need = PodNeed.QUEUED_LAST if request.kind is DRIFT else PodNeed.QUEUED
    if not seen.capacity.has_turn:
        message = f"waiting for one of the {seen.capacity.limit} workspaces to be free"
        return wait(message, pod_need=need)
    return Decision(action=create, pod_need=need)


def _must_be_replaced(seen: Observation, request: RunRequest, pod: Pod, manifest: Json) -> bool:
    wanted, last = manifest["metadata"]["annotations"], seen.stack.status.last_pod_use
    reuse, has_other_source = limits_on_reuse(manifest), pod.fetches != wanted[FETCHES]
    if pod.fingerprint != wanted[FINGERPRINT]:
        return True
    if Reuse.SAME_ARTIFACT in reuse and has_other_source and isinstance(request.source, Source):
        return True
    if request.plan and last and last.pod_uid == pod.uid and last.name == request.plan.run:
        return bool(pod.ending)  # The plan has just been made here.
    if Reuse.NEVER in reuse and pod.address and not seen.stack.deleted_at:
        return not _is_fresh(seen, request, pod)
    if seen.stack.deleted_at and seen.has_warm_pod and last:
        # The source and the Secrets may be gone, so a destroy is slow to give up its pod.
        tried = seen.stack.status.last_update
        is_worn = tried and tried.pod_uid == pod.uid and kind_named(tried.type).tears_down
        return bool(tried and is_worn and (tried.failures or 0) >= _DESTROYS_ON_ONE_POD)
    if last and pod.uid == last.pod_uid:
        # A retry gets a fresh pod. While pods are scarce, every run has to queue for one.
        return bool(pod.ending) or last.state == FAILED or seen.capacity.runs_are_waiting
    # The pod has not started yet, and the artifact that it would fetch may no longer be served.
    return not pod.address and has_other_source


def _is_fresh(seen: Observation, request: RunRequest, pod: Pod) -> bool:
    """Tell whether the pod has just been made for this attempt, and so read its values for it."""
    is_recent = seen.now < pod.created_at + START_SECONDS
    return is_recent and pod.stamp == _stamp_for(seen, request)


def _stamp_for(seen: Observation, request: RunRequest) -> str:
    """A run's name is chosen anew in each pass until the run starts, so it cannot serve here."""
    last = seen.stack.status.last_pod_use
    attempt = repr((tuple(request.inputs), seen.stack.generation, last and last.name))
    return hashlib.sha256(attempt.encode()).hexdigest()[:10]


def _sooner(recheck: float | None, seconds: float) -> float:
    return seconds if recheck is None else min(recheck, seconds)
