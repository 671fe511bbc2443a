"""What a workspace pod's status means."""

from dataclasses import dataclass

from agent import lock_report
from controllers.stack.workspace.pod_spec import BOOTSTRAP, FETCHES, FINGERPRINT, MAIN, STACK_NAME
from kube import conditions
from kube.objects import Json, ObjectKey, epoch_of

_JUST_STARTING = ("ContainerCreating", "PodInitializing")
_ROUTINE_ENDS = ("}", "CERTIFICATE-----")  # Of a log entry, and of bootstrap's report.


@dataclass(frozen=True, slots=True)
class Pod:
    key: ObjectKey
    version: int
    uid: str
    stack: ObjectKey
    created_at: float
    deleting: bool
    fingerprint: str
    fetches: str
    address: str
    """Empty until the agent's container runs."""
    certificate: str
    obstacle: str
    """Why it cannot start for now."""
    ending: str
    """How it ended, if it has."""
    agent_is_dead: bool
    """The node has reported the end of the container, and so of every process in it."""
    lock_holder: str
    """The Pulumi that died with it, if any."""

    @classmethod
    def from_object(cls, obj: Json) -> "Pod":
        metadata, status, key = obj["metadata"], obj.get("status") or {}, ObjectKey.of(obj)
        annotations = metadata.get("annotations") or {}
        containers = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
        states = {container["name"]: container.get("state", {}) for container in containers}
        main = states.get(MAIN, {})
        death = main.get("terminated")
        return cls(
            key=key,
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            stack=key._replace(name=annotations.get(STACK_NAME, "")),
            created_at=epoch_of(metadata["creationTimestamp"]),
            deleting="deletionTimestamp" in metadata,
            fingerprint=annotations.get(FINGERPRINT, ""),
            fetches=annotations.get(FETCHES, ""),
            address=status.get("podIP", "") if "running" in main else "",
            certificate=states.get(BOOTSTRAP, {}).get("terminated", {}).get("message", ""),
            obstacle=_obstacle(status, states),
            ending=_ending(status, states),
            agent_is_dead=bool(death) and death.get("reason") != "ContainerStatusUnknown",
            lock_holder=lock_report.holder_in((death or {}).get("message", "")),
        )


def _obstacle(status: Json, states: dict[str, Json]) -> str:
    if (scheduled := conditions.find(status, "PodScheduled")).get("status") == "False":
        return f"{scheduled.get('reason')}: {scheduled.get('message')}"
    for name, state in states.items():
        waiting = state.get("waiting", {})
        if waiting.get("reason") not in (None, *_JUST_STARTING):
            return f"container {name}: {waiting['reason']}: {waiting.get('message', '')}"
    return ""


def _ending(status: Json, states: dict[str, Json]) -> str:
    if status.get("phase") not in ("Failed", "Succeeded") and "terminated" not in states.get(
        MAIN, ()
    ):
        return ""
    if status.get("reason"):
        return f"{status['reason']}: {status.get('message', '')}"
    for name, state in states.items():
        end = state.get("terminated")
        if end and (end["exitCode"] or name == MAIN):
            last_line = end.get("message", "").strip().rpartition("\n")[2]
            is_routine = last_line.endswith(_ROUTINE_ENDS) or lock_report.holder_in(last_line)
            words = f": {last_line}" if last_line and not is_routine else ""
            return (
                f"container {name} ended with status {end['exitCode']} ({end.get('reason')}){words}"
            )
    return "it has ended"
