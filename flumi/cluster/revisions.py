"""Tells whether a Stack's last result is for the revision that `flumi wait` waits for."""

from contextlib import suppress

from controllers.api.stack import STACKS
from controllers.stack.model.origin import PROGRAM_KIND, GitRef, SourceRef
from controllers.stack.spec.origin import origin_in
from fileserver.programs import REQUESTED_AT
from flumi.cluster.outcome import Behind, Lag, annotation_of, status_part
from flumi.cluster.requests import new_request
from flumi.errors import FlumiError
from flumi.text import AWAITING_APPROVAL, printable, state_of
from kube import conditions
from kube.client import Client
from kube.discovery import find_resource
from kube.errors import Forbidden, NotFound, Unavailable
from kube.objects import Json, ObjectKey, Resource

_FLUX_SOURCES = "source.toolkit.fluxcd.io"
_POLLED_KINDS = ("GitRepository", "OCIRepository", "Bucket")


def lag_behind_revision(wanted: str) -> Lag:
    """`wanted` is a whole revision, or the start of the hash that ends it."""

    async def lag_of(stack: Json) -> Behind | None:
        is_there = any(
            reached == wanted or reached.rpartition(":")[2].startswith(wanted)
            for reached in _revisions_reached(stack)
        )
        return None if is_there else Behind(f"waiting for revision {wanted}", _awaits_poll(stack))

    return lag_of


async def lag_behind_source(client: Client, stack: Json) -> tuple[Json, Lag | None]:
    """Have the source polled, since a push may be newer than all that the cluster knows.

    Return the Stack as it is then. There is no lag if the source cannot change.
    """
    source = origin_in(stack["spec"], ObjectKey.of(stack)).place
    if "deletionTimestamp" in stack["metadata"]:
        return stack, None
    if isinstance(source, GitRef) and not source.is_pinned:
        return await _request_poll(client, STACKS, ObjectKey.of(stack)), _lag_behind_branch
    if isinstance(source, SourceRef):
        return stack, await _lag_behind_object(client, source)
    return stack, None


async def with_poll_if_allowed(client: Client, stack: Json) -> Json:
    """A named revision arrives without this poll too, only later."""
    source = origin_in(stack["spec"], ObjectKey.of(stack)).place
    if isinstance(source, GitRef) and not source.is_pinned:
        with suppress(FlumiError):
            return await _request_poll(client, STACKS, ObjectKey.of(stack))
    return stack


async def _request_poll(client: Client, resource: Resource, key: ObjectKey) -> Json:
    changes = {"metadata": {"annotations": {REQUESTED_AT: new_request()}}}
    try:
        return await client.merge_patch(resource, key, changes)
    except Forbidden as error:
        raise FlumiError(f"cannot have the source polled, so give --revision: {error}") from None


def _awaits_poll(obj: Json) -> bool:
    """Another user's request may have replaced ours. The poll for that one serves ours too."""
    handled = (obj.get("status") or {}).get("lastHandledReconcileAt")
    return annotation_of(obj, REQUESTED_AT) not in ("", handled)


async def _lag_behind_branch(stack: Json) -> Behind | None:
    polling = Behind("waiting for a poll of the repository", awaits_source=True)
    return polling if _awaits_poll(stack) else None


async def _lag_behind_object(client: Client, source: SourceRef) -> Lag:
    resource, name = await find_resource(client, *source.kind), f"{source.kind.kind} {source.key}"
    is_polled = source.kind.group == _FLUX_SOURCES and source.kind.kind in _POLLED_KINDS
    if is_polled:
        with suppress(NotFound):
            await _request_poll(client, resource, source.key)

    async def lag_of(stack: Json) -> Behind | None:
        try:
            found = await client.get(resource, source.key)
        except Forbidden as error:
            raise FlumiError(f"cannot read {name}, so give --revision: {error}") from None
        except NotFound:
            return None  # The Stack's own status says so.
        except Unavailable:
            return Behind("waiting for the API server")
        if is_polled and _has_yet_to_poll(found, name):
            return Behind(f"waiting for Flux to poll {name}", awaits_source=True)
        status = found.get("status") or {}
        is_edited = status.get("observedGeneration") != found["metadata"].get("generation")
        if is_edited and (source.kind == PROGRAM_KIND or "observedGeneration" in status):
            return Behind(f"waiting for the edit of {name} to be published", awaits_source=True)
        revision = status_part(found, "artifact").get("revision")
        is_there = revision in (None, *_revisions_reached(stack))
        return None if is_there else Behind(f"waiting for revision {revision}")

    return lag_of


def _has_yet_to_poll(source: Json, name: str) -> bool:
    """Flux keeps the old artifact if a poll fails, so raise then."""
    if source.get("spec", {}).get("suspend"):
        raise FlumiError(f"{name} is suspended and cannot be polled, so give --revision")
    ready = conditions.find(source.get("status") or {}, conditions.READY)
    if ready.get("status") == "False" and not _awaits_poll(source):
        raise FlumiError(f"the poll of {name} has failed: {printable(ready.get('message', ''))}")
    return _awaits_poll(source) or ready.get("status") == "Unknown"


def _revisions_reached(stack: Json) -> list[str]:
    if state_of(stack).name == AWAITING_APPROVAL:
        return [status_part(stack, "plan").get("commit", "")]
    last = status_part(stack, "lastUpdate")
    return [last[field] for field in ("lastAttemptedCommit", "seenCommit") if field in last]
