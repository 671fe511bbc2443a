"""The status fields about ownership.

They are identity, conflict, deployedBy, inherited and keepsSourceFolder.
"""

from collections.abc import Iterable
from dataclasses import replace

from controllers.api.stack import Identity, OwnershipConflict, StackStatus


def as_claim(identity: Identity | None) -> Identity | None:
    """Return the identity, unless it was only previewed. Another Stack may then deploy it."""
    return identity if identity and not identity.preview_only else None


def with_inheritance(status: StackStatus) -> StackStatus:
    """Mark a Stack that another operator ran. Its status has a run, but no history or identity."""
    is_known = status.history is not None or status.identity or status.inherited
    if is_known or not (status.last_update or status.current_update):
        return status
    return replace(status, inherited=True)


def with_folder_kept(status: StackStatus, former_owners: Iterable[StackStatus]) -> StackStatus:
    """Before the first update, take on the real folder that the resources were deployed from."""
    if status.keeps_source_folder or status.deployed_by or as_claim(status.identity):
        return status
    is_kept = status.inherited or any(each.keeps_source_folder for each in former_owners)
    return replace(status, keeps_source_folder=True) if is_kept else status


def with_claim(status: StackStatus, identity: Identity) -> StackStatus:
    return replace(status, identity=identity, conflict=None)


def with_previewed(status: StackStatus, identity: Identity) -> StackStatus:
    """Record a Pulumi stack that a run only reads. A claim that the Stack has stays."""
    return replace(status, identity=as_claim(status.identity) or identity)


def with_conflict(status: StackStatus, conflict: OwnershipConflict) -> StackStatus:
    return replace(status, conflict=conflict)


def with_claim_given_up(status: StackStatus, conflict: OwnershipConflict) -> StackStatus:
    return replace(status, identity=None, conflict=conflict)


def with_deployer(status: StackStatus, stack_uid: str) -> StackStatus:
    return replace(status, deployed_by=stack_uid)
