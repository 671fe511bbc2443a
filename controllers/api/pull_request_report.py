"""All that a pull request's comment says. The manager finds it, and a view writes it."""

from collections.abc import Awaitable, Callable
from enum import StrEnum
from typing import NamedTuple

from controllers.api.plans import Plan, Previewed
from controllers.api.signatures import Signature
from kube.objects import ObjectKey


class Stage(StrEnum):
    """How far one Stack has got with a pull request."""

    ON_REQUEST = "OnRequest"
    """Only a person's request starts a preview."""
    NO_ACCESS = "NoAccess"
    """The Stack's token does not work."""
    SUSPENDED = "Suspended"
    PLANNING = "Planning"
    PLANNED = "Planned"
    PLAN_FAILED = "PlanFailed"

    # These follow a merge. The last three are final, and status.merge.outcome stores them.
    AWAITING_RUN = "AwaitingRun"
    PLAN_WAITS = "PlanWaits"
    RUN_FAILED = "RunFailed"
    DEPLOYED = "Deployed"
    UNCHANGED = "Unchanged"
    REJECTED = "Rejected"

    @property
    def is_final(self) -> bool:
        return self in (Stage.DEPLOYED, Stage.UNCHANGED, Stage.REJECTED)


class StackReport(NamedTuple):
    stack: ObjectKey
    stack_uid: str
    shows_values: bool
    stage: Stage
    preview_uid: str = ""
    run: str = ""
    """The StackRun that has the steps or the failure."""
    plan: Plan | None = None
    previewed: Previewed | None = None
    destructive_steps: int = 0
    reason: str = ""
    """Why it has failed, or what its plan waits for, as one word."""
    message: str = ""
    approvals: tuple[tuple[str, Signature | None], ...] = ()
    """The approved plans that matter here, each with its approver."""
    is_withdrawn: bool = False
    """The plan's early approval has been withdrawn."""


class PullRequestReport(NamedTuple):
    number: int
    commit: str
    """The pull request's newest commit or, after its merge, the commit of that."""
    stacks: tuple[StackReport, ...]
    is_merged: bool = False
    is_closed: bool = False
    """It was closed without a merge."""
    is_from_fork: bool = False


WriteComment = Callable[[PullRequestReport], Awaitable[str]]
