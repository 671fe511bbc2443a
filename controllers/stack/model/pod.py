"""A workspace pod as the manager holds it in memory, and what its status means."""

from dataclasses import dataclass
from typing import NamedTuple

from agent import lock_report
from controllers.api.workspace_pods import (
    BOOTSTRAP,
    FETCHES,
    FINGERPRINT,
    MAIN,
    PREVIEW_NAME,
    PROTECTION,
    STACK_NAME,
    STAMP,
)
from kube.objects import Json, ObjectKey, epoch_of
from kube.schema import Model, optional

_ENDED = ("Failed", "Succeeded")
_LOST_CONTAINER = "ContainerStatusUnknown"
# A kubelet gives these reasons when it evicts a pod, or has no room for a pod that was sent to it.
_DISRUPTIONS = ("Evicted", "NodeShutdown", "OutOfcpu", "OutOfmemory", "OutOfpods", "Preempting")
_JUST_STARTING = ("ContainerCreating", "PodInitializing")
# A last line that ends like this is an ordinary log entry, or bootstrap's certificate.
_ROUTINE_ENDS = ("}", "CERTIFICATE-----")


class AgentAddress(NamedTuple):
    pod_uid: str
    host: str
    certificate: str


@dataclass(frozen=True, slots=True)
class Pod:
    key: ObjectKey
    version: int
    uid: str
    stack: ObjectKey
    created_at: float
    deleting: bool
    fingerprint: str
    """A hash of the pod's spec. A pod with another hash than the Stack needs is replaced."""
    fetches: str
    """A hash of what the init container `fetch` downloads, if the pod has one."""
    stamp: str = ""
    """This names the attempt that the pod was made for, or the last run that checked its values."""
    has_owner: bool = True
    address: str = ""
    """The pod's IP address. It is empty until the agent's container runs."""
    certificate: str = ""
    obstacle: str = ""
    """Why the pod cannot start at the moment."""
    is_scheduled: bool = True
    ending: str = ""
    """How the pod ended, if it has."""
    agent_is_dead: bool = False
    """The node has reported the end of the agent's container, and so of every process in it."""
    lock_holder: str = ""
    """The Pulumi process that died with the container, if there was one."""
    started_at: float = 0
    """When the agent's container started."""
    was_disrupted: bool = False
    """The cluster has ended the pod, as in an eviction, through no fault of the Stack's."""
    node: str = ""
    node_is_silent: bool = False
    """The control plane has marked the pod as not ready, because its node no longer reports."""
    grace_ends_at: float | None = None
    """When a pod that is being deleted should be gone."""
    protection: str = ""
    """The label that tells whether a run is protected from eviction. The pod may lack it."""
    preview: ObjectKey | None = None
    """The StackPreview whose pod this is. It then has no Stack."""

    @classmethod
    def from_object(cls, obj: Json) -> "Pod":
        metadata = obj["metadata"]
        key = ObjectKey.of(obj)
        annotations = metadata.get("annotations") or {}
        status = _PodStatus.model_validate(obj.get("status") or {})
        containers = (*status.init_container_statuses, *status.container_statuses)
        states = {container.name: container.true_state for container in containers}
        main = states.get(MAIN, _State())
        bootstrap = states.get(BOOTSTRAP, _State())
        # A kubelet that has lost track of a container says so at once. It ends the pod's phase only
        # when it knows that none of the pod's containers runs.
        is_lost = main.terminated is not None and main.terminated.reason == _LOST_CONTAINER
        may_run = main.running is not None or (is_lost and status.phase not in _ENDED)
        # The control plane ends the phase too, when the pod's Node is deleted. That proves nothing.
        is_abandoned = is_lost and any(c.reason == "DeletionByPodGC" for c in status.conditions)
        death = None if may_run or is_abandoned else main.terminated
        preview = annotations.get(PREVIEW_NAME) if STACK_NAME not in annotations else None
        holds = {condition.type: condition.status for condition in status.conditions}
        return cls(
            key=key,
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            stack=key._replace(name=annotations.get(STACK_NAME, "")),
            created_at=epoch_of(metadata["creationTimestamp"]),
            deleting="deletionTimestamp" in metadata,
            fingerprint=annotations.get(FINGERPRINT, ""),
            fetches=annotations.get(FETCHES, ""),
            stamp=annotations.get(STAMP, ""),
            has_owner=bool(metadata.get("ownerReferences")),
            address=(status.pod_ip or "") if may_run else "",
            certificate=bootstrap.terminated.message if bootstrap.terminated else "",
            obstacle=_obstacle(status, states),
            is_scheduled=_refusal_to_schedule(status) is None,
            ending=_ending(status, states) if death or status.phase in _ENDED else "",
            agent_is_dead=death is not None,
            lock_holder=lock_report.holder_in(death.message) if death else "",
            started_at=epoch_of((main.running or {}).get("startedAt")),
            was_disrupted=holds.get("DisruptionTarget") == "True" or status.reason in _DISRUPTIONS,
            node=obj.get("spec", {}).get("nodeName", ""),
            node_is_silent=_is_marked_not_ready(status),
            grace_ends_at=epoch_of(metadata.get("deletionTimestamp")) or None,
            protection=(metadata.get("labels") or {}).get(PROTECTION, ""),
            preview=key._replace(name=preview) if preview else None,
        )

    @property
    def holds_slot(self) -> bool:
        """True if the pod counts against --max-workspaces."""
        return self.takes_room and not self.preview

    @property
    def takes_room(self) -> bool:
        """True if the pod counts against a limit on pods.

        An ended pod uses nothing. One without an owner, or on a lost node, might never go.
        """
        # A pod that had not started when its node was lost shows only that it is being evicted.
        is_stranded = self.node_is_silent or (self.was_disrupted and not self.address)
        return self.has_owner and not self.ending and not (self.deleting and is_stranded)

    @property
    def is_in_service(self) -> bool:
        return not (self.deleting or self.ending)

    @property
    def agent(self) -> AgentAddress:
        return AgentAddress(self.uid, self.address, self.certificate)


