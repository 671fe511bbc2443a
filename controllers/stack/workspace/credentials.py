"""The manager's certificate for calling agents, and its service account."""

import base64
from contextlib import suppress

from kube.certificates import TlsIdentity, self_signed
from kube.client import Client
from kube.errors import Conflict, NotFound
from kube.objects import SECRETS, ObjectKey, Resource

SELF_REVIEWS = Resource("authentication.k8s.io", "v1", "selfsubjectreviews", "SelfSubjectReview")
IDENTITY_SECRET = "flumi-manager-identity"

_FIELDS = ("tls.crt", "tls.key")


async def shared_identity(client: Client, key: ObjectKey) -> TlsIdentity:
    """All replicas share one key, so that a new leader can call the pods of the last one."""
    with suppress(NotFound):
        return await _read(client, key)
    encoded = (base64.b64encode(part).decode() for part in self_signed("flumi-manager"))
    data = dict(zip(_FIELDS, encoded, strict=True))
    with suppress(Conflict):
        await client.create(
            SECRETS, {"metadata": key._asdict(), "type": "kubernetes.io/tls", "data": data}
        )
    return await _read(client, key)


async def _read(client: Client, key: ObjectKey) -> TlsIdentity:
    data = (await client.get(SECRETS, key))["data"]
    return TlsIdentity(*(base64.b64decode(data[field]) for field in _FIELDS))


async def own_account(client: Client) -> ObjectKey | None:
    user: str = (await client.create(SELF_REVIEWS, {}))["status"]["userInfo"]["username"]
    if not user.startswith("system:serviceaccount:"):
        return None
    return ObjectKey(*user.split(":")[2:4])
