"""Calls the agent, and translates its answers and gRPC's errors into results for the rules."""

import asyncio

import grpc

from agent.errors import BUSY
from agent.proto.automation_pb2 import InfoRequest
from agent.proto.workspace_pb2 import CancelRunRequest, GetRunRequest, Run
from controllers.api.reasons import Reason
from controllers.api.stack import ProjectInfo
from controllers.stack.rules.action_results import (
    AgentBusy,
    Answer,
    Failure,
    ProjectLoaded,
    RunReport,
    RunState,
    StackSelected,
)
from controllers.stack.rules.actions import (
    CancelRun,
    GetRun,
    LoadProject,
    SelectStack,
    StartRun,
    WaitForRun,
)
from controllers.stack.run import outputs, requests
from controllers.stack.workspace.connections import Connections, NoConnection

LOAD_SECONDS = 1800

_START_SECONDS = 30
_GET_SECONDS = 5
# gRPC raises UsageError for a call on a closed channel, and a channel closes when its pod goes.
_CALL_ERRORS = (grpc.aio.AioRpcError, grpc.aio.UsageError, NoConnection)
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
_REASONS = {"UpdateConflict": Reason.UPDATE_CONFLICT, "Unsupported": Reason.PULUMI_VERSION_TOO_LOW}


async def load_project(
    connections: Connections, action: LoadProject
) -> ProjectLoaded | AgentBusy | Failure:
    await asyncio.sleep(action.delay)
    try:
        agent = await connections.agent_at(action.agent)
        loaded = await agent.Load(requests.load_request(action.request), timeout=LOAD_SECONDS)
    except _CALL_ERRORS as error:
        return _load_problem(error)
    return ProjectLoaded(
        ProjectInfo(loaded.project_info.name, loaded.project_info.runtime),
        loaded.backend_url,
        loaded.backend_digest,
        loaded.backend_is_transient,
        loaded.program_is_empty,
    )


async def select_stack(
    connections: Connections, action: SelectStack
) -> StackSelected | AgentBusy | Failure:
    request = requests.select_request(action.request, create=action.create)
    try:
        agent = await connections.agent_at(action.agent)
        await agent.Load(request, timeout=LOAD_SECONDS)
        if not action.count_resources:
            return StackSelected()
        info = await agent.Info(InfoRequest(), timeout=LOAD_SECONDS)
    except _CALL_ERRORS as error:
        return _load_problem(error)
    return StackSelected(info.summary.resource_count)


async def start_run(connections: Connections, action: StartRun) -> RunReport | Failure | Answer:
    request = requests.start_request(action.request, action.dead_lock_holders)
    try:
        agent = await connections.agent_at(action.agent)
        return _report_of(await agent.StartRun(request, timeout=_START_SECONDS))
    except _CALL_ERRORS as error:
        if isinstance(error, grpc.aio.AioRpcError) and error.code() in _REFUSALS:
            return Failure(Reason.UPDATE_FAILED, f"the agent refused the run: {error.details()}")
        return Answer.NO_REPLY


async def ask_about_run(
    connections: Connections, action: GetRun | WaitForRun | CancelRun
) -> RunReport | Answer:
    name = action.run_name
    try:
        agent = await connections.agent_at(action.agent)
        match action:
            case GetRun():
                run = await agent.GetRun(GetRunRequest(id=name), timeout=_GET_SECONDS)
            case WaitForRun():
                run = await agent.WaitRun(GetRunRequest(id=name))
            case CancelRun():
                run = await agent.CancelRun(CancelRunRequest(id=name))
    except _CALL_ERRORS as error:
        if isinstance(error, grpc.aio.AioRpcError) and error.code() is grpc.StatusCode.NOT_FOUND:
            return Answer.NO_SUCH_RUN
        return Answer.NO_REPLY
    return _report_of(run)


def _report_of(run: Run) -> RunReport:
    result, named = run.result, outputs.by_key(run.result.outputs)
    reason = _REASONS.get(run.failure.reason, Reason.UPDATE_FAILED)
    return RunReport(
        name=run.id,
        state=_STATES.get(run.state, RunState.CANCELLED),
        lock_holder=run.lock_holder,
        failure=Failure(reason, run.failure.message) if run.state == Run.FAILED else None,
        was_killed=run.failure.reason == "Killed",
        pending_operations=tuple(run.pending_operations),
        changes=dict(result.changes) or None,
        permalink=result.permalink or None,
        project=ProjectInfo(result.project_info.name, result.project_info.runtime),
        status_outputs=outputs.for_status(named) or None,
        json_outputs={key: output.value for key, output in named.items()},
    )


def _load_problem(error: Exception) -> AgentBusy | Failure:
    if not isinstance(error, grpc.aio.AioRpcError):
        return Failure(Reason.UPDATE_FAILED, "the workspace pod was deleted before the run started")
    message = error.details() or error.code().name
    if message.startswith(BUSY):
        return AgentBusy(message)
    if error.code() is grpc.StatusCode.NOT_FOUND and "no stack named" in message:
        return Failure(
            Reason.STACK_NOT_FOUND,
            f"{message}. Restore or create the stack. Or, if this Stack is being deleted, turn"
            " destroyOnFinalize off",
        )
    return Failure(Reason.UPDATE_FAILED, message)
