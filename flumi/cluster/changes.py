"""Finds the steps of a plan, a run or a drift check."""

from contextlib import suppress
from dataclasses import dataclass, replace

from controllers.api.changes import omitted_from
from controllers.api.plans import Step
from controllers.api.stack import FAILED, SUCCEEDED
from controllers.api.summary import StackState
from flumi.cluster.objects import StoredStack
from flumi.cluster.outcome import IN_PROGRESS
from flumi.cluster.records import DRIFT_CHECK, RecordedRun, get_run, newest_drift_check
from flumi.errors import FlumiError
from flumi.text import one_line, printable
from kube.client import Client
from kube.errors import Forbidden, KindNotServed
from kube.objects import ObjectKey

_PREVIEW = "preview"


@dataclass(frozen=True, kw_only=True)
class Changes:
    stack: ObjectKey
    run: str
    counts: dict[str, int]
    steps: tuple[Step, ...]
    revision: str | None = None
    plan_id: str | None = None
    is_drift: bool = False
    needs_approval: bool = False
    error: str | None = None
    """Why the run failed. Its steps are then incomplete."""

    @property
    def omitted(self) -> int:
        """How many of the counted steps are not listed."""
        return omitted_from(self.steps, self.counts)


async def changes_of_plan(client: Client, stack: StoredStack) -> Changes:
    """Return the Stack's plan. A Stack that only previews has none, so return its last preview."""
    status_says = f"Its status says: {one_line(stack.summary.message)}"
    if stack.summary.state in (StackState.PENDING, *IN_PROGRESS):
        raise FlumiError(
            f"{stack} is not at rest, so any plan may be outdated: use `flumi wait` first."
            f" {status_says}"
        )
    if plan := stack.status.plan:
        changes = Changes(
            stack=stack.key,
            run=plan.run,
            counts=plan.counts or {},
            steps=plan.steps or (),
            revision=plan.commit,
            plan_id=plan.id,
            needs_approval=bool(plan.needs_approval),
        )
        return await _with_recorded_steps(client, stack, changes)
    last = stack.status.last_update
    if last and last.name and last.type == _PREVIEW and last.state == SUCCEEDED:
        return await changes_of_run(client, stack, last.name)
    raise FlumiError(f"{stack} has no plan now. {status_says}")


async def changes_of_drift_check(client: Client, stack: StoredStack) -> Changes:
    """Return the findings of the check that has just ended, or raise if it has failed."""
    drift = stack.status.drift
    if drift and drift.error is not None:
        raise _check_failed(stack, drift.error)
    if drift and drift.run and drift.run.startswith(f"{DRIFT_CHECK}-"):
        changes = Changes(
            stack=stack.key,
            run=drift.run,
            counts=drift.counts or {},
            steps=drift.resources or (),
            is_drift=True,
        )
        return await _with_recorded_steps(client, stack, changes)

    # An update has ended since, so only the check's record still has its result.
    check = await newest_drift_check(client, stack)
    if check is None:
        raise FlumiError(f"an update of {stack} has overtaken the check, so check again")
    changes = _changes_in_record(stack, check)
    if changes.error:
        raise _check_failed(stack, changes.error)
    return changes


async def changes_of_run(client: Client, stack: StoredStack, name: str) -> Changes:
    return _changes_in_record(stack, await get_run(client, stack, name))


def _changes_in_record(stack: StoredStack, run: RecordedRun) -> Changes:
    record = run.record
    return Changes(
        stack=stack.key,
        run=run.name,
        counts=record.counts or {},
        steps=record.steps or (),
        revision=record.commit,
        plan_id=record.plan,
        is_drift=run.is_drift_check,
        error=(record.message or "it failed") if record.state == FAILED else None,
    )


async def _with_recorded_steps(client: Client, stack: StoredStack, changes: Changes) -> Changes:
    """Take the steps from the run's record if it lists more, as it has more room than a status."""
    if changes.omitted:
        with suppress(FlumiError, Forbidden, KindNotServed):
            recorded = await changes_of_run(client, stack, changes.run)
            return replace(changes, steps=max(changes.steps, recorded.steps, key=len))
    return changes


def _check_failed(stack: StoredStack, error: str) -> FlumiError:
    return FlumiError(f"the drift check of {stack} failed: {printable(error)}")
