"""Finds the steps of a plan, a run or a drift check, with the values that the user may read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from agent.diffs import Commit, ResourceChange
from controllers.api.approvals import Approvals, void_approval
from controllers.api.changes import omitted_from
from controllers.api.plans import Plan, PolicyViolation, Previewed, Step
from controllers.api.reasons import Reason
from controllers.api.signatures import Signature
from controllers.api.stack import SUCCEEDED, ClosedWindow
from controllers.api.summary import StackState
from flumi.cluster.diffs import NoValues, read_diff
from flumi.cluster.objects import StoredStack
from flumi.cluster.outcome import IN_PROGRESS
from flumi.cluster.plan_comparison import VoidApproval, compare_plans
from flumi.cluster.readers import Reader, readers_of
from flumi.cluster.records import (
    DRIFT_CHECK,
    RecordedRun,
    get_run_of_namesake,
    newest_drift_check,
    newest_plan_with,
)
from flumi.errors import FlumiError
from flumi.text import one_line, printable
from kube.client import Client
from kube.errors import Forbidden, KindNotServed
from kube.objects import ObjectKey

_PREVIEW = "preview"
_LOOKING_AHEAD = ("plan", _PREVIEW)
_WITH_UNKNOWN_OUTPUTS = {"create", "replace", "update"}


@dataclass(frozen=True, kw_only=True)
class Changes:
    stack: ObjectKey
    stack_uid: str = ""
    run: str
    counts: dict[str, int]
    steps: tuple[ResourceChange, ...]
    revision: str | None = None
    deployed_revision: str | None = None
    commits: tuple[Commit, ...] = ()
    omitted_commits: int = 0
    plan_id: str | None = None
    previewed: Previewed | None = None
    is_drift: bool = False
    needs_approval: bool = False
    """True if a person has yet to approve or reject the plan."""
    approved_by: Signature | None = None
    is_rejected: bool = False
    rejected_by: Signature | None = None
    rolled_back_by: Signature | None = None
    overridden_window: str | None = None
    closed_window: ClosedWindow | None = None
    error: str | None = None
    """Why the run failed or stopped. Its steps are then incomplete."""
    reason: str | None = None
    no_values: NoValues | None = None
    may_miss_resources: bool = False
    """The program may declare resources on values that a preview does not know."""
    violations: tuple[PolicyViolation, ...] = ()
    omitted_violations: int = 0
    readers: tuple[Reader, ...] = ()
    void_approval: VoidApproval | None = None

    @property
    def omitted(self) -> int:
        """How many of the counted steps are not listed."""
        return omitted_from(self.steps, self.counts)


async def changes_of_plan(client: Client, stack: StoredStack) -> Changes:
    """Return the Stack's plan. Without one, return what is refused or rejected, or its preview."""
    status = stack.status
    last = status.last_update
    is_refused = status.failure_is_current and last and last.reason == Reason.POLICY_VIOLATED
    if is_refused and last and last.name and not status.plan and stack.is_observed:
        return await changes_of_run(client, stack.key, last.name)
    status_says = f"Its status says: {one_line(stack.summary.message)}"
    if not is_at_rest(stack):
        raise FlumiError(
            f"{stack} is not at rest, so any plan may be outdated: use `flumi wait` first."
            f" {status_says}"
        )
    if plan := stack.plan_or_rejected:
        return await _changes_of_own_plan(client, stack, plan)
    if last and last.name and last.type == _PREVIEW and last.state == SUCCEEDED:
        return await changes_of_run(client, stack.key, last.name)
    raise FlumiError(f"{stack} has no plan now. {status_says}")


async def changes_of_plan_id(client: Client, stack: StoredStack, plan_id: str) -> Changes | None:
    """Return the plan with that id, whether it waits, is rejected, is over or is a preview's."""
    status = stack.status
    for plan in (status.plan, status.rejection.plan if status.rejection else None):
        if plan and plan.id == plan_id:
            return await _changes_of_own_plan(client, stack, plan)
    with suppress(Forbidden, KindNotServed):
        if run := await newest_plan_with(client, stack.key, stack.uid, plan_id):
            changes = await changes_of_record(client, run)
            return replace(changes, approved_by=stack.approvals.get(plan_id))
    return None


def is_at_rest(stack: StoredStack) -> bool:
    """False while the manager is at work on the Stack, and so may replace its plan."""
    return stack.summary.state not in (StackState.PENDING, *IN_PROGRESS)


async def changes_of_drift_check(client: Client, stack: StoredStack) -> Changes:
    """Return the findings of the check that has just ended, or raise if it has failed."""
    drift = stack.status.drift
    if drift and drift.error is not None:
        raise _check_failed(stack, drift.error)
    if drift and drift.run and drift.run.startswith(f"{DRIFT_CHECK}-"):
        in_status = Changes(
            stack=stack.key,
            stack_uid=stack.uid,
            run=drift.run,
            counts=drift.counts or {},
            steps=without_values(drift.resources),
            is_drift=True,
        )
        recorded = await _in_record(client, stack.key, stack.uid, drift.run, in_status)
        return replace(await _with_values(client, recorded or in_status), revision=None)

    # An update has ended since, so only the check's record still has its result.
    check = await newest_drift_check(client, stack)
    if check is None:
        raise FlumiError(f"an update of {stack} has overtaken the check, so check again")
    changes = await _with_values(client, _changes_in_record(check))
    if changes.error:
        raise _check_failed(stack, changes.error)
    return changes


