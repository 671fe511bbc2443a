"""Keeps a Stack at what is deployed although a run is due: after a rejection, or for a window.

Either way the run has been planned, so a person can read what is held back.
"""

from collections.abc import Sequence
from typing import NamedTuple

from controllers.api.changes import summary_of
from controllers.api.inputs import Inputs
from controllers.api.plans import Plan, Rejection
from controllers.api.reasons import Reason
from controllers.api.stack import ClosedWindow
from controllers.stack.model.decision import Progress
from controllers.stack.model.kinds import RunKind
from controllers.stack.model.observation import Observation
from controllers.stack.model.windows import Window
from controllers.stack.rules import windows
from controllers.stack.rules.last_attempt import progress_after_success
from controllers.stack.rules.schedule import RESYNC_IS_DUE
from controllers.stack.rules.status import plan as plan_status
from controllers.stack.rules.status import rejection


class Deferral(NamedTuple):
    progress: Progress
    until: float | None = None
    """When to look again. A rejection ends only with new inputs."""


def deferral_of(seen: Observation, kind: RunKind, inputs: Inputs, why: str) -> Deferral | None:
    """Return why the run that is due has to stay back. Return None if it has a step to take."""
    stack = seen.stack
    if rejected := rejection.rejection_of(stack.status, kind, inputs):
        return Deferral(Progress(Reason.REJECTED, _after_rejection(seen, rejected, kind)))
    closed = windows.in_the_way(seen, kind)
    if not closed:
        return None
    until = windows.next_look(seen)
    last = stack.status.last_update
    plan = plan_status.plan_for_run(stack.status, kind, inputs)
    if plan is None:  # A resync brings no change, so the Stack stays ready.
        is_resync = why == RESYNC_IS_DUE
        return Deferral(progress_after_success(seen, last), until) if last and is_resync else None
    is_overridden = stack.annotations.overrides_windows_for(plan.id)
    if is_overridden or plan_status.is_awaiting_approval(stack, plan):
        return None
    message = _during(closed, windows.closed_window(seen), plan, kind)
    return Deferral(Progress(Reason.AWAITING_WINDOW, message), until)


def _after_rejection(seen: Observation, rejected: Rejection, kind: RunKind) -> str:
    namespace, name = seen.stack.key
    if kind.tears_down:
        then = "Nothing is destroyed. Turn destroyOnFinalize off to let the Stack go"
    else:
        then = "The Stack rests at what is deployed until its inputs change"
    again = f"`flumi reconcile {name} -n {namespace}` makes a new plan"
    return f"{rejection.in_words(rejected.plan.id, rejected.rejected_by)}. {then}. {again}"


def _during(closed: Sequence[Window], shown: ClosedWindow, plan: Plan, kind: RunKind) -> str:
    first = closed[0]
    if first.allows:
        cause = f"it may start only during {shown.name}"
    elif first.reason:
        cause = f"{shown.name} denies it ({first.reason})"
    else:
        cause = f"{shown.name} denies it"
    opening = f"The next opening is at {shown.next_opening}"
    if shown.next_opening is None:
        opening = "No opening is in sight"
    what = "the destroy" if kind.tears_down else "the update"
    return f"{what} waits, because {cause}. {opening}. Plan {plan.id}: {summary_of(plan.counts)}"
