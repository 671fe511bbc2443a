"""The manager's settings for workspace pods."""

from dataclasses import dataclass, field

from controllers.api.stack_spec import PolicyPack
from controllers.api.workspace_pods import short_hash
from controllers.stack.model.workspace_defaults import WorkspaceDefaults
from kube.objects import ObjectKey


@dataclass(frozen=True)
class PodSettings:
    """The manager's own settings, which are the same for every pod."""

    image: str
    pull_policy: str
    fetch_limits: dict[str, str]
    certificate: str
    identity_secret: ObjectKey
    own_accounts: frozenset[ObjectKey]
    defaults: WorkspaceDefaults = field(default_factory=WorkspaceDefaults)
    assigned_user_ids: bool = False
    """The cluster gives each pod its user and group ids, as OpenShift does."""
    policy_packs: tuple[PolicyPack, ...] = ()
    """The packs that every Stack runs."""
    git_trust: dict[str, str] = field(default_factory=dict)
    plan_key: bytes = field(default=b"", repr=False)
    """A secret that all replicas share. The ids of plans are derived from it."""

    @property
    def installation(self) -> str:
        """Each installation of flumi has its own certificate, which all its replicas share."""
        return short_hash(self.certificate.encode())
