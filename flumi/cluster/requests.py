"""Asks the manager to reconcile, suspend or resume an object."""

from collections.abc import Mapping
from datetime import UTC, datetime

from controllers.api.annotations import REFRESH_REQUEST
from flumi.cluster.objects import ManagedObject, StoredStack
from flumi.cluster.selection import Managed
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import UnknownField


async def request_reconciliation(client: Client, obj: Managed, *, refresh: bool = False) -> Managed:
    """Ask for a run. With `refresh`, a Stack's run first reads the real resources."""
    require_not_suspended(obj)
    request = new_request()
    annotations = {obj.request_annotation: request}
    if refresh:
        annotations[REFRESH_REQUEST] = request
    return await annotate(client, obj, annotations)


def require_not_suspended(obj: ManagedObject) -> None:
    if obj.is_suspended:
        raise FlumiError(f"{obj} is suspended: use flumi resume")


async def set_suspended(client: Client, stack: StoredStack, suspended: bool) -> StoredStack:
    # Resuming removes the field instead of setting it to false, so that the object matches its
    # manifest again.
    changes = {"spec": {"suspend": True if suspended else None}}
    try:
        return StoredStack(await client.merge_patch(stack.resource, stack.key, changes))
    except UnknownField as error:
        raise FlumiError(
            f"the installed Stack CRD is not flumi's ({error}): install flumi's CRD"
        ) from None


async def annotate(client: Client, obj: Managed, annotations: Mapping[str, str | None]) -> Managed:
    """Set the annotations, or remove those with None, and return the object as it is afterwards."""
    changes = {"metadata": {"annotations": dict(annotations)}}
    return obj.updated(await client.merge_patch(obj.resource, obj.key, changes))


def new_request() -> str:
    """Return a value for a request's annotation that no earlier request had."""
    return datetime.now(UTC).isoformat()
