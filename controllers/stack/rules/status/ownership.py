"""The status fields about ownership.

They are identity, conflict, deployedBy, inherited and keepsSourceFolder.
"""

from dataclasses import replace

from controllers.api.stack import Identity, OwnershipConflict, StackStatus


def as_claim(identity: Identity | None) -> Identity | None:
    """Return the identity, unless it was only previewed. Another Stack may then deploy it."""
    return identity if identity and not identity.preview_only else None


def with_inheritance(status: StackStatus) -> StackStatus:
    """Mark a Stack that another operator ran. Its status has a run, but no history or identity."""
    is_known = status.history is not None or status.identity
    is_inherited = status.inherited or (
        not is_known and (status.last_update or status.current_update)
    )
    # Once flumi has deployed the project, its state has the folder that flumi has used.
    if not is_inherited or status.keeps_source_folder or as_claim(status.identity):
        return status
    return replace(status, inherited=True, keeps_source_folder=True)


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
