"""What the rules decide: the next status, the Events, when to look again, and one action."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from controllers.api.inputs import Inputs
from controllers.api.reasons import Reason
from controllers.api.stack import (
    Identity,
    StackStatus,
)
from controllers.stack.model.actions import Action, KeepWaiting
from controllers.stack.model.events import Notice
from controllers.stack.model.kinds import Ending, RunKind
from controllers.stack.model.observation import Observation
from controllers.stack.model.results import Denied
from controllers.stack.model.source import EmptyProject, NotListed, Source, Unresolved

_DENIED_RECHECK_SECONDS = 30


class Progress(NamedTuple):
    """How the Stack stands. The conditions follow from this."""

    reason: Reason
    message: str


class PodNeed(Enum):
    """What the Stack needs of the limited number of workspace pods."""

    NOT_NEEDED = auto()
    """If the Stack has a pod, `decide` makes it idle or deletes it."""
    UNCHANGED = auto()
    """This decision says nothing about the pod."""
    QUEUED = auto()
    """The Stack waits for its turn to create a pod."""
    QUEUED_LAST = auto()
    """Background work gets a pod only if nothing else is waiting for one."""
    IN_USE = auto()
    """The pod has work, or is about to."""
    IDLE = auto()
    """The pod is kept warm, and gives way if another Stack waits."""
    IDLE_RETAINED = auto()
    """The pod gives way only after all other idle pods."""


class Decision(NamedTuple):
    progress: Progress | None = None
    """With None, the status is not written."""
    status: StackStatus | None = None
    """A rule sets this to change more than the conditions. `decide` returns the whole status."""
    events: tuple[Notice, ...] = ()
    """These are sent only if the status changes."""
    action: Action | KeepWaiting | None = None
    """This starts only after the status has been written."""
    recheck: float | None = None
    """The seconds until the next look, for a change that no watch will report."""
    pod_need: PodNeed = PodNeed.NOT_NEEDED
    claim: Identity | None = None
    """A Pulumi stack that no other Stack may take, although the status does not name it yet."""
    run_seconds: float | None = None
    """How long the run took, if this decision records the end of one."""
    ended: Ending | None = None
    """The attempt whose end this decision records. It gets a StackRun."""

    def rechecking_within(self, seconds: float) -> "Decision":
        return self._replace(
            recheck=seconds if self.recheck is None else min(self.recheck, seconds)
        )


Gate = Callable[[Observation], Decision | None]
"""A check on a run that is due. It returns what to do instead, or None to let the run pass."""


class Goal(NamedTuple):
    """The run that a Stack asks for. It is due unless the last attempt has had these inputs."""

    kind: RunKind
    inputs: Inputs
    source: Source | EmptyProject
    gates: tuple[Gate, ...]
    """The run starts only if it passes all of these, in this order."""
    why_without_source: str = ""


WAIT_FOR_LIST = Decision(recheck=0.2, pod_need=PodNeed.UNCHANGED)
"""An informer is still listing. That says nothing about the Stack, so no status is written."""


def in_progress(message: str) -> Progress:
    return Progress(Reason.STACK_PROCESSING, message)


def wait(
    message: str, recheck: float | None = None, pod_need: PodNeed = PodNeed.NOT_NEEDED
) -> Decision:
    return Decision(in_progress(message), recheck=recheck, pod_need=pod_need)


def stall(reason: Reason, message: str, recheck: float | None = None) -> Decision:
    return Decision(Progress(reason, message), recheck=recheck)


def wait_for_source(source: Unresolved | NotListed) -> Decision:
    if isinstance(source, NotListed):
        return WAIT_FOR_LIST._replace(recheck=source.recheck)
    return Decision(Progress(source.reason, source.message), recheck=source.recheck)


def ask_for(seen: Observation, action: Action, pod_need: PodNeed = PodNeed.UNCHANGED) -> Decision:
    """Ask for an action without writing the status. Stall if RBAC has just denied the action.

    The status stays as it is until the result is known. Otherwise each refusal would change the
    status twice, and each change would cause another try.
    """
    if isinstance(result := seen.result_of(action), Denied):
        message = f"the manager lacks a permission: {result.message}"
        return stall(Reason.PERMISSION_DENIED, message, _DENIED_RECHECK_SECONDS)
    return Decision(action=action, pod_need=pod_need)
