"""The manager's certificate for calling agents, and its service account."""

import base64
from contextlib import suppress

from kube.access import own_user_name
from kube.certificates import TlsIdentity, self_signed
from kube.client import Client
from kube.errors import Conflict, NotFound
from kube.objects import SECRETS, ObjectKey

IDENTITY_SECRET = "flumi-manager-identity"

_CERTIFICATE_FIELD = "tls.crt"
_KEY_FIELD = "tls.key"


async def shared_identity(client: Client, key: ObjectKey) -> TlsIdentity:
    """Return the identity in that Secret, and create it if it is missing.

    All replicas share it, so that a new leader can call the pods of the last one.
    """
    with suppress(NotFound):
        return await _read(client, key)
    identity = self_signed("flumi-manager")
    data = {
        _CERTIFICATE_FIELD: base64.b64encode(identity.certificate).decode(),
        _KEY_FIELD: base64.b64encode(identity.key).decode(),
    }
    secret = {"metadata": key._asdict(), "type": "kubernetes.io/tls", "data": data}
    with suppress(Conflict):
        await client.create(SECRETS, secret)
    return await _read(client, key)


async def _read(client: Client, key: ObjectKey) -> TlsIdentity:
    data = (await client.get(SECRETS, key))["data"]
    return TlsIdentity(
        certificate=base64.b64decode(data[_CERTIFICATE_FIELD]),
        key=base64.b64decode(data[_KEY_FIELD]),
    )


async def own_account(client: Client) -> ObjectKey | None:
    """Return the manager's service account, or None if it runs as another kind of user."""
    user = await own_user_name(client)
    if not user.startswith("system:serviceaccount:"):
        return None
    namespace, name = user.split(":")[2:4]
    return ObjectKey(namespace, name)
