"""Records the end of an attempt, in the way that its kind prescribes."""

from dataclasses import replace

from controllers.api.annotations import ADOPT_ANYWAY, annotate_command
from controllers.api.reasons import EventReason, Reason
from controllers.api.stack import STOPPED, CurrentUpdate, StackStatus
from controllers.stack.model.decision import Decision, PodNeed, in_progress
from controllers.stack.model.events import Notice
from controllers.stack.model.kinds import Ending
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.results import Failure, RunReport
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.rules import deployed
from controllers.stack.rules.inputs.current import has_current_inputs
from controllers.stack.rules.kinds import kind_named
from controllers.stack.rules.last_attempt import RECORDING, progress_after_failure
from controllers.stack.rules.status import deletion, ownership, project, rollback, rounds, runs
from controllers.stack.rules.workspace import image_choice
from controllers.stack.rules.workspace.readiness import FailedWorkspace

_MAX_CAUSE_LENGTH = 500
_MAX_LENGTH_BEFORE_ADVICE = 2000
# After a failure for any other reason, an empty project would fail in the same way.
_MAY_BE_THE_SOURCES_FAULT = (
    Reason.UPDATE_FAILED,
    Reason.WORKSPACE_FAILED,
    Reason.IDENTITY_CHANGED,
    Reason.SETTING_REFUSED,
    Reason.RUNTIME_MISSING,
)


def record_end(
    seen: Observation,
    status: StackStatus,
    attempt: CurrentUpdate,
    failure: Failure | None,
    report: RunReport | None = None,
) -> Decision:
    """Record how the attempt has ended. The next pass decides what follows."""
    if failure and failure.toolchain and image_choice.has_larger_image(seen.stack):
        failure = image_choice.retry_in_larger_image(failure.toolchain)
        status = project.with_discovered_toolchain(status, failure.toolchain)
    if failure and failure.reason is Reason.OUTSIDE_PLAN:
        failure = rounds.failure_if_hopeless(status, attempt, failure) or failure
    if failure and failure.reason is Reason.UNPLANNABLE:
        failure = _with_way_out(seen.stack, failure)
    kind = kind_named(attempt.type)
    ending = Ending(kind, attempt, failure, report, seen.now, seen.random)
    if failure and ending.state == STOPPED:
        return _record_round(status, ending, failure)
    status, events = kind.record_end(seen.stack.with_status(status), ending)

    progress = RECORDING
    last = status.last_update
    # If the inputs have changed meanwhile, the failure does not say how the Stack stands.
    if failure and last and last.name == attempt.name and has_current_inputs(seen, last):
        progress = progress_after_failure(last)
    return Decision(progress, status, events, pod_need=PodNeed.UNCHANGED, ended=ending)


def record_failure_before_start(seen: Observation, failed: FailedWorkspace[RunRequest]) -> Decision:
    """Record an attempt that has got no workspace, or that was refused there."""
    request = failed.request
    status = seen.stack.status
    # A proposal's plan leaves no trace. Its error names the conflict.
    is_trial = request.kind.plan_of and rollback.is_tentative(status, request.inputs)
    if failed.conflict and not is_trial:
        status = ownership.with_conflict(status, failed.conflict)
    if _can_go_on_without_source(seen.stack, request, failed.failure):
        decision = _fall_back_to_empty_project(status, failed.failure)
    else:
        attempt = request.as_attempt(seen.pod_uid, failed.started_at)
        decision = record_end(seen, status, attempt, failed.failure)
    return decision._replace(action=failed.cleanup)


def _record_round(status: StackStatus, ending: Ending, refusal: Failure) -> Decision:
    """Record a run that has stopped before a step outside its plan. The Stack stays due."""
    status = runs.with_stopped_run(rounds.with_round(status, ending.attempt, refusal), ending)
    message = f"{ending.attempt.name} has stopped, and is planned again: {refusal.message}"
    event = Notice("Normal", EventReason.PLANNING_AGAIN, message)
    return Decision(RECORDING, status, (event,), pod_need=PodNeed.UNCHANGED, ended=ending)


def _with_way_out(stack: Stack, failure: Failure) -> Failure:
    ways = []
    if stack.spec.approval != "Never":
        ways.append("set spec.approval to Never")
    if stack.status.adopting and not stack.annotations.adopt_anyway:
        ways.append(f"{annotate_command(stack.key, ADOPT_ANYWAY, 'true')} and `flumi reconcile`")
    advice = "Give each resource a fixed name, and declare it outside `apply`"
    if ways:
        advice += f". Or, to deploy it with no check of its deletes, {' and '.join(ways)}"
    return replace(failure, message=f"{failure.message[:_MAX_LENGTH_BEFORE_ADVICE]}. {advice}")


def _can_go_on_without_source(stack: Stack, request: RunRequest, failure: Failure) -> bool:
    """Tell whether an empty project would do for the same attempt, and might get further."""
    is_optional = request.needs.tears_down and not request.needs.runs_program
    has_source = isinstance(request.source, Source)
    knows_project = deployed.empty_project_for(stack.status) is not None
    may_help = failure.reason in _MAY_BE_THE_SOURCES_FAULT
    return is_optional and has_source and knows_project and may_help


def _fall_back_to_empty_project(status: StackStatus, failure: Failure) -> Decision:
    why = f"the source that was deployed cannot be used: {failure.message[:_MAX_CAUSE_LENGTH]}"
    status = deletion.with_fallback(status, why)
    return Decision(in_progress(why), status, recheck=0, pod_need=PodNeed.UNCHANGED)
