"""The manager's flags. flumi/cli/manager.py describes each."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flumi.network.addresses import Address
from kube.lease import LeaseTimes

if TYPE_CHECKING:
    from controllers.api.stack_spec import PolicyPack
    from controllers.stack.model.workspace_defaults import WorkspaceDefaults


@dataclass(frozen=True)
class ManagerSettings:
    kubeconfig: str | None
    context: str | None
    namespace: str
    program_fs_addr: Address
    program_fs_adv_addr: str | None
    program_fs_debug_addr: Address | None
    health_probe_bind_address: Address | None
    metrics_bind_address: Address | None
    metrics_secure: bool
    private_artifacts: bool
    publish_external_artifacts: bool
    artifact_cache_bytes: int
    max_concurrent_reconciles: int
    kube_api_timeout: float
    watch_timeout: float
    shutdown_delay: float
    leader_elect: bool
    leader_election_id: str
    leader_election_namespace: str | None
    lease_times: LeaseTimes
    controllers: frozenset[str]
    agent_image: str | None
    agent_image_pull_policy: str
    workspace_idle_timeout: float
    max_workspaces: int
    max_previews: int
    runs_kept: int
    destroy_record_retention: float
    workspace_defaults: "WorkspaceDefaults | None"
    policy_packs: "tuple[PolicyPack, ...] | None"
    assigned_user_ids: bool
    allow_cross_namespace_sources: bool
    watch_configs: bool
    events_addr: str | None
