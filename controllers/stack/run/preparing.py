"""Calls the agent to prepare a run, and translates its answers into results for the rules."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

import grpc
from google.rpc.status_pb2 import Status

from agent.errors import BUSY, CANNOT_DOWNLOAD, CANNOT_READ_REPOSITORY
from agent.ownership import owner_in
from agent.project.omissions import Omission
from agent.proto.automation_pb2 import PulumiErrorInfo
from agent.proto.workspace_pb2 import (
    CheckValuesRequest,
    InspectStackRequest,
    LoadRequest,
    LoadResult,
)
from controllers.api.reasons import Reason
from controllers.api.stack import ProjectInfo
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.actions import CheckValues, LoadProject, SelectStack
from controllers.stack.model.results import (
    AgentBusy,
    Answer,
    Failure,
    PathsHashed,
    ProjectLoaded,
    StackSelected,
    ValuesChecked,
)
from controllers.stack.run import requests
from controllers.stack.run.failures import CALL_ERRORS, failure_from, with_missing_value_named
from controllers.stack.workspace.connections import Connections

if TYPE_CHECKING:
    from agent.proto.workspace_pb2_grpc import WorkspaceServiceAsyncStub

LOAD_SECONDS = 1800
CHECK_SECONDS = 20
_AGENT_ENDED = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


async def check_values(connections: Connections, action: CheckValues) -> ValuesChecked | Answer:
    request = CheckValuesRequest(stamp=action.request.name)
    try:
        agent = await connections.agent_at(action.agent)
        values = await agent.CheckValues(request, timeout=CHECK_SECONDS)
    except CALL_ERRORS:
        return Answer.NO_REPLY
    return ValuesChecked(tuple(values.changed), tuple(values.removed))


async def load_project(
    connections: Connections, action: LoadProject, git_access: Mapping[str, str] = {}
) -> ProjectLoaded | AgentBusy | Failure:
    await asyncio.sleep(action.delay)
    try:
        agent = await connections.agent_at(action.agent)
        request = requests.load_request(action.request, git_access)
        loaded = await _load_without_install(agent, request, action.request.spec)
    except CALL_ERRORS as error:
        return _load_problem(error)
    return ProjectLoaded(
        ProjectInfo(loaded.project_info.name, loaded.project_info.runtime),
        loaded.backend_url,
        loaded.backend_digest,
        loaded.backend_is_transient,
        loaded.program_is_empty,
        loaded.location_digest,
        loaded.state_folder,
        loaded.toolchain,
        bool(loaded.missing_programs),
        PathsHashed(loaded.paths_digest, tuple(loaded.unmatched_paths)),
        tuple(Omission(each.path, each.cause, each.is_needed) for each in loaded.omissions),
    )


async def _load_without_install(
    agent: "WorkspaceServiceAsyncStub", request: LoadRequest, spec: StackSpec
) -> LoadResult:
    """The install waits for the next step, because the project may need another image."""
    paths = None if spec.paths is None else {"patterns": spec.paths}
    deferring = LoadRequest(skip_install=True, paths=paths, unread_paths=spec.unread_paths)
    deferring.MergeFrom(request)
    return await agent.Load(deferring, timeout=LOAD_SECONDS)


async def select_stack(
    connections: Connections, action: SelectStack
) -> StackSelected | AgentBusy | Failure:
    try:
        agent = await connections.agent_at(action.agent)
        await agent.Load(requests.select_request(action), timeout=LOAD_SECONDS)
        return await _inspect(agent, action)
    except CALL_ERRORS as error:
        problem = _load_problem(error)
        if isinstance(problem, Failure):
            return with_missing_value_named(problem, action.request.spec)
        return problem


async def _inspect(agent: "WorkspaceServiceAsyncStub", action: SelectStack) -> StackSelected:
    request = InspectStackRequest(uid=action.owner.uid)
    found = await agent.InspectStack(request, timeout=LOAD_SECONDS)
    count = found.resource_count if found.HasField("resource_count") else None
    return StackSelected(
        resource_count=count,
        owner=owner_in(found.owner_mark),
        organization=found.organization,
        pending_operations=tuple(found.pending_operations),
        pending_creates=found.pending_creates,
    )


def _load_problem(error: Exception) -> AgentBusy | Failure:
    if not isinstance(error, grpc.aio.AioRpcError):
        return Failure(Reason.POD_LOST, "the workspace pod was deleted before the run started")
    message = error.details() or error.code().name
    if message.startswith(BUSY):
        return AgentBusy(message)
    is_about_source = message.startswith((CANNOT_DOWNLOAD, CANNOT_READ_REPOSITORY))
    if error.code() in _AGENT_ENDED and not is_about_source:
        lost = "the workspace pod ended, or could not be reached, before the run started"
        return Failure(Reason.POD_LOST, f"{lost}: {message}")
    if error.code() is grpc.StatusCode.NOT_FOUND and "no stack named" in message:
        return Failure(
            Reason.STACK_NOT_FOUND,
            f"{message}. Restore or create the stack. Or, if this Stack is being deleted, turn"
            " destroyOnFinalize off",
        )
    return failure_from(_info_in(error), message)


def _info_in(error: grpc.aio.AioRpcError) -> PulumiErrorInfo:
    info, trailers = PulumiErrorInfo(), dict(iter(error.trailing_metadata() or ()))
    for detail in Status.FromString(trailers.get("grpc-status-details-bin", b"")).details:
        detail.Unpack(info)
    return info
