"""Everything that the rules can ask for. The result of an action is in the next Observation."""

from dataclasses import dataclass, field

from agent.ownership import Owner
from agent.project.omissions import Omission
from controllers.api.stack import Identity, OwnedSecret
from controllers.api.stack_spec import PolicyPack
from controllers.stack.model.events import Notice
from controllers.stack.model.pod import AgentAddress, Pod
from controllers.stack.model.requests import RunRequest, WorkspaceRequest
from controllers.stack.model.results import PathsHashed, RunReport
from controllers.stack.model.stack import Stack
from kube.objects import Json


@dataclass(frozen=True, slots=True)
class AddFinalizer:
    pass


@dataclass(frozen=True, slots=True)
class Release:
    """Delete the Stack's pod, send the Event if there is one, and remove the finalizer."""

    event: Notice | None = None


@dataclass(frozen=True, slots=True)
class CheckInstallation:
    """Check that the CRD can record a run, and load the credentials that every pod needs."""


@dataclass(frozen=True, slots=True)
class RequestPrerequisiteRun:
    """Set the reconciliation-request annotation of a prerequisite."""

    prerequisite: Stack
    request: str


@dataclass(frozen=True, slots=True)
class CreatePod:
    manifest: Json = field(repr=False)


@dataclass(frozen=True, slots=True)
class DeletePod:
    uid: str
    pod: Pod = field(compare=False, repr=False)
    is_replacement: bool = False
    """The pod has proved unfit for this attempt. If RBAC denies its deletion, the attempt fails."""


@dataclass(frozen=True, slots=True)
class ReadPod:
    """Read the pod of that run from the API server into the cache."""

    run_name: str | None


@dataclass(frozen=True, slots=True)
class Connect:
    agent: AgentAddress


@dataclass(frozen=True, slots=True)
class CheckValues:
    """Bring a warm pod's Secrets and ConfigMaps up to date, and ask which have changed."""

    agent: AgentAddress
    request: WorkspaceRequest
    started_at: float


@dataclass(frozen=True, slots=True)
class LoadProject:
    """Fetch the source and read its project file. This does not touch the Pulumi stack."""

    agent: AgentAddress
    request: WorkspaceRequest
    started_at: float
    delay: float = 0


@dataclass(frozen=True, slots=True)
class SelectStack:
    """Install the dependencies, select and configure the Pulumi stack, and ask who owns it."""

    agent: AgentAddress
    request: WorkspaceRequest
    started_at: float
    identity: Identity
    program_is_empty: bool
    create: bool
    owner: Owner
    paths: PathsHashed = field(default=PathsHashed())
    omissions: tuple[Omission, ...] = ()
    git_tree: str = ""


@dataclass(frozen=True, slots=True)
class StartRun:
    agent: AgentAddress
    run_name: str
    request: RunRequest
    dead_lock_holders: str
    owner: Owner
    plan_salt: str = field(default="", repr=False)
    approved_plan: str = ""
    policy_packs: tuple[PolicyPack, ...] = ()
    deployed_commit: str = ""
    secret_places: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class GetRun:
    agent: AgentAddress
    run_name: str


@dataclass(frozen=True, slots=True)
class WaitForRun:
    agent: AgentAddress
    run_name: str


@dataclass(frozen=True, slots=True)
class CancelRun:
    """Interrupt the run, and wait until Pulumi has saved its state."""

    agent: AgentAddress
    run_name: str
    force: bool = False
    """Kill Pulumi at once."""


@dataclass(frozen=True, slots=True)
class WriteOutputs:
    """Write the run's outputs to the named Secret. Delete a former Secret of another name."""

    report: RunReport
    former: OwnedSecret | None
    secret_name: str


@dataclass(frozen=True, slots=True)
class KeepWaiting:
    """Let the slow action that is under way go on. Any other decision cancels it."""


Preparation = CheckValues | LoadProject | SelectStack
SlowAction = Preparation | WaitForRun | CancelRun
"""These run in the background, so that the rules can decide again while they are under way."""
AgentCall = SlowAction | Connect | StartRun | GetRun
Action = (
    AgentCall
    | AddFinalizer
    | Release
    | CheckInstallation
    | RequestPrerequisiteRun
    | CreatePod
    | DeletePod
    | ReadPod
    | WriteOutputs
)
