"""Which Stacks a pull request concerns, and what its comment and its commit status say of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from controllers.api.pull_request_report import StackReport, Stage
from controllers.api.stack_preview import PreviewState, StackPreview
from controllers.stack.model.forge import CommitStatus
from controllers.stack.model.previews import ForgeSettings
from controllers.stack.model.stack import Stack

_BRANCHES = "refs/heads/"

PathFilter = tuple[tuple[str, ...], tuple[str, ...]]
"""The project's own paths, and the patterns of spec.paths."""


def forge_of(stack: Stack | None) -> ForgeSettings | None:
    """Return the Stack's forge, if it has one and is not being deleted."""
    if stack is None or stack.deleted_at or stack.spec.previews is None:
        return None
    return stack.spec.previews.forge


def followed_branch(stack: Stack) -> str | None:
    """Return the short name of the branch that the Stack follows, once a poll has found it."""
    ref = stack.status.followed_ref or ""
    return ref.removeprefix(_BRANCHES) if ref.startswith(_BRANCHES) else None


def path_filter_of(stack: Stack) -> PathFilter | None:
    """Return what selects the Stack's files, or None if any file may be one of them."""
    forge = forge_of(stack)
    own_paths = stack.status.own_paths
    if forge is None or forge.paths is None or not own_paths:
        return None
    return (stack.origin.dir or ".", *own_paths), forge.paths


def preview_to_show(previews: Collection[StackPreview], head: str) -> StackPreview | None:
    """Return the newest of one Stack's previews that plan that commit."""
    current = (preview for preview in previews if preview.revision.lower() == head)
    return max(current, key=lambda each: (each.created_at, not each.is_automatic), default=None)


def report_on(stack: Stack, stage: Stage) -> StackReport:
    forge = forge_of(stack)
    return StackReport(stack.key, stack.uid, bool(forge and forge.shows_values), stage)


def report_before_merge(stack: Stack, preview: StackPreview | None) -> StackReport:
    if preview is None:
        return report_on(stack, Stage.ON_REQUEST)
    if not preview.has_result:
        return report_on(stack, Stage.PLANNING)
    status = preview.status
    if status.state == PreviewState.FAILED or status.plan is None:
        return report_on(stack, Stage.PLAN_FAILED)._replace(
            run=status.run or "", reason=status.reason or "", message=status.message or ""
        )
    return report_on(stack, Stage.PLANNED)._replace(
        run=status.plan.run,
        plan=status.plan,
        previewed=status.previewed,
        destructive_steps=status.destructive_steps or 0,
        approvals=tuple(each for each in stack.approvals.items() if each[0] == status.plan.id),
    )


def commit_statuses(stacks: Iterable[Stack], reports: Sequence[StackReport]) -> list[CommitStatus]:
    """Return a status for each context, even if none of its Stacks is concerned.

    A branch rule that requires the status would otherwise block every other pull request.
    """
    report_of = {report.stack: report for report in reports}
    by_context: dict[str, list[StackReport]] = defaultdict(list)
    for stack in stacks:
        if forge := forge_of(stack):
            by_context[forge.status_context] += filter(None, [report_of.get(stack.key)])
    return [_status_of(context, by_context[context]) for context in sorted(by_context)]


def _status_of(context: str, reports: Sequence[StackReport]) -> CommitStatus:
    """A destructive plan passes, since nothing could ever turn a failure into a success."""
    stages = [report.stage for report in reports]
    if failed := stages.count(Stage.PLAN_FAILED):
        return CommitStatus(context, "failure", f"Failed: no plan for {_counted(failed, 'Stack')}")
    if Stage.PLANNING in stages:
        return CommitStatus(context, "pending", "Planning")
    if Stage.ON_REQUEST in stages:
        return CommitStatus(context, "pending", "Waiting for a person to ask for a preview")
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
