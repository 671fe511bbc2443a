"""Which Pulumi stack a Stack manages. That may not change, and no two Stacks may share one."""

from dataclasses import replace

from controllers.api.reasons import Reason
from controllers.api.stack import Identity
from controllers.stack.record import Stack
from controllers.stack.rules.action_results import Failure, ProjectLoaded
from controllers.stack.rules.inputs import RunRequest
from controllers.stack.rules.observation import Observation


def as_claim(identity: Identity | None) -> Identity | None:
    """A preview-only Stack does not own its Pulumi stack, so another Stack may deploy it."""
    return identity if identity and not identity.preview_only else None


def with_inheritance(stack: Stack) -> Stack:
    """Mark a Stack that another operator ran. Its status has a run, but no history or identity."""
    status = stack.status
    is_known = status.history is not None or status.identity or status.inherited
    if is_known or not (status.last_update or status.current_update):
        return stack
    return replace(stack, status=replace(status, inherited=True))


def found_in(loaded: ProjectLoaded, request: RunRequest, volume: str | None) -> Identity:
    return Identity(
        project=loaded.project.name,
        runtime=loaded.project.runtime,
        stack=request.spec.stack,
        backend=loaded.backend_url,
        backend_digest=loaded.backend_digest,
        volume=volume,
        preview_only=None if request.kind.changes_state else True,
    )


def check(seen: Observation, found: Identity) -> Failure | None:
    """Return why the Stack may not run on the Pulumi stack that was found, if it may not."""
    if own := as_claim(seen.stack.status.identity):
        return None if _is_same(own, found) else _changed(own, found)
    if as_claim(found):
        for other, claim in seen.neighbours.claims:
            if other != seen.stack.key and _is_same(claim, found):
                return Failure(
                    Reason.IDENTITY_CONFLICT,
                    f"Stack {other} already manages {_describe(found)}, and each would delete the"
                    " other's resources. Give this Stack another stack name. If the two are in"
                    " different organizations, write both names as ORG/NAME",
                )
    return None


def ephemeral_backend(loaded: ProjectLoaded) -> Failure:
    return Failure(
        Reason.EPHEMERAL_BACKEND,
        f"the backend {loaded.backend_url} would keep the state on storage that is deleted with"
        " the pod. Use an object store, or an absolute path on a persistent volume",
    )


def _changed(own: Identity, found: Identity) -> Failure:
    return Failure(
        Reason.IDENTITY_CHANGED,
        f"this Stack manages {_describe(own)}, but would now run {_describe(found)}."
        " Change it back. Or, to leave the old stack as it is, turn destroyOnFinalize off,"
        " delete this Stack and create it again",
    )


def _is_same(one: Identity, other: Identity) -> bool:
    organizations = {_organization(one), _organization(other)} - {None}
    return _place(one) == _place(other) and len(organizations) <= 1


def _place(identity: Identity) -> tuple[str | None, ...]:
    name = identity.stack.rpartition("/")[2]
    return identity.backend_digest, identity.volume, identity.project, name


def _organization(identity: Identity) -> str | None:
    """Return None if the name has no organization. The backend may then choose any."""
    first, slash, _ = identity.stack.partition("/")
    return first if slash else None


def _describe(identity: Identity) -> str:
    backend = identity.backend or "the default backend"
    volume = f" on {identity.volume}" if identity.volume else ""
    return f"stack {identity.stack} of project {identity.project} in {backend}{volume}"
