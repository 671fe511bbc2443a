"""Writes the one comment of a pull request, as Markdown.

Users' text appears only within code, where no forge makes a link, a mention or a command of it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from agent.diffs import ResourceChange
from controllers.api.pull_request_report import PullRequestReport, StackReport, Stage
from controllers.api.pull_requests import MAX_AUTOMATIC_PREVIEWS
from controllers.api.reasons import Reason
from flumi.cluster.changes import Changes
from flumi.text import one_line
from flumi.views.changes import format_violations, format_with
from flumi.views.markup import FoldingMarkdown
from kube.objects import ObjectKey

MAX_COMMENT_BYTES = 60_000
"""GitHub takes 65,536 characters, and the other forges more."""
_RESERVED_BYTES = 1000
_SMALLEST_SHARE_BYTES = 1500
_MAX_ERROR_LENGTH = 1000
_COMMIT_DIGITS = 12
_MARKUP = FoldingMarkdown()
_quote = _MARKUP.quote

_HEADINGS = {
    Stage.PLAN_FAILED: "The preview has failed",
    Stage.RUN_FAILED: "The run has failed",
    Stage.PLAN_WAITS: "A plan waits",
    Stage.PLANNED: "Planned",
    Stage.DEPLOYED: "Deployed",
    Stage.REJECTED: "Rejected",
    Stage.NO_ACCESS: "Not previewed, because its token does not work",
    Stage.ON_REQUEST: "Not previewed",
    Stage.SUSPENDED: "Waiting, because it is suspended",
    Stage.PLANNING: "Planning",
    Stage.AWAITING_RUN: "Waiting for the run",
    Stage.UNCHANGED: "Nothing was deployed",
}
"""The Stacks appear in this order, after those with a destructive plan."""


def format_comment(report: PullRequestReport, changes: Mapping[ObjectKey, Changes]) -> str:
    """Return the comment. Short sections stay whole, and the long ones share the rest evenly."""
    room = MAX_COMMENT_BYTES - _RESERVED_BYTES
    ordered = sorted(report.stacks, key=lambda each: _rank_of(each, changes.get(each.stack)))
    sections = {}
    needed = 0
    for each in ordered:
        sections[each.stack] = _section(report, each, changes.get(each.stack))
        needed += min(_size_of(sections[each.stack]), _SMALLEST_SHARE_BYTES)
        if needed > room:
            del sections[each.stack]
            break

    by_size = sorted(ordered[: len(sections)], key=lambda each: _size_of(sections[each.stack]))
    for index, each in enumerate(by_size):
        share = room // (len(by_size) - index)
        if _size_of(sections[each.stack]) > share:
            sections[each.stack] = _shortened(report, each, changes.get(each.stack), share)
        room -= _size_of(sections[each.stack])

    blocks = [_title_of(report), *sections.values()]
    if left_out := len(ordered) - len(sections):
        blocks.append(f"{left_out} more Stacks are not listed, for lack of room.")
    return "\n\n".join(blocks)


def _title_of(report: PullRequestReport) -> str:
    commit = _quote(report.commit[:_COMMIT_DIGITS])
    if report.is_closed:
        return "### flumi\n\nThe pull request is closed, so its previews are deleted."
    if not report.stacks:
        return f"### flumi\n\nCommit {commit} changes no Stack that follows this base."
    return f"### flumi: {'merged as' if report.is_merged else 'plans for'} {commit}"


def _rank_of(stack: StackReport, changes: Changes | None) -> tuple[bool, int, bool, ObjectKey]:
    is_empty = not (changes and changes.counts)
    rank = list(_HEADINGS).index(stack.stage)
    return not _is_destructive(stack, changes), rank, is_empty, stack.stack


def _is_destructive(stack: StackReport, changes: Changes | None) -> bool:
    """Tell whether the Stack has a destructive step that has yet to run."""
    if changes is None or stack.stage not in (Stage.PLANNED, Stage.PLAN_WAITS):
        return False
    return any(step.is_destructive for step in changes.steps)


def _heading_of(stack: StackReport, changes: Changes | None) -> str:
    warning = ", with destructive steps" if _is_destructive(stack, changes) else ""
    return f"#### {_quote(str(stack.stack))}: {_HEADINGS[stack.stage]}{warning}"


def _section(report: PullRequestReport, stack: StackReport, changes: Changes | None) -> str:
    blocks = [_heading_of(stack, changes)]
    if stack.stage is Stage.ON_REQUEST:
        blocks.append(_how_to_ask(report, stack))
    elif stack.stage in (Stage.PLAN_FAILED, Stage.RUN_FAILED):
        blocks += _failure(stack, changes)
    elif changes:
        blocks.append(format_with(_without_messages(stack, changes), _MARKUP))
        blocks += _what_follows(stack, changes)
    return "\n\n".join(blocks)


def _how_to_ask(report: PullRequestReport, stack: StackReport) -> str:
    why = f"Only the newest {MAX_AUTOMATIC_PREVIEWS} pull requests are previewed by themselves"
    if report.is_from_fork:
        why = "The commit is from a fork, and a preview would run its code"
    flags = f"--revision {report.commit} --pull-request {report.number}"
    who = "After reading this commit, a person with rights in the cluster"
    return f"{why}. {who} can run {_command('preview', stack, flags)}."


def _failure(stack: StackReport, changes: Changes | None) -> Iterator[str]:
    """Pulumi's words may quote a value. A refusal by flumi or the API server quotes none."""
    words = f"The reason is {_quote(stack.reason)}"
    if stack.shows_values or stack.reason in (Reason.SPEC_INVALID, Reason.PERMISSION_DENIED):
        words += f": {_quote(one_line(stack.message)[:_MAX_ERROR_LENGTH])}"
    yield f"{words}."
    if changes and changes.violations:
        yield from format_violations(_without_messages(stack, changes), _MARKUP)
    if changes:
        yield f"For the error, run {_command('plan', stack, f'--run {stack.run}')}."


