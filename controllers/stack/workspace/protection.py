"""Asks drains and autoscalers to wait while a pod runs an update, a destroy or `flumi pulumi`.

This works beside the Stack's own passes, so a run never waits for it or fails because of it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from controllers.api.workspace_pods import LABELS, PROTECTION
from controllers.stack.model.pod import Pod
from controllers.stack.model.stack import Stack
from controllers.stack.pod.protection_marks import UNPROTECTED, as_patch
from controllers.stack.rules.kinds import kind_named
from kube.client import Client
from kube.errors import Conflict, KubeError, NotFound, NotLeader, Unavailable
from kube.objects import PODS, Json, ObjectKey, Resource, owner_reference
from kube.store import Store
from kube.workqueue import WorkQueue

log = structlog.get_logger()

BUDGETS = Resource("policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget")

_WORKERS = 4


class RunProtector:
    def __init__(self, client: Client, stacks: Store[Stack], pods: Store[Pod]) -> None:
        self._client = client
        self._stacks = stacks
        self._pods = pods
        self._queue = WorkQueue("run-protector", self._reconcile)

    async def run(self) -> None:
        await self._queue.run(_WORKERS)

    def note_stack(self, _: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        for stack in filter(None, (old, new)):
            if stack.status.current_update or stack.status.hold:
                self._queue.add(stack.pod_key)

    def note_pod(self, key: ObjectKey, _: Pod | None, new: Pod | None) -> None:
        if new:
            self._queue.add(key)

    async def _reconcile(self, key: ObjectKey) -> None:
        """Protect the pod if its Stack may be changing the state there, and else release it."""
        pod = self._pods.records.get(key)
        if pod is None or not pod.protection or pod.deleting:
            return
        stack = self._stacks.records.get(pod.stack)
        wanted = pod.uid if stack and _may_change_state(stack, pod) else UNPROTECTED
        if wanted == pod.protection:
            return
        # In this order, a pod with the label always has its budget. A budget that a crash leaves
        # behind selects no pod, and is deleted with the pod.
        if wanted != UNPROTECTED:
            await self._create_budget(pod)
        await self._mark(pod, wanted)
        if wanted == UNPROTECTED:
            await self._delete_budget(pod)

    async def _mark(self, pod: Pod, protection: str) -> None:
        changes = {"metadata": {"uid": pod.uid, **as_patch(protection)}}
        with _refusal_logged(pod, "cannot mark whether the pod may be evicted"):
            marked = await self._client.merge_patch(PODS, pod.key, changes)
            if pod.key in self._pods.records:
                self._pods.observe(Pod.from_object(marked))

    async def _create_budget(self, pod: Pod) -> None:
        with _refusal_logged(pod, "cannot create the budget that protects the run from drains"):
            await self._client.create(BUDGETS, _budget_for(pod))

    async def _delete_budget(self, pod: Pod) -> None:
        with _refusal_logged(pod, "cannot delete the budget of a run that has ended"):
            await self._client.delete(BUDGETS, ObjectKey.of(_budget_for(pod)), None)


@contextmanager
def _refusal_logged(pod: Pod, message: str) -> Iterator[None]:
    """Log a refusal, and let an outage through so that it is retried.

    RBAC or an admission policy would only refuse again.
    """
    try:
        yield
    except (NotFound, Conflict):
        pass
    except (Unavailable, NotLeader):
        raise
    except KubeError as error:
        log.warning(message, object=str(pod.stack), error=str(error))


def _may_change_state(stack: Stack, pod: Pod) -> bool:
    run = stack.status.current_update
    hold = stack.status.hold
    if run:
        return run.pod_uid == pod.uid and kind_named(run.type).changes_state
    return hold is not None and hold.pod_uid == pod.uid


def _budget_for(pod: Pod) -> Json:
    return {
        "apiVersion": BUDGETS.api_version,
        "kind": BUDGETS.kind,
        "metadata": {
            "namespace": pod.key.namespace,
            # A Stack's pods all have one name, and the budget of the last one may not be gone yet.
            "name": f"{pod.key.name}-{pod.uid[:8]}",
            "labels": LABELS,
            "ownerReferences": [owner_reference(PODS, pod.key.name, pod.uid)],
        },
        "spec": {
            "minAvailable": 1,
            "unhealthyPodEvictionPolicy": "AlwaysAllow",
            "selector": {"matchLabels": {PROTECTION: pod.uid}},
        },
    }
