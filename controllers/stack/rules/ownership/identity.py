"""Which Pulumi stack a Stack manages, and whether two identities name the same one."""

from agent.redaction import MASK
from controllers.api.reasons import Reason
from controllers.api.stack import Identity
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.results import Failure, ProjectLoaded


def found_in(
    loaded: ProjectLoaded, request: WorkspaceRequest, volume: str | None, own: Identity | None
) -> Identity:
    """Return the Pulumi stack that the request would use.

    A stack stays in its organization, even if the token's default organization changes.
    """
    name = request.spec.stack
    return Identity(
        project=loaded.project.name,
        runtime=loaded.project.runtime,
        stack=name,
        backend=loaded.backend_url,
        backend_digest=loaded.backend_digest,
        location_digest=loaded.location_digest or None,
        organization=own.organization if own and "/" not in name else None,
        volume=volume,
        preview_only=None if request.needs.claims_stack else True,
    )


def full_name(identity: Identity) -> str:
    if identity.organization and "/" not in identity.stack:
        return f"{identity.organization}/{identity.stack}"
    return identity.stack


def ephemeral_backend(loaded: ProjectLoaded) -> Failure:
    return Failure(
        Reason.EPHEMERAL_BACKEND,
        f"the backend {loaded.backend_url} would keep the state on storage that is deleted with"
        " the pod. Use an object store, or an absolute path on a persistent volume",
    )


def change_from(own: Identity | None, found: Identity) -> Failure | None:
    """Refuse a Pulumi stack that is not the one which the Stack manages."""
    if own is None or is_same(own, found):
        return None
    before = describe(own)
    now = describe(found)
    hint = ", where a variable or a link now leads to other storage" if before == now else ""
    return Failure(
        Reason.IDENTITY_CHANGED,
        f"this Stack manages {before}, but would now run {now}{hint}."
        " Change it back. Or, to leave the old stack as it is, turn destroyOnFinalize off,"
        " delete this Stack and create it again",
    )


def is_same(one: Identity, other: Identity) -> bool:
    is_same_stack = one.project == other.project and names_match(full_name(one), full_name(other))
    return is_same_stack and _is_same_backend(one, other)


def names_match(one: str, other: str) -> bool:
    """Tell whether the names may mean one stack. A name without an organization may be in any."""
    organizations = {name.partition("/")[0] for name in (one, other) if "/" in name}
    return short_name(one) == short_name(other) and len(organizations) <= 1


def short_name(stack_name: str) -> str:
    return stack_name.rpartition("/")[2]


def describe(identity: Identity) -> str:
    backend = identity.backend or "the default backend"
    volume = f" on {identity.volume}" if identity.volume else ""
    return f"stack {full_name(identity)} of project {identity.project} in {backend}{volume}"


def _is_same_backend(one: Identity, other: Identity) -> bool:
    if one.location_digest and other.location_digest:
        return (one.location_digest, one.volume) == (other.location_digest, other.volume)
    # Format version 1 stored no location. If it masked the URL, it stored no volume either.
    volumes = {each.volume for each in (one, other) if each.volume or MASK not in each.backend}
    return one.backend_digest == other.backend_digest and len(volumes) <= 1
