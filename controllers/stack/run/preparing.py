"""Calls the agent to prepare a run, and translates its answers into results for the rules."""

import asyncio
from collections.abc import Mapping, Sequence

from agent.ownership import owner_in
from agent.project.omissions import Omission
from agent.proto.workspace_pb2 import (
    CheckValuesRequest,
    InspectStackRequest,
    PathFilter,
)
from controllers.api.stack import ProjectInfo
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
from controllers.stack.run.failures import CALL_ERRORS, problem_of_preparation
from controllers.stack.workspace.connections import Connections

LOAD_SECONDS = 1800
CHECK_SECONDS = 20
_MAX_OWN_PATHS = 50
_MAX_TEXT_LENGTH = 400


async def check_values(connections: Connections, action: CheckValues) -> ValuesChecked | Answer:
    """Ask which of the Secrets and ConfigMaps that the pod read at its start have changed."""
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
    """Load the source, and return what the agent finds in it. Nothing is installed yet."""
    await asyncio.sleep(action.delay)
    spec = action.request.spec
    request = requests.load_request(action.request, git_access)
    request.skip_install = True  # The project may turn out to need another image.
    request.unread_paths.extend(spec.unread_paths or ())
    if spec.paths is not None:
        request.paths.CopyFrom(PathFilter(patterns=spec.paths))
    try:
        agent = await connections.agent_at(action.agent)
        loaded = await agent.Load(request, timeout=LOAD_SECONDS)
    except CALL_ERRORS as error:
        return problem_of_preparation(error, spec)
    return ProjectLoaded(
        project=ProjectInfo(loaded.project_info.name, loaded.project_info.runtime),
        backend_url=loaded.backend_url,
        backend_digest=loaded.backend_digest,
        backend_is_transient=loaded.backend_is_transient,
        program_is_empty=loaded.program_is_empty,
        location_digest=loaded.location_digest,
        state_folder=loaded.state_folder,
        toolchain=loaded.toolchain,
        lacks_programs=bool(loaded.missing_programs),
        paths=PathsHashed(
            loaded.paths_digest, tuple(loaded.unmatched_paths), _bounded(loaded.own_paths)
        ),
        omissions=tuple(
            Omission(each.path, each.cause, each.is_needed) for each in loaded.omissions
        ),
        git_tree=loaded.git_tree,
        unmerged=loaded.unmerged[:_MAX_TEXT_LENGTH],
    )


def _bounded(paths: Sequence[str]) -> tuple[str, ...]:
    """The agent keeps to these limits too, but it shares its pod with the user's program."""
    fits = len(paths) <= _MAX_OWN_PATHS and all(len(path) <= _MAX_TEXT_LENGTH for path in paths)
    return tuple(paths) if fits else ()


async def select_stack(
    connections: Connections, action: SelectStack
) -> StackSelected | AgentBusy | Failure:
    """Install the dependencies, configure the stack, and return what its backend knows of it."""
    inspection = InspectStackRequest(uid=action.owner.uid)
    try:
        agent = await connections.agent_at(action.agent)
        await agent.Load(requests.select_request(action), timeout=LOAD_SECONDS)
        found = await agent.InspectStack(inspection, timeout=LOAD_SECONDS)
    except CALL_ERRORS as error:
        return problem_of_preparation(error, action.request.spec)
    return StackSelected(
        resource_count=found.resource_count if found.HasField("resource_count") else None,
        owner=owner_in(found.owner_mark),
        organization=found.organization,
        pending_operations=tuple(found.pending_operations),
        pending_creates=found.pending_creates,
    )
