"""Shows the steps of a plan, a run or a drift check as text, JSON or Markdown."""

import json
from collections.abc import Iterable, Iterator, Mapping

from agent import diffs
from agent.diffs import ResourceChange
from controllers.api.changes import DRIFT_WORDS, drift_summary_of, summary_of, type_and_name
from controllers.api.reasons import Reason
from controllers.api.signatures import Signature
from flumi.cluster.changes import Changes
from flumi.cluster.diffs import NoValues
from flumi.cluster.plan_comparison import VoidApproval
from flumi.text import one_line
from flumi.views.encoding import as_stored
from flumi.views.markup import Markdown, Markup, Terminal
from flumi.views.values import value_lines
from kube.objects import Json

_EFFECTS = {
    diffs.DELETES_FIRST: "deleted before it is made again",
    diffs.FORGETS: "the old resource is only forgotten, and stays in place",
    diffs.OLD_COPY: "the old copy, which an earlier run has replaced",
    diffs.UNPROTECTS: "loses its protection",
}
_NO_VALUES = {
    NoValues.FORBIDDEN: "No values are shown, because you may not read StackDiffs here.",
    NoValues.NOT_STORED: "No values are shown, because this run has no StackDiff.",
}
_COMMIT_DIGITS = 12


def format_changes(changes: Changes, style: str) -> str:
    """Return the changes as "text", "json" or "markdown"."""
    if style == "json":
        return json.dumps(_json_value(changes), indent=2)
    return format_with(changes, Markdown() if style == "markdown" else Terminal())


def format_with(changes: Changes, markup: Markup) -> str:
    sections = (
        _title,
        _merge,
        _decisions,
        _void_approval,
        _revisions,
        format_violations,
        _steps,
        _readers,
        _notes,
        _command,
    )
    return "\n\n".join(block for section in sections for block in section(changes, markup))


def remarks_on(changes: Changes, markup: Markup) -> list[str]:
    """Return all that there is to say beside the title and the lists of steps."""
    sections = (_merge, _decisions, _revisions, format_violations, _readers, _notes)
    return [block for section in sections for block in section(changes, markup)]


def as_json_list(found: Iterable[Changes]) -> str:
    return json.dumps([_json_value(changes) for changes in found], indent=2)


def _json_value(changes: Changes) -> Json:
    return {
        "stack": str(changes.stack),
        "id": changes.plan_id or None,
        "run": changes.run,
        "revision": changes.revision or None,
        "deployedRevision": changes.deployed_revision,
        "previewed": as_stored(changes.previewed),
        "commits": as_stored(changes.commits),
        "omittedCommits": changes.omitted_commits,
        "needsApproval": changes.needs_approval,
        "approvedBy": as_stored(changes.approved_by),
        "rejected": changes.is_rejected,
        "rejectedBy": as_stored(changes.rejected_by),
        "rolledBackBy": as_stored(changes.rolled_back_by),
        "overriddenWindow": changes.overridden_window,
        "closedWindow": as_stored(changes.closed_window),
        "error": changes.error or None,
        "counts": changes.counts,
        "steps": as_stored(changes.steps),
        "omittedSteps": changes.omitted,
        "noValues": changes.no_values,
        "mayMissResources": changes.may_miss_resources,
        "violations": as_stored(changes.violations),
        "omittedViolations": changes.omitted_violations,
        "readers": [reader._asdict() for reader in changes.readers],
        "voidApproval": as_stored(changes.void_approval),
    }


def _title(changes: Changes, markup: Markup) -> Iterator[str]:
    quote = markup.quote
    title = f"Plan {quote(changes.plan_id)}" if changes.plan_id else f"Run {quote(changes.run)}"
    title += f" of Stack {quote(str(changes.stack))}"
    if changes.revision:
        title += f" at {quote(one_line(changes.revision))}"
    yield f"{title}: {result_of(changes, markup)}."