class _Cause(Model):
    reason: str = ""
    message: str = ""


class _Termination(_Cause):
    exit_code: int = 0


class _State(Model):
    waiting: _Cause | None = None
    running: Json | None = None
    terminated: _Termination | None = None


class _Container(Model):
    name: str
    state: _State = _State.model_construct()
    last_state: _State = _State.model_construct()

    @property
    def true_state(self) -> _State:
        """The state, or the last one if the kubelet has removed the container.

        A kubelet calls such a container waiting, as after an eviction.
        """
        end = self.last_state.terminated
        is_removed = self.state.waiting and end and end.reason == _LOST_CONTAINER
        return self.last_state if is_removed else self.state


class _PodCondition(_Cause):
    type: str = ""
    status: str = ""


class _PodStatus(_Cause):
    phase: str = ""
    pod_ip: str | None = optional("The pod's IP address.", alias="podIP")
    conditions: tuple[_PodCondition, ...] = ()
    init_container_statuses: tuple[_Container, ...] = ()
    container_statuses: tuple[_Container, ...] = ()


def _refusal_to_schedule(status: _PodStatus) -> _PodCondition | None:
    refusals = (c for c in status.conditions if (c.type, c.status) == ("PodScheduled", "False"))
    return next(refusals, None)


def _is_marked_not_ready(status: _PodStatus) -> bool:
    """Tell whether the node controller has set Ready to false. A kubelet would give a reason."""
    holds = {(c.type, c.status, c.reason) for c in status.conditions}
    return {("Ready", "False", ""), ("ContainersReady", "True", "")} <= holds


def _obstacle(status: _PodStatus, states: dict[str, _State]) -> str:
    if refusal := _refusal_to_schedule(status):
        return f"{refusal.reason}: {refusal.message}"
    for name, state in states.items():
        if state.waiting and state.waiting.reason not in ("", *_JUST_STARTING):
            return f"container {name}: {state.waiting.reason}: {state.waiting.message}"
    return ""


def _ending(status: _PodStatus, states: dict[str, _State]) -> str:
    if status.reason:
        return f"{status.reason}: {status.message}"
    for name, state in states.items():
        end = state.terminated
        if end and (end.exit_code or name == MAIN):
            last_line = end.message.strip().rpartition("\n")[2]
            is_routine = last_line.endswith(_ROUTINE_ENDS) or lock_report.holder_in(last_line)
            words = f": {last_line}" if last_line and not is_routine else ""
            return f"container {name} ended with status {end.exit_code} ({end.reason}){words}"
    return "it has ended"
