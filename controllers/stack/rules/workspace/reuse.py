"""Whether the pod that a Stack has will do for its next work. A warm pod is only a cache."""

import hashlib

from controllers.api.stack import FAILED, PodUse, StackStatus
from controllers.api.workspace_pods import FETCHES, FINGERPRINT
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.results import Result, ValuesChecked
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod.reuse import Reuse, limits_on_reuse
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.workspace.pod_waits import START_SECONDS
from kube.objects import Json

_DESTROYS_ON_ONE_POD = 3


def has_manifest(pod: Pod, manifest: Json) -> bool:
    return bool(pod.fingerprint == manifest["metadata"]["annotations"][FINGERPRINT])


def must_be_replaced(
    seen: Observation, request: WorkspaceRequest, pod: Pod, manifest: Json
) -> bool:
    """Tell whether the work needs a new pod.

    An edit replaces the pod only if it changes the manifest. Plain configuration is not in there.
    """
    if not has_manifest(pod, manifest):
        return True
    limits = limits_on_reuse(manifest)
    has_other_source = bool(pod.fetches != manifest["metadata"]["annotations"][FETCHES])
    if Reuse.SAME_ARTIFACT in limits and has_other_source and isinstance(request.source, Source):
        return True

    last_use = seen.stack.status.last_pod_use or PodUse()
    was_used = last_use.pod_uid == pod.uid
    follows_run = request.needs.follows_run
    if was_used and follows_run and last_use.name == follows_run:  # The plan was just made here.
        return bool(pod.ending)
    if Reuse.NEVER in limits and pod.address and not seen.stack.deleted_at:
        return not _is_fresh(seen, request, pod)
    if seen.stack.deleted_at and seen.has_warm_pod:
        # The source and the Secrets may be gone, so a destroy is slow to give up its pod.
        return _has_too_many_failed_destroys(seen.stack.status, pod)
    if was_used:
        # A retry gets a fresh pod. While pods are scarce, every run has to queue for one.
        return bool(pod.ending) or last_use.state == FAILED or seen.capacity.runs_are_waiting
    # The pod has not started yet, and the artifact that it would fetch may no longer be served.
    return not pod.address and has_other_source


def may_have_stale_values(
    seen: Observation, request: WorkspaceRequest, pod: Pod, manifest: Json
) -> bool:
    return Reuse.AFTER_CHECK in limits_on_reuse(manifest) and not _is_fresh(seen, request, pod)


def why_stale(stack: Stack, check: Result | None) -> str | None:
    """Return why the pod must be replaced after that check of its values, if it must.

    A deleted Stack keeps its pod unless a value is known to have changed. Secrets are often deleted
    with their Stack, and no new pod could start without them.
    """
    if not isinstance(check, ValuesChecked):
        return None if stack.deleted_at else "its Secrets and ConfigMaps cannot be checked"
    differing = check.changed if stack.deleted_at else check.changed + check.removed
    return f"{differing[0]} has changed" if differing else None


def stamp_for(seen: Observation, request: WorkspaceRequest) -> str:
    """Return the mark of the attempt that a pod is made for.

    The request's name cannot serve, since it is chosen anew in each pass until a step starts.
    """
    last_use = seen.stack.status.last_pod_use
    attempt = repr((request.inputs, seen.stack.generation, last_use and last_use.name))
    return hashlib.sha256(attempt.encode()).hexdigest()[:10]


def _is_fresh(seen: Observation, request: WorkspaceRequest, pod: Pod) -> bool:
    """Tell whether the pod has just been made for this attempt, and so read its values for it."""
    is_recent = seen.now < pod.created_at + START_SECONDS
    return is_recent and pod.stamp == stamp_for(seen, request)


def _has_too_many_failed_destroys(status: StackStatus, pod: Pod) -> bool:
    last = status.last_update
    if last is None or last.pod_uid != pod.uid or not kind_named(last.type).tears_down:
        return False
    return (last.failures or 0) >= _DESTROYS_ON_ONE_POD
