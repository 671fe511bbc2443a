"""Finds a Program's artifact in the cluster, for the command line."""

import asyncio

from fileserver.programs import PROGRAMS
from flumi.cluster.selection import connected, read
from flumi.errors import FlumiError
from kube import conditions
from kube.objects import Json, ObjectKey

_WAIT_SECONDS = 30
_POLL_SECONDS = 0.2


async def current_artifact(reference: str, kubeconfig: str | None, context: str | None) -> Json:
    """Return the Program's artifact.

    Wait until the latest edit is published, so that an older revision is never deployed.
    """
    async with connected(kubeconfig, context) as client:
        namespace, slash, name = reference.rpartition("/")
        key = ObjectKey(namespace if slash else client.default_namespace, name)
        if not key.is_valid():
            raise FlumiError(f"{reference!r} is not a Program's NAMESPACE/NAME")
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                while (artifact := _published(key, await read(client, PROGRAMS, key))) is None:
                    await asyncio.sleep(_POLL_SECONDS)
        except TimeoutError:
            raise FlumiError(
                f"Program {key} is not published after {_WAIT_SECONDS} s: is the manager running?"
            ) from None
        return artifact


def _published(key: ObjectKey, program: Json) -> Json | None:
    status = program.get("status") or {}
    if status.get("observedGeneration") != program["metadata"]["generation"]:
        return None
    if (stalled := conditions.find(status, conditions.STALLED)).get("status") == "True":
        raise FlumiError(f"Program {key} is stalled: {stalled['message']}")
    return status.get("artifact")
