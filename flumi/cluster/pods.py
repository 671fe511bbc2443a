"""The parts of a pod that the client reads."""

from dataclasses import dataclass

from flumi.cluster.decoding import decode
from kube.client import Client
from kube.objects import PODS, Json, ObjectKey
from kube.schema import Value


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredContainer(Value):
    name: str
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    restart_policy: str | None = None
    """An init container that has one is a sidecar."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredContainerState(Value):
    running: Json | None = None
    terminated: Json | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredContainerStatus(Value):
    name: str
    state: StoredContainerState | None = None

    @property
    def has_started(self) -> bool:
        return self.has_ended or (self.state is not None and self.state.running is not None)

    @property
    def has_ended(self) -> bool:
        return self.state is not None and self.state.terminated is not None


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredPodSpec(Value):
    hostname: str | None = None
    init_containers: tuple[StoredContainer, ...] = ()
    containers: tuple[StoredContainer, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredPodStatus(Value):
    phase: str | None = None
    init_container_statuses: tuple[StoredContainerStatus, ...] = ()
    container_statuses: tuple[StoredContainerStatus, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredPod:
    key: ObjectKey
    uid: str
    spec: StoredPodSpec
    status: StoredPodStatus


async def get_pod(client: Client, key: ObjectKey) -> StoredPod:
    pod = await client.get(PODS, key)
    return StoredPod(
        key=key,
        uid=pod["metadata"]["uid"],
        spec=decode(StoredPodSpec, pod["spec"]),
        status=decode(StoredPodStatus, pod.get("status") or {}),
    )
