"""Calls the agent about a run, and translates its answers into results for the rules."""

import grpc

from agent.diffs import MAX_PLACES, PLACE_DIGITS
from agent.errors import Killed
from agent.proto import workspace_pb2
from agent.proto.workspace_pb2 import CancelRunRequest, GetRunRequest, Run
from controllers.api.plans import PolicyViolation, Step
from controllers.api.reasons import Reason
from controllers.api.stack import ProjectInfo
from controllers.api.stack_run import LABEL_VALUE
from controllers.stack.model.actions import CancelRun, GetRun, StartRun, WaitForRun
from controllers.stack.model.results import Answer, Failure, RunDetails, RunReport, RunState
from controllers.stack.run import outputs, requests
from controllers.stack.run.failures import CALL_ERRORS, failure_from
from controllers.stack.workspace.connections import Connections

_START_SECONDS = 30
_GET_SECONDS = 5
# gRPC answers pings even if the agent hangs. So a long wait ends after this time, and starts again.
_WAIT_SECONDS = 300
# After any other error from StartRun, the run may have started all the same.
_REFUSALS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.ABORTED,
    grpc.StatusCode.UNIMPLEMENTED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)
_STATES = {
    Run.RUNNING: RunState.RUNNING,
    Run.SUCCEEDED: RunState.SUCCEEDED,
    Run.FAILED: RunState.FAILED,
}


async def start_run(connections: Connections, action: StartRun) -> RunReport | Failure | Answer:
    """Start the run, and return its state. A `Failure` means that it is known not to have begun."""
    request = requests.start_request(action)
    try:
        agent = await connections.agent_at(action.agent)
        return _report_of(await agent.StartRun(request, timeout=_START_SECONDS))
    except CALL_ERRORS as error:
        if not isinstance(error, grpc.aio.AioRpcError):
            return Answer.NO_REPLY
        if error.code() in _REFUSALS:
            return Failure(Reason.UPDATE_FAILED, f"the agent refused the run: {error.details()}")
        cause = f"{error.code().name}: {error.details()}"
    # If the run did not start, this attempt has failed, and so the next one waits for the backoff.
    found = await ask_about_run(connections, GetRun(action.agent, action.run_name))
    if found is Answer.NO_SUCH_RUN:
        return Failure(Reason.UPDATE_FAILED, f"the agent did not start the run: {cause}")
    return found


async def ask_about_run(
    connections: Connections, action: GetRun | WaitForRun | CancelRun
) -> RunReport | Answer:
    """Read, await or cancel the run, and return its state."""
    name = action.run_name
    try:
        agent = await connections.agent_at(action.agent)
        match action:
            case GetRun():
                run = await agent.GetRun(GetRunRequest(id=name), timeout=_GET_SECONDS)
            case WaitForRun():
                run = await agent.WaitRun(GetRunRequest(id=name), timeout=_WAIT_SECONDS)
            case CancelRun():
                request = CancelRunRequest(id=name, force=action.force)
                run = await agent.CancelRun(request, timeout=_WAIT_SECONDS)
    except CALL_ERRORS as error:
        if isinstance(error, grpc.aio.AioRpcError) and error.code() is grpc.StatusCode.NOT_FOUND:
            return Answer.NO_SUCH_RUN
        return Answer.NO_REPLY
    return _report_of(run)


def _report_of(run: Run) -> RunReport:
    result = run.result
    named = outputs.by_key(result.outputs)
    return RunReport(
        name=run.id,
        state=_STATES.get(run.state, RunState.CANCELLED),
        lock_holder=run.lock_holder,
        failure=failure_from(run.failure, run.failure.message) if run.state == Run.FAILED else None,
        was_killed=run.failure.reason == Killed.reason(),
        pending_operations=tuple(run.pending_operations),
        changes=dict(result.changes) or None,
        permalink=result.permalink or None,
        project=ProjectInfo(result.project_info.name, result.project_info.runtime),
        status_outputs=outputs.for_status(named) or None,
        json_outputs={key: output.value for key, output in named.items()},
        # The id goes into a command for approvers, and the user's program can forge this answer.
        plan_id=result.plan_id if LABEL_VALUE.fullmatch(result.plan_id) else "",
        details=_details_in(run.report),
    )


def _details_in(report: workspace_pb2.RunReport) -> RunDetails:
    steps = (
        Step(
            op=step.op,
            urn=step.urn,
            properties=tuple(step.properties) or None,
            more_properties=step.more_properties or None,
            effects=tuple(step.effects) or None,
            failed=step.failed or None,
        )
        for step in report.steps
    )
    violations = (
        PolicyViolation(
            pack=each.pack,
            policy=each.policy,
            level=each.level,
            urn=each.urn or None,
            message=each.message or None,
        )
        for each in report.violations
    )
    # The agent keeps to this limit too, but it shares its pod with the user's program.
    places = tuple(place[:PLACE_DIGITS] for place in report.secret_places.hashes[:MAX_PLACES])
    return RunDetails(
        steps=tuple(steps),
        counts=dict(report.step_counts),
        destructive_steps=report.destructive_steps,
        log=report.log,
        resources=report.resources,
        resource_count=report.resource_count,
        diff=report.diff,
        violations=tuple(violations),
        violation_count=report.violation_count,
        secret_places=places if report.HasField("secret_places") else None,
    )
