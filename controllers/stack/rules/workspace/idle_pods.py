"""What happens to the pod of a Stack that does not need it now."""

from controllers.api.stack import SUCCEEDED, PodUse
from controllers.stack.model.actions import DeletePod
from controllers.stack.model.decision import Decision, PodNeed
from controllers.stack.model.observation import Observation
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import Denied
from kube.objects import epoch_of

_DELETE_RETRY_SECONDS = 30


def with_idle_pod(seen: Observation, decision: Decision) -> Decision:
    """Add to the decision that the pod is deleted, or for how long it stays."""
    pod = seen.pod
    if pod is None or pod.deleting:
        return decision
    policy = seen.stack.spec.reclaim_policy
    is_retained = policy == "Retain"
    last_use = seen.stack.status.last_pod_use or PodUse()
    idle_since = max(pod.created_at, epoch_of(last_use.end_time), seen.stack.deleted_at or 0)
    left = idle_since + seen.installation.idle_seconds - seen.now

    is_done_with = policy == "Delete" and last_use.state == SUCCEEDED
    another_goes_first = is_retained and seen.capacity.unretained_pod_is_idle
    must_give_way = seen.capacity.is_short and not another_goes_first
    if is_done_with or must_give_way or (left <= 0 and not is_retained):
        return _with_deletion(seen, decision, pod)
    if is_retained:
        return decision._replace(pod_need=PodNeed.IDLE_RETAINED)
    return decision._replace(pod_need=PodNeed.IDLE).rechecking_within(left)


def _with_deletion(seen: Observation, decision: Decision, pod: Pod) -> Decision:
    delete = DeletePod(pod.uid, pod)
    # If RBAC denied the last action, wait before deleting the pod. Only the last result is kept,
    # so a denied deletion and another denied action would alternate for ever.
    was_refused = seen.last_action is not None and isinstance(seen.last_action.result, Denied)
    if was_refused or seen.result_of(delete) is not None:
        return decision.rechecking_within(_DELETE_RETRY_SECONDS)
    return decision._replace(action=delete)
