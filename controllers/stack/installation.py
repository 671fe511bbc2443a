"""Checks on how flumi is installed: whether its CRD fits and stays, and who the manager is."""

import hashlib
from dataclasses import dataclass

from controllers.api.annotations import SIGNATURE_CHECK
from controllers.api.signatures import POLICY_NAME, SignedRequest
from controllers.api.stack import STACKS
from controllers.api.stack_spec import PolicyPack
from controllers.stack.model.observation import Crd, Installation
from controllers.stack.model.pod import Pod
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.stack import Stack
from controllers.stack.model.workspace_defaults import WorkspaceDefaults
from controllers.stack.rules.deletion.doubts import DISCOVERY_LAG_SECONDS
from controllers.stack.workspace import credentials
from kube.certificates import TlsIdentity
from kube.client import Client
from kube.discovery import describe
from kube.errors import Forbidden, KubeError, NotLeader, Unavailable
from kube.informer import Informer
from kube.objects import Json, ObjectKey, Resource

CRDS = Resource(
    "apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition"
)


@dataclass(frozen=True)
class WorkspaceSettings:
    image: str
    pull_policy: str
    fetch_limits: dict[str, str]
    idle_seconds: float
    limit: int
    preview_limit: int
    home_namespace: str
    named_account: ObjectKey | None
    address_override: str | None
    defaults: WorkspaceDefaults
    policy_packs: tuple[PolicyPack, ...]
    assigned_user_ids: bool
    allows_shared_sources: bool
    watches_configs: bool
    runs_kept: int
    destroy_record_seconds: float
    git_trust: dict[str, str]
    git_role: str
    """The role that lets the manager read the Secrets of private repositories, as KIND/NAME."""

    @property
    def identity_secret(self) -> ObjectKey:
        return ObjectKey(self.home_namespace, credentials.IDENTITY_SECRET)

    def explain_git_role(self, secret: ObjectKey) -> str:
        """Return the message that tells how to let the manager read a repository's Secret."""
        kind, _, role = self.git_role.partition("/")
        account = self.named_account or ObjectKey(self.home_namespace, "flumi")
        return (
            f"the manager may not read the Secret {secret.name}, which it needs to poll the"
            f" repository. To allow that in this namespace, run `kubectl create rolebinding {role}"
            f" --namespace {secret.namespace} --{kind.lower()} {role} --serviceaccount"
            f" {account.namespace}:{account.name}`"
        )


class InstallationChecks:
    def __init__(self, client: Client, settings: WorkspaceSettings, pods: Informer[Pod]) -> None:
        self._client = client
        self._settings = settings
        self._pods = pods
        self._identity: TlsIdentity | None = None
        self._pod_settings: PodSettings | None = None

    def observe(self) -> Installation:
        return Installation(
            pod_settings=self._pod_settings,
            idle_seconds=self._settings.idle_seconds,
            pods_are_listed=self._pods.synced.is_set(),
            pod_list_problem=self._pods.problem,
        )

    async def check(self, stack: Stack) -> None:
        """Check the CRD, and gather the settings that every pod needs.

        Raise UnknownField if the CRD cannot record a run, so that no pod starts in vain.
        """
        newest_fields: Json = {"status": {"history": [], "earlyApprovals": []}}
        await self._client.try_patch(STACKS, stack.key, newest_fields, "status")
        settings = self._settings
        identity = await self.identity()
        accounts = (await credentials.own_account(self._client), settings.named_account)
        self._pod_settings = PodSettings(
            image=settings.image,
            pull_policy=settings.pull_policy,
            fetch_limits=settings.fetch_limits,
            certificate=identity.certificate.decode(),
            identity_secret=settings.identity_secret,
            git_trust=settings.git_trust,
            plan_key=await self.key_for(b"plans"),
            own_accounts=frozenset(filter(None, accounts)),
            defaults=settings.defaults,
            policy_packs=settings.policy_packs,
            assigned_user_ids=settings.assigned_user_ids,
        )

    async def pod_settings_for(self, stack: Stack) -> PodSettings:
        while self._pod_settings is None:
            await self.check(stack)
        return self._pod_settings

    async def checks_names(self, stack: Stack) -> bool:
        """Tell whether the admission policy refuses a false name on this Stack, by trying one."""
        false_name = SignedRequest("check", "somebody else")
        changes = {"metadata": {"annotations": {SIGNATURE_CHECK: false_name.value}}}
        try:
            await self._client.try_patch(STACKS, stack.key, changes)
        except (NotLeader, Unavailable):
            raise
        except KubeError as refusal:
            return f"ValidatingAdmissionPolicy '{POLICY_NAME}'" in str(refusal)
        return False

    def require_new_check(self) -> None:
        self._pod_settings = None

    async def identity(self) -> TlsIdentity:
        """Return the key and certificate with which the manager calls agents."""
        if self._identity is None:
            secret = self._settings.identity_secret
            self._identity = await credentials.shared_identity(self._client, secret)
        return self._identity

    async def key_for(self, purpose: bytes) -> bytes:
        """Return a secret key that all replicas share."""
        identity = await self.identity()
        return hashlib.sha256(purpose + identity.key).digest()

    async def crd_state(self, deleted_at: float, now: float) -> Crd:
        """Find out whether a Stack was deleted because its CRD is being deleted."""
        try:
            crd = await self._client.get(CRDS, ObjectKey("", str(STACKS)))
            is_going = "deletionTimestamp" in crd["metadata"]
        except Forbidden:
            # The manager may not read the CRD, so use the discovery API, which needs no RBAC rule.
            # Discovery stops listing the verb "create" for a CRD that is being deleted.
            if now < deleted_at + DISCOVERY_LAG_SECONDS:
                return Crd.UNKNOWN
            entry = await describe(self._client, STACKS.group, STACKS.version, STACKS.kind)
            is_going = not entry or "create" not in entry["verbs"]
        return Crd.BEING_DELETED if is_going else Crd.STAYING