def _what_follows(stack: StackReport, changes: Changes) -> Iterator[str]:
    if stack.stage is Stage.PLAN_WAITS and stack.reason == Reason.AWAITING_WINDOW:
        yield "It waits for a window to open."
    if stack.stage is Stage.PLANNED and stack.plan and changes.counts:
        if not stack.plan.needs_approval:
            yield "It needs no approval."
        elif stack.is_withdrawn:
            yield "Its approval was withdrawn, so after the merge it does not run by itself."
        elif not changes.needs_approval:
            yield "After the merge it runs without waiting, if the plan then has the same id."
    if changes.steps and not stack.shows_values:
        yield f"For the values, run {_command('plan', stack, f'--run {stack.run}')}."


def _without_messages(stack: StackReport, changes: Changes) -> Changes:
    if stack.shows_values:
        return changes
    violations = tuple(replace(each, message=None) for each in changes.violations)
    return replace(changes, violations=violations)


def _shortened(
    report: PullRequestReport, stack: StackReport, changes: Changes | None, room: int
) -> str:
    """Return the longest version of the section that fits. The last steps go first."""
    note = f"There is no room for all of it. Run {_command('plan', stack, f'--run {stack.run}')}."
    for shorter in _ever_shorter(changes) if changes else ():
        section = f"{_section(report, stack, shorter)}\n\n{note}"
        if _size_of(section) <= room:
            return section
    return f"{_heading_of(stack, changes)}\n\n{note}"


def _ever_shorter(changes: Changes) -> Iterator[Changes]:
    """Yield the changes with ever fewer values, and then with ever fewer steps."""
    most = max(len(changes.steps), len(changes.violations), 1)
    for with_values in _falling_from(most):
        yield _cut(changes, steps=most, with_values=with_values)
    for steps in _falling_from(most):
        yield _cut(changes, steps=max(steps, 1), with_values=0)


def _falling_from(number: int) -> Iterator[int]:
    while number:
        number = number * 3 // 4
        yield number


def _cut(changes: Changes, *, steps: int, with_values: int) -> Changes:
    def cut(listed: Sequence[ResourceChange]) -> tuple[ResourceChange, ...]:
        bare = (
            replace(step, values=None, omitted_values=None) for step in listed[with_values:steps]
        )
        return (*listed[:with_values], *bare)

    void = changes.void_approval
    if void:
        void = replace(
            void, added=cut(void.added), dropped=cut(void.dropped), changed=cut(void.changed)
        )
    return replace(
        changes,
        steps=cut(changes.steps),
        void_approval=void,
        violations=changes.violations[:steps],
        omitted_violations=changes.omitted_violations + len(changes.violations[steps:]),
    )


def _command(verb: str, stack: StackReport, flags: str) -> str:
    return _quote(f"flumi {verb} {stack.stack.name} -n {stack.stack.namespace} {flags}")


def _size_of(section: str) -> int:
    return len(section.encode()) + len("\n\n")
