"""Which locks `flumi unlock` finds, and whom it knows to be alive."""

import asyncio
from types import SimpleNamespace

import pytest

from controllers.api.annotations import DEAD_LOCK
from controllers.api.locks import Lock
from controllers.api.reasons import Reason
from controllers.stack.model.results import RunState
from flumi.cluster.locks import (
    HolderIsAlive,
    locks_in_the_way,
    remove_with_run,
    require_no_sign_of_life,
)
from flumi.cluster.objects import StoredStack
from flumi.errors import FlumiError
from kube.errors import Forbidden, NotFound
from tests.support.observations import (
    NOW,
    after,
    annotated,
    deployed,
    observe,
    selected,
    stack,
    started,
    succeeded,
)
from tests.support.stored import Replay, as_object

HOST = "workspace-0123456789abcdef"
HELD = after(selected(annotated(observe(stack()), hold_id="h", hold_until=NOW + 120)))
IDLE = after(succeeded(observe(stack())))
LOCK = {"user": "ci", "host": "laptop", "pid": 7, "time": "2026-01-02T03:04:05Z"}
OTHER_LOCK_IN_WORDS = "created by someone@elsewhere (pid 8) at 2026-01-01T00:00:00Z"


def locked_out(**last_update):
    status = deployed(
        state="failed",
        reason=Reason.UPDATE_CONFLICT.value,
        message=OTHER_LOCK_IN_WORDS,
        **last_update,
    )
    return StoredStack(as_object(stack(status=status)))


def locks_of(stored):
    return asyncio.run(locks_in_the_way(Replay([]), stored, print))


def test_the_locks_in_the_status_are_declared_dead_whatever_the_message_says():
    stored = locked_out(locks=[LOCK, LOCK | {"pid": 9}])
    client = Replay([stored.manifest])
    asyncio.run(remove_with_run(client, stored, locks_of(stored)))
    assert client.patches[0][DEAD_LOCK] == (
        "laptop (pid 7) at 2026-01-02T03:04:05Z; laptop (pid 9) at 2026-01-02T03:04:05Z"
    )


def test_a_status_without_locks_says_to_wait_or_to_cancel_by_hand():
    with pytest.raises(FlumiError, match=r"after the next attempt.*-- cancel --yes"):
        locks_of(locked_out())


def test_a_lock_on_a_stack_that_does_not_exist_has_to_be_removed_by_hand():
    with pytest.raises(FlumiError, match="delete the lock file by hand"):
        locks_of(locked_out(locks=[LOCK | {"stackIsMissing": True}]))


def test_a_ready_stack_has_the_locks_of_its_failed_drift_check():
    status = deployed() | {"drift": {"error": OTHER_LOCK_IN_WORDS, "locks": [LOCK]}}
    assert locks_of(StoredStack(as_object(stack(status=status)))) == (Lock(**LOCK),)


def sign_for(host, seen, may_read_pods=True):
    """The cluster has only the observed Stack, and its pod has the host name HOST."""
    stored = as_object(seen.stack)

    async def list_all(*_):
        return [stored]

    async def get(_, key):
        if not may_read_pods:
            raise Forbidden("pods are forbidden")
        if key != seen.stack.pod_key:
            raise NotFound("no such pod")
        return {
            "metadata": {"uid": "pod-1"},
            "spec": {"hostname": HOST},
            "status": {"phase": "Running"},
        }

    client = SimpleNamespace(list_all=list_all, get=get)
    lock = Lock(user="user", host=host, pid=7, time="")
    try:
        asyncio.run(require_no_sign_of_life(client, StoredStack(stored), lock))
    except HolderIsAlive as alive:
        return alive.sign_of_life
    return None


def test_a_lock_from_a_pod_that_is_held_for_flumi_pulumi_is_alive():
    sign = sign_for(HOST, HELD)
    assert sign == "`flumi pulumi` is using the workspace of Stack ns/s"


@pytest.mark.parametrize(("host", "seen"), [("workspace-of-an-earlier-pod", HELD), (HOST, IDLE)])
def test_a_lock_from_an_earlier_pod_or_an_idle_one_may_be_dead(host, seen):
    assert sign_for(host, seen) is None


def test_a_held_pod_that_the_user_may_not_read_keeps_only_the_locks_of_workspaces():
    with pytest.raises(FlumiError, match="Stack ns/s, and you may not read its pod"):
        sign_for(HOST, HELD, may_read_pods=False)
    assert sign_for("someones-laptop", HELD, may_read_pods=False) is None


def test_the_lock_of_a_run_in_progress_is_alive():
    running = after(started(observe(stack()), RunState.RUNNING))
    assert sign_for("host", running) == "it is the current run of Stack ns/s"
