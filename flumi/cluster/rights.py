"""Finds out who the user is, and whether the cluster would take a request from that user."""

from controllers.api.stack import STACKS
from kube.access import is_allowed, own_user_name
from kube.client import Client
from kube.errors import Forbidden, KindNotServed, KubeError, Unauthorized, Unavailable
from kube.objects import ObjectKey

_TRIAL_VALUE = "dry-run"
_POLICY_SAYS = "denied request: "


async def user_name(client: Client) -> str:
    """Return the user's name in Kubernetes, or "" if the cluster does not tell it."""
    try:
        return await own_user_name(client)
    except (Forbidden, KindNotServed):
        return ""


async def why_refused(client: Client, stack: ObjectKey, annotation: str | None) -> str | None:
    """Return why the user may not change the Stack, or set that annotation on it.

    Most users may not read admission policies, so only a dry run shows what those would say.
    """
    if not await is_allowed(client, "patch", STACKS, stack):
        return f'you lack the RBAC verb "patch" on Stack {stack}'
    if annotation is None:
        return None
    changes = {"metadata": {"annotations": {annotation: _TRIAL_VALUE}}}
    try:
        await client.try_patch(STACKS, stack, changes)
    except (Unauthorized, Unavailable):
        raise
    except KubeError as refusal:
        return str(refusal).rpartition(_POLICY_SAYS)[2]
    return None