def result_of(changes: Changes, markup: Markup) -> str:
    """Return words such as "1 to delete", or why the steps are incomplete."""
    if changes.reason == Reason.POLICY_VIOLATED:
        return "refused by a policy"
    if changes.error:
        ending = "stopped outside its plan" if changes.reason == Reason.OUTSIDE_PLAN else "failed"
        return f"{ending}, so its steps are incomplete: {markup.quote(one_line(changes.error))}"
    if changes.is_drift:
        return drift_summary_of(changes.counts) or "no drift"
    return summary_of(changes.counts)


def _merge(changes: Changes, markup: Markup) -> Iterator[str]:
    previewed = changes.previewed
    if previewed is None or (changes.error and not previewed.unmerged):
        return
    base = previewed.base_commit and markup.quote(one_line(previewed.base_commit))
    if previewed.unmerged:
        lag = f"is behind its base {base}" if base else "may be behind its base"
        yield (
            f"WARNING: The revision {lag}, so the plan may show false deletes. It is not planned as"
            f" merged, because {markup.quote(one_line(previewed.unmerged))}."
        )
    elif base:
        yield f"It is planned as merged into {base}."


def _decisions(changes: Changes, markup: Markup) -> Iterator[str]:
    if changes.is_rejected:
        yield f"It never runs, because it is rejected{_by(changes.rejected_by, markup)}."
    if changes.rolled_back_by:
        yield f"It is a rollback{_by(changes.rolled_back_by, markup)}."
    if changes.approved_by:
        yield f"Approved{_by(changes.approved_by, markup)}."
    if changes.overridden_window:
        yield f"The approval has overridden the window {markup.quote(changes.overridden_window)}."
    if window := changes.closed_window:
        opening = markup.quote(window.next_opening) if window.next_opening else "further notice"
        yield f"The window {markup.quote(window.name)} holds it until {opening}."


def _by(signature: Signature | None, markup: Markup) -> str:
    if signature is None:
        return ""
    words = f" by {markup.quote(str(signature))}"
    return f'{words}: "{markup.quote(signature.comment)}"' if signature.comment else words


def _void_approval(changes: Changes, markup: Markup) -> Iterator[str]:
    void = changes.void_approval
    if void is None:
        return
    yield why_void(void, markup)
    if differences := differences_in(void):
        for heading, steps in differences.items():
            yield from (heading, _list_of(steps, markup))
        yield "The whole plan:"


def why_void(void: VoidApproval, markup: Markup) -> str:
    start = f"The approval of plan {markup.quote(void.plan_id)} is void."
    if void.previewed:
        number = void.previewed.pull_request
        whose = f"pull request {number}" if number else "a preview"
        start = f"It is not plan {markup.quote(void.plan_id)}, which was approved for {whose}."
    if void.has_deployed_since:
        start += " Another revision has been deployed since."
    if not void.is_recorded:
        return f"{start} No record of that plan is kept, so the two cannot be compared."
    if not differences_in(void):
        return (
            f"{start} Nothing that is shown differs. So the files, the spec, the state, or a value"
            " that is not shown has changed."
        )
    return start


def differences_in(void: VoidApproval) -> dict[str, tuple[ResourceChange, ...]]:
    """Return the steps that differ from the approved plan's, each group under its heading."""
    parts = {
        "Steps that it did not have:": void.added,
        "Steps that are gone:": void.dropped,
        "Steps that differ, from what was approved to what is planned now:": void.changed,
    }
    return {heading: steps for heading, steps in parts.items() if steps}


