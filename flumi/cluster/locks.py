"""Finds out who holds the lock that stops a Stack, and whether that holder is known to be alive."""

import os
import re
import socket
from contextlib import suppress
from typing import NamedTuple

from controllers.api.annotations import DEAD_LOCK
from controllers.api.reasons import Reason
from controllers.api.stack import STACKS
from controllers.api.workspace_pods import HOST_NAME_PREFIX
from controllers.stack.model.stack import Stack
from flumi.cluster.orders import check_for_drift
from flumi.cluster.outcome import Say, status_part
from flumi.cluster.selection import display_name
from flumi.errors import FlumiError
from flumi.text import printable
from kube.client import Client
from kube.errors import Forbidden, NotFound
from kube.objects import PODS, Json, ObjectKey

_LOCK = re.compile(r"created by (.*?)@([^@\s]+) \(pid (\d{1,9})\) at (\d{4}-[\w:.+-]+)")


class Lock(NamedTuple):
    user: str
    host: str
    pid: str
    time: str

    @property
    def holder(self) -> str:
        return f"{self.host} (pid {self.pid})"


def stops_only_checks(stack: Json) -> bool:
    """A ready Stack starts no update, so only its drift checks meet a lock."""
    is_locked_out = status_part(stack, "lastUpdate").get("reason") == Reason.UPDATE_CONFLICT
    return not is_locked_out and "error" in status_part(stack, "drift")


async def locks_in_the_way(client: Client, stack: Json, say: Say) -> list[Lock]:
    if not stops_only_checks(stack):
        return _locks_that_stop_runs(stack)
    if not _locks_named_in(status_part(stack, "drift")["error"]):
        say("The last drift check has failed. Checking again, to see whether it has left a lock.")
        stack = await check_for_drift(client, stack)
    if not (locks := _locks_named_in(status_part(stack, "drift").get("error", ""))):
        raise FlumiError(f"the last drift check of {display_name(stack)} was not stopped by a lock")
    return locks


def _locks_that_stop_runs(stack: Json) -> list[Lock]:
    last, name = status_part(stack, "lastUpdate"), stack["metadata"]["name"]
    if last.get("reason") != Reason.UPDATE_CONFLICT:
        raise FlumiError(f"the last attempt of {display_name(stack)} was not stopped by a lock")
    if "could not create stack" in last.get("message", ""):
        raise FlumiError(
            "Pulumi cannot unlock a stack that does not exist yet. If the holder is dead, delete"
            f" the lock file by hand: {printable(last['message'])}"
        )
    if not (locks := _locks_named_in(last.get("message", ""))):
        raise FlumiError(
            "this backend does not name the lock's holder. If you are sure that no update is"
            f" running, use `flumi pulumi {name} -- cancel --yes`"
        )
    return locks


def _locks_named_in(message: str) -> list[Lock]:
    return [Lock(*parts) for parts in _LOCK.findall(message)]


async def sign_of_life(client: Client, stack: Json, lock: Lock) -> str | None:
    """Look wherever the user may: on this machine, at the Stacks, and at the namespace's pods."""
    if lock.host == socket.gethostname() and _exists(int(lock.pid)):
        return "that process is running on this machine"
    key = ObjectKey.of(stack)
    for other in await _visible_stacks(client, key.namespace):
        if status_part(other, "currentUpdate").get("lockHolder") == lock.holder:
            return f"it is the current run of {display_name(other)}"
        if status_part(other, "hold") and await _is_workspace_of(client, other, lock.host):
            return f"`flumi pulumi` is using the workspace of {display_name(other)}"
    if (host := key._replace(name=lock.host)).is_valid():
        with suppress(NotFound, Forbidden):
            pod = await client.get(PODS, host)
            if pod.get("status", {}).get("phase") == "Running":
                return f"pod {host} is running"
    return None


def declaring_dead(locks: list[Lock]) -> Json:
    """Return the annotation that lets the next run or check remove those locks."""
    return {DEAD_LOCK: "; ".join(f"{lock.holder} at {lock.time}" for lock in locks)}


async def _is_workspace_of(client: Client, stack: Json, host: str) -> bool:
    """Each workspace pod has a random host name, which differs from the pod's name."""
    if not host.startswith(HOST_NAME_PREFIX):
        return False
    try:
        pod = await client.get(PODS, Stack.from_object(stack).pod_key)
    except NotFound:
        return False
    except Forbidden:
        raise FlumiError(
            f"the lock stays: `flumi pulumi` is using the workspace of {display_name(stack)},"
            " and you may not read its pod to see whether it is the holder"
        ) from None
    return bool(pod["spec"].get("hostname") == host)


async def _visible_stacks(client: Client, namespace: str) -> list[Json]:
    for scope in ("", namespace):
        with suppress(Forbidden):
            return await client.list_all(STACKS, scope)
    return []


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
