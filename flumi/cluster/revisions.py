"""Tells whether a Stack's last result is for the revision that a caller waits for."""

from contextlib import suppress
from functools import partial

from controllers.stack.spec.sources import PROGRAM_KIND, SourceRef, follows_git_ref, source_object
from fileserver.programs import REQUESTED_AT
from flumi.cluster.objects import StoredSource, StoredStack
from flumi.cluster.outcome import FindLag
from flumi.cluster.progress import Awaited, Lag
from flumi.cluster.requests import new_request
from flumi.errors import FlumiError
from flumi.text import printable
from kube.client import Client
from kube.conditions import READY
from kube.discovery import find_resource
from kube.errors import Forbidden, NotFound, Unavailable
from kube.objects import Json, ObjectKey, Resource

_FLUX_SOURCES = "source.toolkit.fluxcd.io"
_POLLED_KINDS = ("GitRepository", "OCIRepository", "Bucket")

StackAndLag = tuple[StoredStack, FindLag[StoredStack] | None]
"""The arguments for `wait_for_outcome`. There is no lag if the source cannot change."""


async def expect_revision(client: Client, stack: StoredStack, revision: str) -> StackAndLag:
    """Prepare to wait for a whole revision, or for one whose hash starts with that text."""
    if follows_git_ref(stack.spec.origin):
        with suppress(FlumiError):  # The revision arrives without this poll too, only later.
            stack = StoredStack(await _request_poll(client, stack.resource, stack.key))
    return stack, partial(_lag_behind_revision, revision)


async def expect_newest_revision(client: Client, stack: StoredStack) -> StackAndLag:
    """Have the source polled, since a push may be newer than all that the cluster knows."""
    if stack.is_being_deleted:
        return stack, None
    if follows_git_ref(stack.spec.origin):
        return StoredStack(await _request_poll(client, stack.resource, stack.key)), _lag_behind_git
    source = source_object(stack.spec.origin)
    if source is None:
        return stack, None
    resource = await find_resource(client, *source.kind)
    if _is_polled_by_flux(source):
        with suppress(NotFound):
            await _request_poll(client, resource, source.key)
    return stack, partial(_lag_behind_object, client, resource, source)


async def _request_poll(client: Client, resource: Resource, key: ObjectKey) -> Json:
    changes = {"metadata": {"annotations": {REQUESTED_AT: new_request()}}}
    try:
        return await client.merge_patch(resource, key, changes)
    except Forbidden as error:
        raise FlumiError(f"cannot have the source polled, so give --revision: {error}") from None


async def _lag_behind_revision(wanted: str, stack: StoredStack) -> Lag | None:
    for reached in _revisions_reached(stack):
        if reached == wanted or reached.rpartition(":")[2].startswith(wanted):
            return None
    rollback = stack.status.rollback
    if rollback and rollback.instead_of.startswith(wanted):
        raise FlumiError(f"{stack} is rolled back to {rollback.commit}, in place of {wanted}")
    return Lag(Awaited.REVISION, wanted, awaits_source=stack.awaits_poll)


async def _lag_behind_git(stack: StoredStack) -> Lag | None:
    return Lag(Awaited.GIT_POLL, awaits_source=True) if stack.awaits_poll else None


async def _lag_behind_object(
    client: Client, resource: Resource, reference: SourceRef, stack: StoredStack
) -> Lag | None:
    name = f"{reference.kind.kind} {reference.key}"
    try:
        source = StoredSource(await client.get(resource, reference.key))
    except Forbidden as error:
        raise FlumiError(f"cannot read {name}, so give --revision: {error}") from None
    except NotFound:
        return None  # The Stack's own status says so.
    except Unavailable:
        return Lag(Awaited.API_SERVER)

    if _is_polled_by_flux(reference) and _has_yet_to_poll(source, name):
        return Lag(Awaited.FLUX_POLL, name, awaits_source=True)
    observed = source.status.observed_generation
    reports_generations = reference.kind == PROGRAM_KIND or observed is not None
    if reports_generations and observed != source.generation:
        return Lag(Awaited.PUBLICATION, name, awaits_source=True)
    artifact = source.status.artifact
    if artifact and artifact.revision and artifact.revision not in _revisions_reached(stack):
        return Lag(Awaited.REVISION, artifact.revision)
    return None


def _is_polled_by_flux(source: SourceRef) -> bool:
    return source.kind.group == _FLUX_SOURCES and source.kind.kind in _POLLED_KINDS


def _has_yet_to_poll(source: StoredSource, name: str) -> bool:
    """Return whether the poll is still to end. Raise if it fails, as the old artifact stays."""
    if source.is_suspended:
        raise FlumiError(f"{name} is suspended and cannot be polled, so give --revision")
    if source.awaits_poll:
        return True
    ready = source.status.condition(READY)
    if ready and ready.status == "False":
        raise FlumiError(f"the poll of {name} has failed: {printable(ready.message)}")
    return ready is not None and ready.status == "Unknown"


def _revisions_reached(stack: StoredStack) -> list[str]:
    """Return the revisions that the plan that the Stack rests with, or its last attempt, has."""
    plan = stack.plan_or_rejected
    last = stack.status.last_update
    if stack.summary.state.rests_with_plan:
        revisions = [plan.commit] if plan else []
    else:
        revisions = [last.commit, last.seen_commit] if last else []
    return [revision for revision in revisions if revision]
