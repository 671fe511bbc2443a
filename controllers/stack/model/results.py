"""How an action can end. A fault, such as an unreachable API server, is raised instead."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from agent.ownership import Owner
from agent.project.omissions import Omission
from controllers.api.changes import omitted_from
from controllers.api.locks import Lock
from controllers.api.plans import PolicyViolation, Step
from controllers.api.reasons import Reason
from controllers.api.stack import OwnedSecret, ProjectInfo
from kube.codec import compact_json
from kube.objects import Json

MAX_MESSAGE_LENGTH = 4000
"""How much of a failure's message is stored or logged."""
MAX_STEPS = 50
MAX_STEP_BYTES = 12 * 2**10

_BYTES_AROUND_A_STEP = 60


class Answer(Enum):
    DONE = auto()
    NO_REPLY = auto()
    """The agent did not reply, so it may or may not have acted."""
    NO_SUCH_RUN = auto()
    NAMESPACE_TERMINATING = auto()


@dataclass(frozen=True, slots=True)
class Failure:
    """The attempt has failed. Its reason decides whether and when it is retried."""

    reason: Reason
    message: str
    toolchain: str = ""
    """The toolchain that the pod's image lacks, if that is the cause."""
    locks: tuple[Lock, ...] = ()
    """The locks that were in the way, if that is the cause."""
    config_was_refused: bool = False
    """Pulumi has found that the configuration does not suit the project file."""
    missing_path: str = ""
    """The mounted value that is missing, such as secrets/NAME/KEY, if that is the cause."""


@dataclass(frozen=True, slots=True)
class Denied:
    """The manager lacks an RBAC rule."""

    message: str


@dataclass(frozen=True, slots=True)
class NotAdmittedYet:
    """The API server has refused the pod for a cause that usually passes, such as a full quota."""

    message: str
    seconds: float = 0
    """How long this manager has heard such refusals for the Stack."""


@dataclass(frozen=True, slots=True)
class AgentBusy:
    message: str


@dataclass(frozen=True, slots=True)
class ValuesChecked:
    """How the values that the pod read when it started differ from today's. These are paths."""

    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


class PathsHashed(NamedTuple):
    """The files that spec.paths selects. The digest is empty if they are in doubt."""

    digest: str = ""
    unmatched: tuple[str, ...] = ()
    """The patterns that match no file."""
    own_paths: tuple[str, ...] = ()
    """The files and folders that are selected besides the patterns. With none, it is in doubt."""


@dataclass(frozen=True, slots=True)
class ProjectLoaded:
    project: ProjectInfo
    backend_url: str
    backend_digest: str
    backend_is_transient: bool = False
    program_is_empty: bool = False
    location_digest: str = ""
    state_folder: str = field(default="", repr=False)
    toolchain: str = ""
    lacks_programs: bool = False
    """The pod's image does not have all that the toolchain needs."""
    paths: PathsHashed = field(default=PathsHashed())
    omissions: tuple[Omission, ...] = ()
    git_tree: str = ""
    unmerged: str = ""
    """Why a commit could not be merged into its base."""


@dataclass(frozen=True, slots=True)
class StackSelected:
    resource_count: int | None = None
    """The resources that a destroy would delete. They are counted only if that can matter."""
    owner: Owner | None = None
    """The Stack that last changed the Pulumi stack, if the backend knows of one."""
    organization: str = ""
    pending_operations: tuple[str, ...] = ()
    """The first of the operations that the state lists as unfinished, with the creates first."""
    pending_creates: int = 0


class RunState(Enum):
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    CANCELLED = auto()


class RunDetails(NamedTuple):
    """The steps, the log and the resources of a run that has ended, as far as they fit."""

    steps: tuple[Step, ...] = ()
    counts: Mapping[str, int] = {}
    destructive_steps: int = 0
    log: bytes = b""
    resources: bytes = b""
    resource_count: int = 0
    diff: bytes = b""
    """The steps with their values. Only a StackDiff may get these."""
    violations: tuple[PolicyViolation, ...] = ()
    violation_count: int = 0
    secret_places: tuple[str, ...] | None = None

    def steps_for_status(self) -> tuple[tuple[Step, ...] | None, int | None]:
        """Return the steps that fit into a status, and the number of the others."""
        kept = []
        room = MAX_STEP_BYTES
        for step in self.steps[:MAX_STEPS]:
            room -= (
                len(compact_json([step.op, step.urn, step.properties, step.effects]))
                + _BYTES_AROUND_A_STEP
            )
            if room < 0:
                break
            kept.append(step)
        return tuple(kept) or None, omitted_from(kept, self.counts) or None


@dataclass(frozen=True, slots=True)
class RunReport:
    """What the agent says of a run."""

    name: str
    state: RunState
    lock_holder: str = ""
    failure: Failure | None = None
    was_killed: bool = False
    """The Pulumi process died of a signal, so it may have left its lock."""
    pending_operations: tuple[str, ...] = ()
    changes: dict[str, int] | None = None
    permalink: str | None = None
    project: ProjectInfo | None = None
    status_outputs: Json | None = None
    """The outputs as the status may show them, with secret values masked."""
    json_outputs: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The real outputs as JSON, secret ones included. Only the outputs Secret may get these."""
    plan_id: str = ""
    details: RunDetails = field(default=RunDetails(), repr=False)


@dataclass(frozen=True, slots=True)
class OutputsWritten:
    secret: OwnedSecret | None
    """The outputs Secret that the Stack owns now. After a failure it may be the former one."""
    failure: Failure | None = None


Result = (
    Answer
    | Failure
    | Denied
    | NotAdmittedYet
    | AgentBusy
    | ValuesChecked
    | ProjectLoaded
    | StackSelected
    | RunReport
    | OutputsWritten
)
