"""What the client reports while it waits or works. `flumi.views.progress` has the words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from flumi.cluster.objects import ManagedObject, StoredStack


class Awaited(Enum):
    REVISION = auto()
    GIT_POLL = auto()
    FLUX_POLL = auto()
    PUBLICATION = auto()
    API_SERVER = auto()


@dataclass(frozen=True)
class Lag:
    """What a Stack's last result does not cover yet."""

    awaited: Awaited
    name: str = ""
    """The revision that is awaited, or the source that is to be polled or published."""
    awaits_source: bool = False
    """The source is being polled or published, so what the status says of it is outdated."""


@dataclass(frozen=True)
class StatusChanged:
    obj: ManagedObject = field(compare=False)
    message: str


@dataclass(frozen=True)
class Lagging:
    obj: ManagedObject = field(compare=False)
    lag: Lag


@dataclass(frozen=True)
class NotSeenByManager:
    """A long time has passed, and the status is still from before the request."""

    obj: ManagedObject = field(compare=False)


@dataclass(frozen=True)
class WaitingForPod:
    stack: StoredStack


@dataclass(frozen=True)
class PulumiNotStarted:
    stack: StoredStack


@dataclass(frozen=True)
class StackDeleted:
    stack: StoredStack


@dataclass(frozen=True)
class CheckingForLock:
    """The last drift check failed and named no lock, so a new check is looking for one."""


@dataclass(frozen=True)
class InterruptingPulumi:
    """The command in the workspace has been told to stop, which can take a while."""


@dataclass(frozen=True)
class LeftoverDeleted:
    """An object that an earlier end-to-end check left behind has been deleted."""

    obj: ManagedObject


@dataclass(frozen=True)
class DownloadWarning:
    message: str


@dataclass(frozen=True)
class ConnectionLost:
    """A watch has broken off, and is tried again."""

    message: str


ProgressNote = (
    StatusChanged
    | Lagging
    | NotSeenByManager
    | WaitingForPod
    | PulumiNotStarted
    | StackDeleted
    | CheckingForLock
    | InterruptingPulumi
    | LeftoverDeleted
    | DownloadWarning
    | ConnectionLost
)
Report = Callable[[ProgressNote], None]