async def changes_of_run(client: Client, stack: ObjectKey, name: str) -> Changes:
    """Return the steps of a recorded run. Its Stack may be gone."""
    return await changes_of_record(client, await get_run_of_namesake(client, stack, name))


async def changes_of_record(client: Client, run: RecordedRun) -> Changes:
    changes = await _with_values(client, _changes_in_record(run))
    return replace(changes, readers=await readers_of(client, run.stack, changes.steps))


async def changes_of_recorded(
    client: Client,
    stack: ObjectKey,
    stack_uid: str,
    run: str,
    plan: Plan | None,
    *,
    with_values: bool = True,
) -> Changes | None:
    """Return the steps of the run's record, or else those of its plan, or None without either."""
    changes = _changes_in_plan(stack, stack_uid, plan) if plan else None
    if run:
        changes = await _in_record(client, stack, stack_uid, run, changes)
    if changes is None:
        return None
    if with_values:
        changes = await _with_values(client, changes)
    return replace(changes, readers=await readers_of(client, stack, changes.steps))


def with_approval(changes: Changes, plan: Plan, approvals: Approvals) -> Changes:
    """Add who has approved the plan, or that it still needs an approval."""
    needs_approval = bool(plan.needs_approval) and plan.id not in approvals
    return replace(changes, needs_approval=needs_approval, approved_by=approvals.get(plan.id))


async def compared_with(
    client: Client, approved: RecordedRun, changes: Changes, *, with_values: bool = True
) -> VoidApproval:
    before = _changes_in_record(approved)
    if with_values:
        before = await _with_values(client, before)
    is_whole = not (before.omitted or changes.omitted)
    void = compare_plans(before.plan_id or "", before.steps, changes.steps, is_whole=is_whole)
    return replace(
        void,
        previewed=before.previewed,
        has_deployed_since=changes.deployed_revision not in (None, before.deployed_revision),
    )


async def _changes_of_own_plan(client: Client, stack: StoredStack, plan: Plan) -> Changes:
    changes = await changes_of_recorded(client, stack.key, stack.uid, plan.run, plan)
    assert changes  # The plan itself has steps.
    rejection = stack.status.rejection
    if rejection and plan is rejection.plan:
        return replace(changes, is_rejected=True, rejected_by=rejection.rejected_by)
    void_id = void_approval(stack.status, stack.annotations)
    return replace(
        changes,
        needs_approval=stack.awaits_decision,
        approved_by=stack.approver,
        closed_window=stack.status.closed_window,
        void_approval=await _void_approval(client, stack, void_id, changes) if void_id else None,
    )


async def _void_approval(
    client: Client, stack: StoredStack, plan_id: str, changes: Changes
) -> VoidApproval:
    with suppress(Forbidden, KindNotServed):
        if record := await newest_plan_with(client, stack.key, stack.uid, plan_id):
            return await compared_with(client, record, changes)
    return VoidApproval(plan_id=plan_id, is_recorded=False)


def _changes_in_plan(stack: ObjectKey, stack_uid: str, plan: Plan) -> Changes:
    return Changes(
        stack=stack,
        stack_uid=stack_uid,
        run=plan.run,
        counts=plan.counts or {},
        steps=without_values(plan.steps),
        revision=plan.commit,
        plan_id=plan.id,
    )


async def _in_record(
    client: Client, stack: ObjectKey, stack_uid: str, run: str, in_status: Changes | None
) -> Changes | None:
    """Take what the status shows from the run's record, which has more, if that can be read."""
    with suppress(FlumiError, Forbidden, KindNotServed):
        recorded = _changes_in_record(await get_run_of_namesake(client, stack, run))
        if recorded.stack_uid == stack_uid:
            steps = max(in_status.steps if in_status else (), recorded.steps, key=len)
            return replace(recorded, steps=steps)
    return in_status


async def _with_values(client: Client, changes: Changes) -> Changes:
    if not (changes.steps or changes.counts):
        return changes
    diff = await read_diff(client, changes.stack._replace(name=changes.run), changes.stack_uid)
    if isinstance(diff, NoValues):
        return replace(changes, no_values=diff)
    steps = max(diff.steps, changes.steps, key=len)
    return replace(changes, steps=steps, commits=diff.commits, omitted_commits=diff.omitted_commits)


def _changes_in_record(run: RecordedRun) -> Changes:
    record = run.record
    counts = record.counts or {}
    has_apply = record.runtime not in (None, "yaml") and record.type in _LOOKING_AHEAD
    return Changes(
        stack=run.stack,
        stack_uid=run.stack_uid,
        run=run.name,
        counts=counts,
        steps=without_values(record.steps),
        revision=record.commit,
        deployed_revision=None if run.is_drift_check else record.deployed_commit,
        plan_id=record.plan,
        previewed=record.previewed,
        is_drift=run.is_drift_check,
        approved_by=record.approved_by,
        rolled_back_by=record.rolled_back_by,
        overridden_window=record.overridden_window,
        error=None if record.state == SUCCEEDED else record.message or "it failed",
        reason=record.reason,
        may_miss_resources=has_apply and bool(_WITH_UNKNOWN_OUTPUTS & counts.keys()),
        violations=record.violations or (),
        omitted_violations=record.omitted_violations or 0,
    )


def without_values(steps: Sequence[Step] | None) -> tuple[ResourceChange, ...]:
    return tuple(ResourceChange(**asdict(step)) for step in steps or ())


def _check_failed(stack: StoredStack, error: str) -> FlumiError:
    return FlumiError(f"the drift check of {stack} failed: {printable(error)}")
