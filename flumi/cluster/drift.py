"""Has a Stack checked for drift."""

from collections.abc import Mapping

from controllers.api.annotations import DRIFT_REQUEST
from controllers.api.stack import SUCCEEDED
from controllers.api.summary import StackState
from flumi.cluster.objects import StoredStack
from flumi.cluster.outcome import IN_PROGRESS
from flumi.cluster.requests import annotate, new_request
from flumi.cluster.watching import wait_until
from flumi.errors import FlumiError
from flumi.text import one_line
from kube.client import Client

_MAY_BECOME_READY = (StackState.READY, StackState.PENDING, *IN_PROGRESS)
_RESTS_AT_WHAT_IS_DEPLOYED = (StackState.AWAITING_WINDOW, StackState.REJECTED)


async def check_for_drift(
    client: Client, stack: StoredStack, annotations: Mapping[str, str] = {}
) -> StoredStack:
    """Return the Stack once the check has ended, even if it has failed.

    `annotations` are set together with the request, so that the check sees them.
    """
    requested = await request_drift_check(client, stack, annotations)
    return await wait_until(client, requested, _is_checked)


async def request_drift_check(
    client: Client, stack: StoredStack, annotations: Mapping[str, str] = {}
) -> StoredStack:
    require_checkable(stack)
    return await annotate(client, stack, {**annotations, DRIFT_REQUEST: new_request()})


def _is_checked(stack: StoredStack) -> bool:
    """Return whether the newest request has its answer. Raise if it will get none."""
    request = stack.annotations.drift_request
    drift = stack.status.drift
    if request and drift and drift.request == request:
        return True
    require_checkable(stack)
    return False


def require_checkable(stack: StoredStack) -> None:
    if stack.spec.preview:
        raise FlumiError(f"{stack} only previews, so it has deployed nothing that could drift")
    if not (stack.summary.state in _MAY_BECOME_READY or _rests_after_success(stack)):
        why = f"{stack.summary.state}: {one_line(stack.summary.message)}"
        raise FlumiError(f"only a Stack that is ready can be checked, and {stack} is {why}")


def _rests_after_success(stack: StoredStack) -> bool:
    """True if a window or a rejection keeps the Stack at an update that has succeeded."""
    last = stack.status.last_update
    if last is None or last.state != SUCCEEDED or stack.is_being_deleted:
        return False
    return stack.summary.state in _RESTS_AT_WHAT_IS_DEPLOYED
