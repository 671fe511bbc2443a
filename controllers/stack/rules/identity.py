"""Which Pulumi stack a Stack manages. It may not change, and no two Stacks may share it."""

from collections.abc import Iterable

from controllers.stack.outcomes import Failed
from controllers.stack.record import Stack
from kube.objects import Json, ObjectKey


def claim_in(status: Json) -> Json | None:
    identity: Json | None = status.get("identity")
    return identity if identity and not identity.get("previewOnly") else None


def check_unchanged(found: Json, status: Json) -> None:
    if (claim := claim_in(status)) and not _same(claim, found):
        raise Failed(
            "IdentityChanged",
            f"this Stack manages {_describe(claim)}, but would now run {_describe(found)}."
            " Change it back; or, to leave the old stack as it is, delete this Stack with"
            " destroyOnFinalize off and create it again",
        )


def check_unclaimed(
    key: ObjectKey, found: Json, stacks: Iterable[Stack], unwritten: dict[ObjectKey, Json]
) -> None:
    project = found["project"].encode()
    claims = {s.key: claim_in(s.status()) for s in stacks if project in s.status_json} | unwritten
    for other, claim in claims.items():
        if other != key and claim and _same(claim, found):
            raise Failed(
                "IdentityConflict",
                f"Stack {other} already manages {_describe(found)}, and each would delete the"
                " other's resources. Give this one another stack name; or, if they are in two"
                " organizations, write both as ORG/NAME",
            )


def _same(one: Json, other: Json) -> bool:
    organizations = {_organization(one), _organization(other)} - {None}
    return _place(one) == _place(other) and len(organizations) <= 1


def _place(identity: Json) -> tuple[str | None, ...]:
    name = identity["stack"].rpartition("/")[2]
    return identity.get("backendDigest"), identity.get("volume"), identity["project"], name


def _organization(identity: Json) -> str | None:
    """None where the name leaves it to the backend, which might then choose any."""
    first, slash, _ = identity["stack"].partition("/")
    return str(first) if slash else None


def _describe(identity: Json) -> str:
    backend = identity["backend"] or "the default backend"
    volume = f" on {identity['volume']}" if identity.get("volume") else ""
    return f"stack {identity['stack']} of project {identity['project']} in {backend}{volume}"
