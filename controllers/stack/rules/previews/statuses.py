"""Builds a StackPreview's status. Each state starts afresh, so no outdated plan is left in it."""

from dataclasses import replace
from typing import Literal

from controllers.api.changes import summary_of
from controllers.api.stack_preview import Merge, PreviewState, PreviewStatus, StackPreview
from controllers.stack.model.kinds import Ending
from controllers.stack.model.results import MAX_MESSAGE_LENGTH, Failure
from controllers.stack.rules.status.plan import plan_in
from kube.conditions import READY, Condition
from kube.objects import timestamp

_READINESS: dict[PreviewState, Literal["True", "False", "Unknown"]] = {
    PreviewState.SUCCEEDED: "True",
    PreviewState.FAILED: "False",
}


def waiting(preview: StackPreview, now: float) -> PreviewStatus:
    message = "waiting for its turn, behind the runs of Stacks and other previews"
    return _in_state(preview, PreviewState.WAITING, message, now)


def suspended(preview: StackPreview, now: float) -> PreviewStatus:
    return _in_state(preview, PreviewState.WAITING, "waiting, because the Stack is suspended", now)


def running(preview: StackPreview, commit: str | None, now: float) -> PreviewStatus:
    begun = _in_state(preview, PreviewState.RUNNING, "planning in a pod of its own", now)
    return replace(begun, commit=commit or begun.commit)


def refused(preview: StackPreview, failure: Failure, now: float) -> PreviewStatus:
    failed = _in_state(preview, PreviewState.FAILED, failure.message, now)
    return replace(failed, reason=failure.reason.value)


def ended(preview: StackPreview, basis: str, ending: Ending) -> PreviewStatus:
    if ending.failure:
        result = refused(preview, ending.failure, ending.now)
    else:
        result = _planned(preview, ending)
    return replace(
        result,
        commit=(preview.revision and ending.attempt.commit) or result.commit,
        run=ending.attempt.name,
        previewed=ending.previewed,
        basis=basis,
    )


def merged(preview: StackPreview, merge: Merge, now: float) -> PreviewStatus:
    message = "the pull request is merged, and its comment waits for the result"
    return replace(_in_state(preview, PreviewState.MERGED, message, now), merge=merge)


def _planned(preview: StackPreview, ending: Ending) -> PreviewStatus:
    assert ending.report  # Only a report can show a success.
    assert ending.previewed
    details = ending.report.details
    message = summary_of(details.counts)
    if ending.previewed.unmerged:
        message += ", but without a merge into its base"
    return replace(
        _in_state(preview, PreviewState.SUCCEEDED, message, ending.now),
        plan=plan_in(ending, ending.report, needs_approval=bool(ending.previewed.needs_approval)),
        destructive_steps=details.destructive_steps or None,
    )


def _in_state(
    preview: StackPreview, state: PreviewState, message: str, now: float
) -> PreviewStatus:
    message = message[:MAX_MESSAGE_LENGTH]
    readiness = _READINESS.get(state, "Unknown")
    earlier = (each for each in preview.status.conditions or () if each.status == readiness)
    ready = Condition(
        type=READY,
        status=readiness,
        reason=state.value,
        message=message,
        last_transition_time=next((each.last_transition_time for each in earlier), timestamp(now)),
        observed_generation=preview.generation,
    )
    return PreviewStatus(
        observed_generation=preview.generation,
        conditions=(ready,),
        state=state.value,
        message=message,
        commit=preview.status.commit if preview.is_observed else None,
    )
