"""Finds in a Stack's status what has come of a merge.

A later commit may be deployed in place of the merge's own. So the caller asks the forge which of
the Stack's commits contain the merge.
"""

from collections.abc import Collection

from agent.git.refs import is_commit
from controllers.api.pull_request_report import StackReport, Stage
from controllers.api.stack import FAILED, SUCCEEDED, LastUpdate
from controllers.api.stack_preview import Merge
from controllers.api.summary import StackState
from controllers.stack.model.stack import Stack
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.previews.pull_requests import report_on

FOLLOWED_SECONDS = 7 * 86_400
"""How long after a merge the comment still gets news."""
_PLAN_WAITS = (StackState.AWAITING_APPROVAL, StackState.AWAITING_WINDOW)


def commits_in_status(stack: Stack) -> set[str]:
    status = stack.status
    last = status.last_update or LastUpdate()
    plans = filter(None, (status.plan, status.rejection.plan if status.rejection else None))
    commits = [last.commit, last.seen_commit]
    commits += [past.commit for past in status.history or ()]
    commits += [plan.commit for plan in plans]
    return {commit for commit in commits if commit and is_commit(commit)}


def report_after_merge(stack: Stack, merge: Merge, containing: Collection[str]) -> StackReport:
    """Return how the merge stands. A failure is not forgotten, since a retry soon hides it."""
    failed = (
        past.name
        for past in reversed(stack.status.history or ())
        if past.commit in containing and past.state == FAILED
    )
    failed_run = merge.failed_run or next(failed, None) or ""
    return _present_report(stack, merge, containing)._replace(failed_run=failed_run)


def _present_report(stack: Stack, merge: Merge, containing: Collection[str]) -> StackReport:
    """Return the first that applies of: a final outcome, a plan that waits, and a failure."""
    if merge.outcome:
        return report_on(stack, Stage(merge.outcome))._replace(run=merge.run or "")
    status = stack.status
    for past in reversed(status.history or ()):
        if past.commit in containing and past.state == SUCCEEDED:
            stage = Stage.DEPLOYED if kind_named(past.type).deploys else Stage.UNCHANGED
            return report_on(stack, stage)._replace(run=past.name or "")
    last = status.last_update
    if last and last.state == SUCCEEDED and last.seen_commit in containing:
        return report_on(stack, Stage.UNCHANGED)
    if status.rejection and status.rejection.plan.commit in containing:
        return report_on(stack, Stage.REJECTED)._replace(run=status.rejection.plan.run)
    summary = stack.summary
    if status.plan and status.plan.commit in containing and summary.state in _PLAN_WAITS:
        return report_on(stack, Stage.PLAN_WAITS)._replace(
            run=status.plan.run,
            plan=status.plan,
            reason=summary.reason,
            approvals=tuple(stack.approvals.items()),
        )
    if last and last.state == FAILED and last.commit in containing:
        return report_on(stack, Stage.RUN_FAILED)._replace(
            run=last.name or "", reason=last.reason or "", message=last.message or ""
        )
    return report_on(stack, Stage.SUSPENDED if stack.spec.suspend else Stage.AWAITING_RUN)
