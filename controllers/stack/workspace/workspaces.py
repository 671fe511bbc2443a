"""Creates and deletes workspace pods through the API server."""

import secrets
import time
from contextlib import suppress
from typing import NamedTuple

from controllers.api.reasons import Reason
from controllers.api.workspace_pods import HOST_NAME_PREFIX, STAMP
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import Answer, Failure, NotAdmittedYet
from controllers.stack.model.stack import Stack
from controllers.stack.workspace.slots import Slots
from kube.client import Client
from kube.errors import Conflict, KubeError, NotFound, NotLeader, Unavailable
from kube.informer import Informer
from kube.objects import PODS, Json

_STAMP_POINTER = f"/metadata/annotations/{STAMP.replace('/', '~1')}"

_REFUSAL_KEPT_SECONDS = 120
# The last two are heard in a new namespace, until Kubernetes' own controllers have set it up.
_PASSING_REFUSALS = (
    "exceeded quota",
    "status unknown for quota",
    'serviceaccount "default" not found',
)


def is_passing_refusal(error: KubeError) -> bool:
    return any(words in str(error) for words in _PASSING_REFUSALS)


class _RefusalTimes(NamedTuple):
    namespace: str
    first: float
    last: float


class Workspaces:
    def __init__(self, client: Client, pods: Informer[Pod], slots: Slots) -> None:
        self._client = client
        self._pods = pods
        self._slots = slots
        self._refusals: dict[str, _RefusalTimes] = {}
        """When each Stack's pod was first and last refused for a passing cause, by its uid."""

    def pod_of(self, stack: Stack) -> Pod | None:
        return self._pods.records.get(stack.pod_key)

    async def refresh_pod_of(self, stack: Stack) -> None:
        await self._pods.refresh(stack.pod_key)

    async def create(self, stack: Stack, manifest: Json) -> Answer | Failure | NotAdmittedYet:
        """Create the Stack's pod, or return why it is refused. Raise if a retry may succeed."""
        if not self._slots.has_turn(stack.key):
            raise Conflict("another Stack has taken the free workspace")
        # A Pulumi lock names its holder by host, so each pod gets a host name of its own.
        spec = manifest["spec"] | {"hostname": HOST_NAME_PREFIX + secrets.token_hex(8)}
        with self._slots.creating(stack.key, stack.pod_key):
            try:
                created = await self._client.create(PODS, manifest | {"spec": spec})
            except Unavailable:
                # The pod may exist all the same. Find out before its slot goes to another Stack.
                await self.refresh_pod_of(stack)
                raise
            except (Conflict, NotLeader):
                raise
            except KubeError as error:
                if "is being terminated" in str(error):
                    return Answer.NAMESPACE_TERMINATING
                if is_passing_refusal(error):
                    return NotAdmittedYet(str(error), self._seconds_refused(stack))
                return Failure(Reason.WORKSPACE_FAILED, f"cannot create the pod: {error}")
            self._pods.observe(Pod.from_object(created))
        self._refusals.pop(stack.uid, None)
        return Answer.DONE

    def are_refused_in(self, namespace: str) -> bool:
        """Tell whether a Stack there is waiting for the namespace to admit its pod."""
        recently = time.monotonic() - _REFUSAL_KEPT_SECONDS
        return any(
            each.namespace == namespace and each.last > recently for each in self._refusals.values()
        )

    def _seconds_refused(self, stack: Stack) -> float:
        """Note a refusal of the Stack's pod, and return how long the refusals have lasted."""
        now = time.monotonic()
        self._refusals = {
            uid: times
            for uid, times in self._refusals.items()
            if now < times.last + _REFUSAL_KEPT_SECONDS
        }
        earlier = self._refusals.get(stack.uid)
        first = earlier.first if earlier else now
        self._refusals[stack.uid] = _RefusalTimes(stack.key.namespace, first=first, last=now)
        return now - first

    async def stamp(self, stack: Stack, stamp: str) -> None:
        """Annotate the Stack's pod, which makes its kubelet write its volumes again at once."""
        change = {"op": "add", "path": _STAMP_POINTER, "value": stamp}
        await self._client.json_patch(PODS, stack.pod_key, [change])

    async def delete(self, pod: Pod) -> None:
        """Start the pod's deletion. A pod that is already gone or replaced is no error."""
        if pod.deleting:
            return
        with self._slots.deleting(pod.stack), suppress(NotFound, Conflict):
            answer = await self._client.delete(PODS, pod.key, pod.uid)
            if "resourceVersion" not in answer["metadata"]:
                return  # Someone else removed the pod while the API server was deleting it.
            going = Pod.from_object(answer)
            if going.deleting and pod.key in self._pods.records:
                self._pods.observe(going)
