"""The order in which the rules apply. Start reading here."""

from controllers.api.reasons import Reason
from controllers.api.stack import FINALIZER, ProjectInfo
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.actions import AddFinalizer, Release
from controllers.stack.model.decision import (
    WAIT_FOR_LIST,
    Decision,
    PodNeed,
    Progress,
    ask_for,
    stall,
)
from controllers.stack.model.kinds import DESTROY, DRIFT, PREVIEW, UP, RunKind
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import Inputs, RunRequest, run_name
from controllers.stack.model.source import NotListed, Source, Unresolved
from controllers.stack.pod.pod_spec import InvalidSpec
from controllers.stack.rules import approval, state_reading, suspension
from controllers.stack.rules import deployed as destroy_source
from controllers.stack.rules import drift as drift_checks
from controllers.stack.rules import hold as holding
from controllers.stack.rules.deletion import release as deletion
from controllers.stack.rules.deletion import successors
from controllers.stack.rules.inputs import config_from
from controllers.stack.rules.inputs.current import inputs_of
from controllers.stack.rules.ownership import claims as ownership
from controllers.stack.rules.ownership.identity import with_inheritance
from controllers.stack.rules.reporting import (
    progress_after_success,
    with_conditions,
    with_inputs_noted,
)
from controllers.stack.rules.run import following as current_run
from controllers.stack.rules.run.ending import progress_after_failure
from controllers.stack.rules.schedule import next_run_time, why_due
from controllers.stack.rules.status import drift
from controllers.stack.rules.status import outputs as size
from controllers.stack.rules.update import prerequisites
from controllers.stack.rules.update.outputs_retry import instead_of_run
from controllers.stack.rules.workspace import pods as workspace
from controllers.stack.rules.workspace import preparation
from controllers.stack.spec.validation import parse_spec

_RECHECK_SECONDS = 5


def decide(seen: Observation) -> Decision:
    if (stack := with_inheritance(seen.stack)) is not seen.stack:
        seen = seen._replace(stack=stack)
    if (stack := successors.with_rivals_recorded(seen)) is not seen.stack:
        seen = seen._replace(stack=stack)
    if (stack := deletion.with_cascade_recorded(seen)) is not seen.stack:
        seen = seen._replace(stack=stack)
    decision = _next_step(seen)
    decision = state_reading.read_if_idle(seen, decision) or decision
    decision = approval.without_outdated_plan(seen, decision)
    if decision.pod_need is PodNeed.NONE and not seen.stack.status.current_update:
        decision = workspace.with_idle_pod(seen, decision)
    if decision.status:
        decision = decision._replace(status=size.with_outputs_that_fit(stack, decision.status))
    return with_conditions(seen, with_inputs_noted(seen, decision))


def decide_under_outdated_crd(seen: Observation, refusal: str) -> Decision:
    """Change only the conditions, since the API server has refused another part of the status."""
    message = f"the Stack CRD does not match this flumi ({refusal}). Install this version's CRDs"
    return with_conditions(seen, stall(Reason.CRD_OUTDATED, message, _RECHECK_SECONDS))


def _next_step(seen: Observation) -> Decision:
    stack = seen.stack
    if not stack.deleted_at and FINALIZER not in stack.finalizers:
        return ask_for(seen, AddFinalizer())
    if decision := _wait_for_pod_list(seen):
        return decision
    if drift_checks.is_running(seen):
        return _follow_drift_check(seen)
    if stack.status.current_update:
        return current_run.follow(seen, stack.status.current_update)
    if not drift_checks.is_being_prepared(seen) and (decision := preparation.follow(seen)):
        return decision
    if decision := ownership.hand_over(seen) or holding.hold(seen):
        return decision
    if stack.deleted_at and (decision := deletion.release_or_wait(seen)):
        has_outputs = isinstance(decision.action, Release) and stack.status.outputs
        return (prerequisites.wait_for_readers(seen) if has_outputs else None) or decision
    spec = parse_spec(stack)
    if isinstance(spec, InvalidSpec):
        return stall(Reason.SPEC_INVALID, spec.message)
    configs = seen.installation.configs
    if not (configs.are_listed or configs.list_problem):
        return WAIT_FOR_LIST
    spec = config_from.with_outputs(seen, spec)
    if stack.deleted_at:
        return _destroy(seen, spec)
    if not isinstance(seen.source, Source):
        return _wait_for_source(seen.source)
    inputs = inputs_of(seen, stack, seen.source)
    return _run_if_due(seen, PREVIEW if spec.preview else UP, spec, inputs, seen.source)