def _revisions(changes: Changes, markup: Markup) -> Iterator[str]:
    deployed = changes.deployed_revision
    if not deployed or deployed == changes.revision:
        return
    heading = f"It starts from revision {markup.quote(one_line(deployed))}"
    if not changes.commits:
        if not (changes.previewed and changes.previewed.base_commit == deployed):
            yield f"{heading}."
        return
    commits = [f"{each.id[:_COMMIT_DIGITS]} {each.subject}" for each in changes.commits]
    rows = [markup.item(markup.quote(commit)) for commit in commits]
    if changes.omitted_commits:
        rows.append(markup.item(f"and {changes.omitted_commits} earlier commits"))
    yield "\n".join([f"{heading}, and adds these commits:", *rows])


def format_violations(changes: Changes, markup: Markup) -> Iterator[str]:
    quote = markup.quote
    rows = []
    for each in changes.violations:
        subject = _resource(each.urn, markup) if each.urn else "the stack"
        policy = f"the {quote(each.level)} policy {quote(each.policy)} of {quote(each.pack)}"
        words = f": {quote(one_line(each.message))}" if each.message else ""
        rows.append(f"{subject} violates {policy}{words}")
    if changes.omitted_violations:
        rows.append(f"and {changes.omitted_violations} more")
    if rows:
        yield "\n".join(["Policy violations:", *map(markup.item, rows)])


def _steps(changes: Changes, markup: Markup) -> Iterator[str]:
    if changes.steps:
        yield _list_of(changes.steps, markup, DRIFT_WORDS if changes.is_drift else {})
    if changes.omitted:
        yield f"{changes.omitted} more are not listed, for lack of room."


def _readers(changes: Changes, markup: Markup) -> Iterator[str]:
    rows = []
    for reader in changes.readers:
        outputs = ", ".join(map(markup.quote, reader.outputs))
        how = (
            f"reads {outputs}"
            if outputs
            else "has this Stack as a prerequisite, so it may read any output"
        )
        rows.append(markup.item(f"{markup.quote(reader.stack)} {how}"))
    if rows:
        yield "\n".join(["Outputs change, which affects these Stacks:", *rows])


def _notes(changes: Changes, _: Markup) -> Iterator[str]:
    if changes.no_values:
        yield _NO_VALUES[changes.no_values]
    if changes.may_miss_resources:
        note = (
            "A preview cannot see a resource that the program declares inside `apply`, on a value"
            " that is not known yet. An update under approval stops at one, and is planned again."
        )
        if changes.counts.get("delete"):
            note += " If such a resource exists already, it is listed as a delete, but is kept."
        yield note


def _command(changes: Changes, markup: Markup) -> Iterator[str]:
    if changes.needs_approval:
        stack = changes.stack
        command = f"flumi approve {stack.name} {changes.plan_id} -n {stack.namespace}"
        when = " before the merge" if changes.previewed else ""
        yield f"To approve it{when}: {markup.quote(command)}"


def _list_of(steps: Iterable[ResourceChange], markup: Markup, words: Mapping[str, str] = {}) -> str:
    entries = []
    for step in steps:
        row = markup.step(step, words.get(step.op, step.op), _describe(step, markup))
        entries.append("\n".join([row, *markup.values(list(value_lines(step)))]))
    return markup.steps(entries)


def _describe(step: ResourceChange, markup: Markup) -> str:
    text = _resource(step.urn, markup)
    if properties := properties_of(step, markup):
        text += f": {', '.join(properties)}"
    notes = notes_on(step, markup)
    return f"{text} ({'; '.join(notes)})" if notes else text


def properties_of(step: ResourceChange, markup: Markup) -> list[str]:
    """Name the properties that change, unless their values are shown."""
    properties = [markup.quote(each) for each in step.properties or ()]
    if step.more_properties:
        properties.append(f"and {step.more_properties} more")
    return [] if step.values else properties


def notes_on(step: ResourceChange, markup: Markup) -> list[str]:
    notes = [_EFFECTS.get(effect) or markup.quote(effect) for effect in step.effects or ()]
    return [*notes, "failed"] if step.failed else notes


def _resource(urn: str, markup: Markup) -> str:
    return " ".join(map(markup.quote, type_and_name(urn)))
