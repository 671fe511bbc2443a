"""Tells whether a Stack's last result is for the revision that `flumi wait` waits for."""

from controllers.stack.origin import PROGRAM_KIND, SourceRef, origin_in
from flumi.cluster.outcome import Lag, status_part
from flumi.cluster.state import AWAITING_APPROVAL, state_of
from flumi.errors import FlumiError
from kube.client import Client
from kube.discovery import find_resource
from kube.errors import Forbidden, NotFound, Unavailable
from kube.objects import Json, ObjectKey


def lag_behind_revision(wanted: str) -> Lag:
    """`wanted` is a whole revision, or the start of the hash that ends it."""

    async def lag_of(stack: Json) -> str:
        is_there = any(
            reached == wanted or reached.rpartition(":")[2].startswith(wanted)
            for reached in _revisions_reached(stack)
        )
        return "" if is_there else f"waiting for revision {wanted}"

    return lag_of


async def lag_behind_source(client: Client, stack: Json) -> Lag | None:
    """Return None if the source is not an object in the cluster."""
    source = origin_in(stack["spec"], ObjectKey.of(stack)).place
    if not isinstance(source, SourceRef) or "deletionTimestamp" in stack["metadata"]:
        return None
    resource, name = await find_resource(client, *source.kind), f"{source.kind.kind} {source.key}"

    async def lag_of(stack: Json) -> str:
        try:
            found = await client.get(resource, source.key)
        except Forbidden as error:
            raise FlumiError(f"cannot read {name}, so give --revision: {error}") from None
        except NotFound:
            return ""  # The Stack's own status says so.
        except Unavailable:
            return "waiting for the API server"
        status = found.get("status") or {}
        is_edited = status.get("observedGeneration") != found["metadata"].get("generation")
        if is_edited and (source.kind == PROGRAM_KIND or "observedGeneration" in status):
            return f"waiting for the latest edit of {name} to be published"
        revision = status_part(found, "artifact").get("revision")
        is_there = revision in (None, *_revisions_reached(stack))
        return "" if is_there else f"waiting for revision {revision}"

    return lag_of


def _revisions_reached(stack: Json) -> list[str]:
    if state_of(stack).name == AWAITING_APPROVAL:
        return [status_part(stack, "plan").get("commit", "")]
    last = status_part(stack, "lastUpdate")
    return [last[field] for field in ("lastAttemptedCommit", "seenCommit") if field in last]
