"""All that the rules know about one Stack at one moment."""

from collections.abc import Collection, Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from controllers.api.stack import Identity, StackStatus
from controllers.stack.model.actions import Action
from controllers.stack.model.pod import Pod
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.results import Result
from controllers.stack.model.source import Comparison, Resolution
from controllers.stack.model.spec import Config
from controllers.stack.model.stack import Stack
from controllers.stack.model.windows import Freezes
from kube.objects import ObjectKey


class LastAction(NamedTuple):
    """The Stack's latest action. It is forgotten once a decision has been carried out after it."""

    action: Action
    result: Result | None = None
    """This is None while a slow action is under way."""


class Crd(Enum):
    """Whether the Stack CRD is being deleted. It is checked only before a destroy."""

    UNKNOWN = auto()
    STAYING = auto()
    BEING_DELETED = auto()


class Cascade(StrEnum):
    """Whether a deleted Stack was deleted with --cascade=orphan, of which it keeps no trace."""

    UNKNOWN = "Unknown"
    """This manager did not see the deletion, and the Stack has no pod or record that shows it."""
    DELETE = "Delete"
    ORPHAN = "Orphan"


class Configs(NamedTuple):
    """The Secrets and ConfigMaps that --watch-configs follows."""

    versions: Mapping[tuple[str, Config], int] = {}
    """The resourceVersion of each watched object, by its namespace, kind and name."""
    in_every_pod: tuple[Config, ...] = ()
    """The objects that the manager's defaults for workspace pods name."""
    are_listed: bool = True
    list_problem: str = ""


class Installation(NamedTuple):
    """The manager's settings and the state of its informers, which all Stacks share."""

    pod_settings: PodSettings | None
    """This is None until the action CheckInstallation has succeeded."""
    idle_seconds: float
    pods_are_listed: bool = True
    pod_list_problem: str = ""
    configs: Configs = Configs()
    freezes: Freezes = Freezes()


class Capacity(NamedTuple):
    """Where the Stack stands under --max-workspaces."""

    limit: int
    has_turn: bool = True
    """The Stack may create a pod now."""
    is_short: bool = False
    """More Stacks are waiting than can get a pod."""
    unretained_pod_is_idle: bool = False
    """Some idle pod may be deleted before a retained one."""
    runs_are_waiting: bool = False
    """More Stacks are waiting than can get a pod, even without the background work."""


class Neighbours(NamedTuple):
    stacks: Mapping[ObjectKey, Stack]
    """Every Stack, for looking up by key."""
    prerequisite_sources: Mapping[ObjectKey, Resolution]
    """These include the sources of the Stacks whose outputs reach a prerequisite."""
    dependents: Collection[ObjectKey] = ()
    claims: Collection[tuple[ObjectKey, Identity]] = ()
    """Stacks that own, or are about to own, a Pulumi stack of the project that was just loaded."""
    takers: Collection[Stack] = ()
    """Stacks whose take-over-from annotation names this Stack."""
    former_owners: Collection[Stack] = ()
    """Stacks that this Stack's take-over-from annotation names."""
    starting: Collection[ObjectKey] = ()
    """Stacks that have decided to start a run, which their status may not name yet."""
    namesakes: Collection[Stack] = ()
    """If this Stack is deleted, the others that use the same name for their Pulumi stack."""
    projects: Mapping[ObjectKey, str | None] = {}
    """The project of each namesake, if its Program shows that before the project is loaded."""
    dead_lock_holders: Collection[str] = ()
    """The dead holders that former owners, or an earlier Stack of this name, have recorded."""


class Observation(NamedTuple):
    stack: Stack
    source: Resolution
    pod: Pod | None
    dead_pod: Pod | None
    """The pod of the current run, if its node has reported that the agent's container ended."""
    last_action: LastAction | None
    neighbours: Neighbours
    capacity: Capacity
    installation: Installation
    crd: Crd
    now: float
    random: float
    """A random number between 0 and 1, for a new run's name or a retry's jitter."""
    awaits_poll: bool = False
    """The Stack has asked for a poll of git, and `source` is still from an earlier one."""
    has_same_files: Mapping[Comparison, bool] = {}
    """What the polls of the Stack's repository have found. False may also mean a doubt."""
    cascade: Cascade = Cascade.DELETE
    names_are_checked: bool = False
    """An admission policy refuses a false name. This is looked up only for a new request."""

    @property
    def has_warm_pod(self) -> bool:
        """True if the pod of the last attempt is still running."""
        pod = self.pod
        last = self.stack.status.last_pod_use
        if pod is None or last is None:
            return False
        return last.pod_uid == pod.uid and bool(pod.address) and pod.is_in_service

    @property
    def pod_uid(self) -> str | None:
        return self.pod.uid if self.pod else None

    def with_status(self, status: StackStatus) -> "Observation":
        if status is self.stack.status:
            return self
        return self._replace(stack=self.stack.with_status(status))

    def result_of(self, action: Action) -> Result | None:
        """Return the action's result, if it is the last action and has ended."""
        last_action = self.last_action
        return last_action.result if last_action and last_action.action == action else None
