"""What a kind of run is, and how a run ends. The kinds themselves are in `rules/kinds.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from controllers.api.plans import Previewed
from controllers.api.reasons import Reason
from controllers.api.stack import FAILED, STOPPED, SUCCEEDED, CurrentUpdate, StackStatus
from controllers.stack.model.events import Notice
from controllers.stack.model.results import Failure, RunReport
from controllers.stack.model.stack import Stack
from kube.objects import timestamp

_REASONS_OF_A_LOST_RUN = (Reason.POD_LOST, Reason.CANCELLED)


class Ending(NamedTuple):
    """How an attempt has ended. Without a report, Pulumi did not start or was lost."""

    kind: "RunKind"
    attempt: CurrentUpdate
    failure: Failure | None
    report: RunReport | None
    now: float
    random: float
    """A number between 0 and 1, for the jitter of a retry."""
    previewed: Previewed | None = None
    """This is set if the attempt was a StackPreview's, and not the Stack's own."""

    @property
    def time(self) -> str:
        return timestamp(self.now)

    @property
    def failure_of_run(self) -> Failure | None:
        """The failure, unless only the outputs Secret could not be written after the run."""
        is_later = self.failure and self.failure.reason is Reason.OUTPUTS_NOT_WRITTEN
        return None if is_later else self.failure

    @property
    def report_of_success(self) -> RunReport | None:
        return None if self.failure_of_run else self.report

    @property
    def state(self) -> str:
        if self.failure_of_run is None:
            return SUCCEEDED
        return STOPPED if self.failure_of_run.reason is Reason.OUTSIDE_PLAN else FAILED

    @property
    def may_have_changed_state(self) -> bool:
        """True if the run has changed the state, or was lost before it could say."""
        report = self.report
        if not self.kind.changes_state:
            return False
        if report is None:
            return bool(self.failure and self.failure.reason in _REASONS_OF_A_LOST_RUN)
        return bool(report.details.counts or report.was_killed or report.pending_operations)


class Recorded(NamedTuple):
    """A new status, and the Events that tell of the change."""

    status: StackStatus
    events: tuple[Notice, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class RunKind:
    """All that differs between kinds of run. A rule reads these fields, and never the name."""

    name: str
    """The value of `type` in the status."""
    operation: str
    """The agent's name for the run."""
    noun: str
    past_tense: str
    record_end: Callable[[Stack, Ending], Recorded]
    """This returns the status that records how an attempt of this kind has ended."""
    needs_program: bool = False
    """The run always runs the user's program. Other kinds do so only with runProgram."""
    changes_state: bool = False
    """The run makes the Stack the owner of its Pulumi stack, and spec.approval applies to it."""
    deploys: bool = False
    """The run creates resources. It meets any prerequisite, and writes the outputs Secret."""
    tears_down: bool = False
    """The run removes every resource, or plans to. It takes no targets, and creates no stack."""
    is_background: bool = False
    """The Stack stays ready meanwhile. The run starts without Events, and yields to other work."""
    plan_of: "RunKind | None" = None
    """The kind of run that this one is the plan of."""
    reason_while_retrying: Reason = Reason.RETRYING_AFTER_FAILURE

    @property
    def planned_or_self(self) -> "RunKind":
        """The kind whose checks apply, since a plan has to pass those of the planned run."""
        return self.plan_of or self

    @property
    def takes_lock(self) -> bool:
        """True for all but a plain preview. Pulumi locks even to preview a refresh or a destroy."""
        return self.operation != "preview"
