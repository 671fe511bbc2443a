"""Calls the agent to prepare a run, and translates its answers into results for the rules."""

import asyncio

import grpc

from agent.errors import BUSY
from agent.proto.automation_pb2 import InfoRequest
from agent.proto.workspace_pb2 import CheckValuesRequest
from controllers.api.reasons import Reason
from controllers.api.stack import ProjectInfo
from controllers.stack.rules.action_results import (
    AgentBusy,
    Answer,
    Failure,
    ProjectLoaded,
    StackSelected,
    ValuesChecked,
)
from controllers.stack.rules.actions import (
    CheckValues,
    LoadProject,
    SelectStack,
)
from controllers.stack.run import requests
from controllers.stack.workspace.connections import CALL_ERRORS, Connections

LOAD_SECONDS = 1800
CHECK_SECONDS = 20


async def check_values(connections: Connections, action: CheckValues) -> ValuesChecked | Answer:
    request = CheckValuesRequest(stamp=action.request.name)
    try:
        agent = await connections.agent_at(action.agent)
        values = await agent.CheckValues(request, timeout=CHECK_SECONDS)
    except CALL_ERRORS:
        return Answer.NO_REPLY
    return ValuesChecked(tuple(values.changed), tuple(values.removed))


async def load_project(
    connections: Connections, action: LoadProject
) -> ProjectLoaded | AgentBusy | Failure:
    await asyncio.sleep(action.delay)
    try:
        agent = await connections.agent_at(action.agent)
        loaded = await agent.Load(requests.load_request(action.request), timeout=LOAD_SECONDS)
    except CALL_ERRORS as error:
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
    except CALL_ERRORS as error:
        return _load_problem(error)
    return StackSelected(info.summary.resource_count)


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
