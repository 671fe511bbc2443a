"""Which Stacks a pull request concerns, and what its comment and its commit status say of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from controllers.api.pull_request_report import StackReport, Stage
from controllers.api.pull_requests import MAX_AUTOMATIC_PREVIEWS
from controllers.api.reasons import Reason
from controllers.api.stack_preview import StackPreview
from controllers.stack.model.forge import CommitStatus, PullRequest
from controllers.stack.model.previews import ForgeSettings
from controllers.stack.model.stack import Stack

_BRANCHES = "refs/heads/"
_MAX_CONTEXT_LENGTH = 255
_PENDING = {
    Stage.NO_ACCESS: "Waiting for a Stack whose token does not work",
    Stage.SUSPENDED: "Waiting for a Stack that is suspended",
    Stage.PLANNING: "Planning",
    Stage.ON_REQUEST: "Waiting for a person to ask for a preview",
}


def forge_of(stack: Stack | None) -> ForgeSettings | None:
    """Return the Stack's forge, if it has one and is not being deleted."""
    if stack is None or stack.deleted_at or stack.spec.previews is None:
        return None
    return stack.spec.previews.forge


def following(stacks: Iterable[Stack], pull_request: PullRequest) -> list[Stack]:
    """Return the Stacks whose branch the pull request goes into."""
    return [stack for stack in stacks if stack.status.followed_ref == _BRANCHES + pull_request.base]


def starts_by_itself(pull_request: PullRequest, newer_previews: int) -> bool:
    """Tell whether a Stack previews the pull request without a person's request."""
    return not pull_request.is_from_fork and newer_previews < MAX_AUTOMATIC_PREVIEWS


def preview_to_show(
    previews: Iterable[StackPreview], pull_request: PullRequest
) -> StackPreview | None:
    """Return the newest of one Stack's previews that plan the pull request's newest commit."""
    current = (preview for preview in previews if preview.revision.lower() == pull_request.head)
    return max(current, key=lambda each: (each.created_at, not each.is_automatic), default=None)


def report_on(stack: Stack, stage: Stage) -> StackReport:
    forge = forge_of(stack)
    return StackReport(stack.key, stack.uid, bool(forge and forge.shows_values), stage)


def report_of_refusal(stack: Stack, message: str) -> StackReport:
    return report_on(stack, Stage.PLAN_FAILED)._replace(
        reason=Reason.PERMISSION_DENIED.value, message=message
    )


def report_before_merge(
    stack: Stack, pull_request: PullRequest, previews: Iterable[StackPreview], *, is_touched: bool
) -> StackReport | None:
    """Return None if the pull request touches none of the Stack's files, and nobody has asked."""
    preview = preview_to_show(previews, pull_request)
    if preview is None:
        return report_on(stack, Stage.ON_REQUEST) if is_touched else None
    return _report_of(stack, preview)._replace(preview_uid=preview.uid)


def _report_of(stack: Stack, preview: StackPreview) -> StackReport:
    if not preview.has_result:
        return report_on(stack, Stage.SUSPENDED if stack.spec.suspend else Stage.PLANNING)
    status = preview.status
    plan = status.plan
    if plan is None:
        return report_on(stack, Stage.PLAN_FAILED)._replace(
            run=status.run or "", reason=status.reason or "", message=status.message or ""
        )
    early = stack.status.early_approvals or ()
    return report_on(stack, Stage.PLANNED)._replace(
        run=plan.run,
        plan=plan,
        previewed=status.previewed,
        destructive_steps=status.destructive_steps or 0,
        approvals=tuple(each for each in stack.approvals.items() if each[0] == plan.id),
        is_withdrawn=any(each.plan == plan.id and each.withdrawn for each in early),
    )


def commit_statuses(stacks: Iterable[Stack], reports: Iterable[StackReport]) -> list[CommitStatus]:
    """Return a status for each context, even if none of its Stacks is concerned.

    A branch rule that requires the status would otherwise block every other pull request.
    """
    report_of = {report.stack: report for report in reports}
    by_context: dict[str, list[StackReport]] = defaultdict(list)
    for stack in stacks:
        by_context[_context_of(stack)] += filter(None, [report_of.get(stack.key)])
    return [_status_of(context, by_context[context]) for context in sorted(by_context)]


def _context_of(stack: Stack) -> str:
    """The default names the branch, since one commit may have pull requests into several."""
    forge = forge_of(stack)
    branch = (stack.status.followed_ref or "").removeprefix(_BRANCHES)
    return (forge and forge.status_context) or f"flumi/{branch}"[:_MAX_CONTEXT_LENGTH]


def _status_of(context: str, reports: Sequence[StackReport]) -> CommitStatus:
    """A destructive plan passes, since nothing could ever turn a failure into a success."""
    stages = [report.stage for report in reports]
    if failed := stages.count(Stage.PLAN_FAILED):
        return CommitStatus(context, "failure", f"Failed: no plan for {_counted(failed, 'Stack')}")
    for stage, description in _PENDING.items():
        if stage in stages:
            return CommitStatus(context, "pending", description)
    behind = any(report.previewed and report.previewed.unmerged for report in reports)
    note = ". The branch is behind its base" if behind else ""
    if destructive := sum(report.destructive_steps for report in reports):
        return CommitStatus(
            context, "success", f"Destructive: {_counted(destructive, 'destructive step')}{note}"
        )
    steps = sum(sum((report.plan.counts or {}).values()) for report in reports if report.plan)
    changes = _counted(steps, "change") if reports else "no Stack is concerned"
    return CommitStatus(context, "success", f"Passed: {changes}{note}")


def _counted(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"
