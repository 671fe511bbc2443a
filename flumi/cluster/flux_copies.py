"""Has Flux fetch another revision of a GitRepository, through a copy of that object.

Only Flux knows which files its artifact gets, so flumi does not read that repository itself.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from agent.git.refs import OWN_REFS, is_commit
from controllers.api.stack_preview import STACK_PREVIEWS, StackPreview
from controllers.stack.spec.sources import SourceRef, source_object
from flumi.cluster.objects import StoredSource, StoredStack
from flumi.cluster.watching import POLL_SECONDS
from flumi.errors import FlumiError
from flumi.text import one_line
from kube.client import Client
from kube.conditions import READY
from kube.discovery import find_resource
from kube.errors import Conflict, NotFound, Unavailable
from kube.objects import Json, ObjectKey, Resource, owner_reference


def git_repository_of(stack: StoredStack) -> SourceRef | None:
    source = source_object(stack.spec.origin)
    return source if source and source.kind.kind == "GitRepository" else None


def flux_ref(revision: str) -> Json:
    """Return a GitRepository's spec.ref. Flux has to be told that a name is a tag's."""
    if is_commit(revision):
        return {"commit": revision.lower()}
    if revision.startswith(OWN_REFS):
        return {"name": revision}
    return {"branch": revision}


@asynccontextmanager
async def copy_at(
    client: Client, original: SourceRef, revision: str, preview: StackPreview
) -> AsyncIterator[None]:
    """Create the source that the preview names, wait for its artifact, and delete it afterwards."""
    resource = await find_resource(client, *original.kind)
    spec = (await client.get(resource, original.key))["spec"]
    key = original.key._replace(name=preview.source)
    metadata: Json = key._asdict()
    if key.namespace == preview.key.namespace:  # It then goes even if this command is killed.
        metadata["ownerReferences"] = [
            owner_reference(STACK_PREVIEWS, preview.key.name, preview.uid)
        ]
    spec.pop("suspend", None)
    manifest = {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "metadata": metadata,
        "spec": spec | {"ref": flux_ref(revision)},
    }
    copy = StoredSource(await client.create(resource, manifest))
    try:
        await _wait_for_artifact(client, resource, key)
        yield
    finally:
        with suppress(NotFound, Conflict, Unavailable):
            await client.delete(resource, key, copy.uid)


async def _wait_for_artifact(client: Client, resource: Resource, key: ObjectKey) -> None:
    while True:
        with suppress(Unavailable):
            status = StoredSource(await client.get(resource, key)).status
            if status.artifact:
                return
            for condition in status.conditions or ():
                if (condition.type, condition.status) == (READY, "False"):
                    raise FlumiError(f"Flux cannot fetch it: {one_line(condition.message)}")
        await asyncio.sleep(POLL_SECONDS)