def _follow_drift_check(seen: Observation) -> Decision:
    """The Stack stays ready for as long as it would be without the check."""
    stack, spec, source = seen.stack, parse_spec(seen.stack), seen.source
    if isinstance(source, NotListed):
        return _wait_for_source(source)
    is_at_rest = (
        isinstance(spec, StackSpec)
        and isinstance(source, Source)
        and not (stack.deleted_at or holding.is_wanted(seen))
        and not why_due(stack, spec, inputs_of(seen, stack, source), seen.now)
    )
    last = stack.status.last_update
    ready = progress_after_success(seen, last) if last and is_at_rest else None
    return drift_checks.follow(seen, ready)


def _destroy(seen: Observation, spec: StackSpec) -> Decision:
    stack, current = seen.stack, seen.source
    if decision := deletion.stop_at_targets(stack, spec):
        return decision
    project = destroy_source.recorded_project(stack.status)
    source: Source | ProjectInfo
    if spec.always_runs_program or project is None:
        if not isinstance(current, Source):
            return _wait_for_source(destroy_source.explain_need_of(current))
        inputs, source, why_empty = inputs_of(seen, stack, current), current, ""
    elif isinstance(current, NotListed):
        return _wait_for_source(current)
    else:
        inputs = inputs_of(seen, stack, None)
        deployed = config_from.problem_of(seen) or destroy_source.deployed_source(seen)
        source, why_empty = (project, deployed) if isinstance(deployed, str) else (deployed, "")
    spec = destroy_source.spec_for(seen, spec)
    return _run_if_due(seen, DESTROY, spec, inputs, source, why_empty)


def _run_if_due(
    seen: Observation,
    kind: RunKind,
    spec: StackSpec,
    inputs: Inputs,
    source: Source | ProjectInfo,
    why_without_source: str = "",
) -> Decision:
    why = why_due(seen.stack, spec, inputs, seen.now)
    if decision := suspension.hold_back(seen.stack, kind, inputs, why):
        return decision
    if why is None:
        return _rest(seen, spec, inputs, source)
    if decision := instead_of_run(seen, spec, inputs):
        return decision
    if kind.tears_down:
        obstacle = deletion.wait_for_collector(seen) or prerequisites.wait_for_dependents(seen)
    else:
        obstacle = prerequisites.wait_until_met(seen, spec) or ownership.wait_for_former_owner(seen)
    if not obstacle and isinstance(source, Source) and (problem := config_from.problem_of(seen)):
        advice = ". Restore it, or turn off runProgram or destroyOnFinalize" * kind.tears_down
        return stall(Reason.OUTPUT_UNAVAILABLE, problem + advice)
    origin = seen.stack.origin if isinstance(source, Source) else destroy_source.origin_for(seen)
    request = RunRequest(
        *(kind, inputs, source, spec, run_name(kind, seen.random), why, why_without_source, origin),
        corrects_drift=drift.needs_correction(seen.stack, spec),
    )
    gated = obstacle or approval.gate(seen.stack, request)
    return gated if isinstance(gated, Decision) else preparation.advance(seen, gated)


def _rest(
    seen: Observation, spec: StackSpec, inputs: Inputs, source: Source | ProjectInfo
) -> Decision:
    """No run is due, so the Stack reports how its last attempt ended. It may check for drift."""
    stack, status = seen.stack, seen.stack.status
    last = status.last_update
    assert last is not None  # A Stack without one is new, and so a run is due.
    handed_over = None if spec.preview else ownership.progress_after_hand_over(status)
    progress = progress_after_failure(last) or handed_over or progress_after_success(seen, last)
    check_at = None if handed_over else drift.next_check_time(stack, spec)
    if check_at is not None and check_at <= seen.now:
        why = "a drift check was requested" if drift.is_requested(stack) else "a drift check is due"
        name = run_name(DRIFT, seen.random)
        order, origin = stack.annotations.drift_request, stack.origin
        check = RunRequest(DRIFT, inputs, source, spec, name, why, origin=origin, order=order)
        return drift_checks.prepare(seen, check, progress)
    times = [time for time in (next_run_time(spec, last), check_at) if time is not None]
    return Decision(progress, recheck=min(times) - seen.now if times else None)


def _wait_for_source(source: Unresolved | NotListed) -> Decision:
    if isinstance(source, NotListed):
        return WAIT_FOR_LIST._replace(recheck=source.recheck)
    return Decision(Progress(source.reason, source.message), recheck=source.recheck)


def _wait_for_pod_list(seen: Observation) -> Decision | None:
    """A Stack that never ran can be deleted even if the manager is not allowed to list pods."""
    stack, installation = seen.stack, seen.installation
    if installation.pods_are_listed:
        return None
    if stack.deleted_at and not (stack.status.identity or stack.status.inherited):
        return None
    if installation.pod_list_problem:
        return stall(Reason.WORKSPACE_FAILED, installation.pod_list_problem, _RECHECK_SECONDS)
    return WAIT_FOR_LIST
