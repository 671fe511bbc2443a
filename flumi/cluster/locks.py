"""Finds the locks that stop a Stack, checks that their holders may be dead, and removes them."""

import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

from controllers.api.annotations import DEAD_LOCK, REQUEST
from controllers.api.locks import Lock
from controllers.api.reasons import Reason
from controllers.api.workspace_pods import HOST_NAME_PREFIX
from flumi.cluster.drift import check_for_drift
from flumi.cluster.objects import StoredStack
from flumi.cluster.pods import get_pod
from flumi.cluster.progress import CheckingForLock, Report
from flumi.cluster.requests import annotate, new_request
from flumi.cluster.selection import list_objects
from flumi.errors import FlumiError
from flumi.text import printable
from kube.client import Client
from kube.errors import Forbidden, NotFound


class HolderIsAlive(FlumiError):
    def __init__(self, sign_of_life: str) -> None:
        super().__init__(f"the holder is alive, so the lock stays: {sign_of_life}")
        self.sign_of_life = sign_of_life


def stops_only_checks(stack: StoredStack) -> bool:
    """True if any lock is in the way of drift checks alone, as the Stack starts no update."""
    last = stack.status.last_update
    drift = stack.status.drift
    if last and last.reason == Reason.UPDATE_CONFLICT:
        return False
    return drift is not None and drift.error is not None


async def locks_in_the_way(client: Client, stack: StoredStack, report: Report) -> Sequence[Lock]:
    """Return the locks that stopped the last attempt or drift check. Raise if none did."""
    if not stops_only_checks(stack):
        return _locks_that_stop_runs(stack)
    if not _locks_that_stop_checks(stack):
        report(CheckingForLock())
        stack = await check_for_drift(client, stack)
    if locks := _locks_that_stop_checks(stack):
        return locks
    raise FlumiError(f"the last drift check of {stack} was not stopped by a lock")


async def require_no_sign_of_life(client: Client, stack: StoredStack, lock: Lock) -> None:
    """Raise HolderIsAlive if this machine, a Stack or a pod that the user may see has the lock."""
    if lock.host == socket.gethostname() and _process_exists(lock.pid):
        raise HolderIsAlive("that process is running on this machine")
    for other in await _visible_stacks(client, stack.key.namespace):
        run = other.status.current_update
        if run and run.lock_holder == lock.holder:
            raise HolderIsAlive(f"it is the current run of {other}")
        if other.status.hold and await _is_workspace_of(client, other, lock.host):
            raise HolderIsAlive(f"`flumi pulumi` is using the workspace of {other}")
    pod_key = stack.key._replace(name=lock.host)
    if pod_key.is_valid():
        with suppress(NotFound, Forbidden):
            pod = await get_pod(client, pod_key)
            if pod.status.phase == "Running":
                raise HolderIsAlive(f"pod {pod_key} is running")


async def remove_with_run(client: Client, stack: StoredStack, dead: Sequence[Lock]) -> StoredStack:
    """Declare the holders dead, and ask for a run, which removes their locks."""
    return await annotate(client, stack, _declaring_dead(dead) | {REQUEST: new_request()})


async def remove_with_drift_check(
    client: Client, stack: StoredStack, dead: Sequence[Lock]
) -> StoredStack:
    """Declare the holders dead, and wait for a drift check, which removes their locks."""
    return await check_for_drift(client, stack, _declaring_dead(dead))


def _declaring_dead(locks: Sequence[Lock]) -> dict[str, str]:
    return {DEAD_LOCK: "; ".join(lock.declaration for lock in locks)}


def _locks_that_stop_checks(stack: StoredStack) -> Sequence[Lock]:
    drift = stack.status.drift
    return drift.locks if drift and drift.locks else ()


def _locks_that_stop_runs(stack: StoredStack) -> Sequence[Lock]:
    last = stack.status.last_update
    if last is None or last.reason != Reason.UPDATE_CONFLICT:
        raise FlumiError(f"the last attempt of {stack} was not stopped by a lock")
    if not last.locks:
        raise FlumiError(
            f"the status of {stack} does not name the lock's holder. If flumi has just been"
            " upgraded, try again after the next attempt, which starts within a minute. Otherwise"
            " this backend names no holder: if you are sure that no update is running, use"
            f" `flumi pulumi {stack.key.name} -- cancel --yes`"
        )
    if any(lock.stack_is_missing for lock in last.locks):
        raise FlumiError(
            "Pulumi cannot unlock a stack that does not exist yet. If the holder is dead, delete"
            f" the lock file by hand: {printable(last.message or '')}"
        )
    return last.locks


async def _is_workspace_of(client: Client, stack: StoredStack, host: str) -> bool:
    """True if the Stack's pod has that host name, which is random and not the pod's name."""
    if not host.startswith(HOST_NAME_PREFIX):
        return False
    try:
        pod = await get_pod(client, stack.pod_key)
    except NotFound:
        return False
    except Forbidden:
        raise FlumiError(
            f"the lock stays: `flumi pulumi` is using the workspace of {stack},"
            " and you may not read its pod to see whether it is the holder"
        ) from None
    return pod.spec.hostname == host


async def _visible_stacks(client: Client, namespace: str) -> list[StoredStack]:
    """List the Stacks of the whole cluster if the user may, or else those of the namespace."""
    for scope in ("", namespace):
        with suppress(Forbidden):
            return await list_objects(client, StoredStack, scope)
    return []


def _process_exists(pid: int) -> bool:
    if sys.platform == "win32":  # There, signal 0 is Ctrl-C, so nothing can be asked in this way.
        return False
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True
