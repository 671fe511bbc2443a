"""Carries out the action of a decision, and keeps its result for the next observation."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import assert_never

import structlog

from controllers.api.annotations import REQUEST
from controllers.api.stack import FINALIZER, STACKS
from controllers.stack.installation import InstallationChecks
from controllers.stack.memory import Memory
from controllers.stack.model import actions
from controllers.stack.model.actions import Action, KeepWaiting, SlowAction
from controllers.stack.model.observation import LastAction
from controllers.stack.model.results import Answer, Denied, Result
from controllers.stack.model.stack import Stack
from controllers.stack.pod.project_source import repository_for_manager
from controllers.stack.run import outputs
from controllers.stack.sources.git_hosts import GitHosts
from controllers.stack.status_writer import StatusWriter
from controllers.stack.workspace.connections import Connections
from controllers.stack.workspace.workspaces import Workspaces
from kube.client import Client
from kube.errors import Forbidden, KubeError
from kube.objects import Json, ObjectKey
from kube.store import Store

log = structlog.get_logger()

_PAUSE_AFTER_FAULT_SECONDS = 5
_REQUEST_POINTER = f"/metadata/annotations/{REQUEST.replace('/', '~1')}"


class ActionRunner:
    """Awaits a quick action within the pass, and runs a slow one as a background task."""

    def __init__(
        self,
        client: Client,
        stacks: Store[Stack],
        workspaces: Workspaces,
        connections: Connections,
        git_hosts: GitHosts,
        installation: InstallationChecks,
        writer: StatusWriter,
        memory: Memory,
        wake: Callable[[ObjectKey], None],
    ) -> None:
        self._client = client
        self._stacks = stacks
        self._workspaces = workspaces
        self._connections = connections
        self._git_hosts = git_hosts
        self._installation = installation
        self._writer = writer
        self._memory = memory
        self._wake = wake
        self._background: dict[ObjectKey, asyncio.Task[None]] = {}

    async def act(self, stack: Stack, action: Action | KeepWaiting | None) -> None:
        """Cancel the Stack's slow action and carry out this one, unless it says to keep waiting.

        If a quick action raises, the last result is kept, so that the next pass can try again.
        """
        if isinstance(action, KeepWaiting):
            return
        was_under_way = self.cancel(stack.key)
        if was_under_way or action is None:
            self._memory.set_last_action(stack, None)
        if isinstance(action, SlowAction):
            self._memory.set_last_action(stack, LastAction(action))
            name = f"{type(action).__name__} for {stack.key}"
            work = self._act_in_background(stack, action)
            self._background[stack.key] = asyncio.create_task(work, name=name)
        elif action is not None:
            result = await self._result_of(stack, action)
            self._memory.set_last_action(stack, LastAction(action, result))
            self._wake(stack.key)

    def cancel(self, key: ObjectKey) -> bool:
        """Cancel the Stack's slow action, and tell whether one was under way."""
        task = self._background.pop(key, None)
        return task is not None and task.cancel()

    def close(self) -> None:
        """Cancel every slow action."""
        for key in list(self._background):
            self.cancel(key)

    async def _act_in_background(self, stack: Stack, action: SlowAction) -> None:
        ended = None
        try:
            ended = LastAction(action, await self._result_of(stack, action))
        except asyncio.CancelledError:
            # gRPC cancels a call whose channel closes. The next pass then starts afresh.
            if self._background.get(stack.key) is not asyncio.current_task():
                raise
        except Exception as error:
            log.error(
                "a call to an agent failed; it will be retried",
                object=str(stack.key),
                error=str(error),
                exc_info=not isinstance(error, KubeError),
            )
            await asyncio.sleep(_PAUSE_AFTER_FAULT_SECONDS)
        del self._background[stack.key]
        self._memory.set_last_action(stack, ended)
        self._wake(stack.key)

    async def _result_of(self, stack: Stack, action: Action) -> Result:
        """Perform the action. A missing permission is a result, and any other error is raised."""
        try:
            return await self._perform(stack, action) or Answer.DONE
        except Forbidden as error:
            log.warning("the manager lacks a permission", object=str(stack.key), error=str(error))
            return Denied(str(error))

    async def _perform(self, stack: Stack, action: Action) -> Result | None:
        match action:
            case actions.AddFinalizer():
                await self._set_finalizers(stack, (*stack.finalizers, FINALIZER))
            case actions.Release():
                await self._release(stack, action)
            case actions.CheckInstallation():
                await self._installation.check(stack)
                # The first run is coming. In a thread, this import does not hold up downloads.
                await asyncio.to_thread(import_module, "controllers.stack.run.calls")
            case actions.RequestPrerequisiteRun(prerequisite, request):
                await self._set_request(prerequisite, request)
            case actions.CreatePod(manifest):
                return await self._workspaces.create(stack, manifest)
            case actions.DeletePod(_, pod):
                await self._workspaces.delete(pod)
            case actions.ReadPod():
                await self._workspaces.refresh_pod_of(stack)
            case actions.WriteOutputs():
                hash_key = await self._installation.key_for(b"outputs")
                return await outputs.write(self._client, stack, action, hash_key)
            case _:
                return await self._call_agent(stack, action)
        return None

    async def _call_agent(self, stack: Stack, action: actions.AgentCall) -> Result:
        from controllers.stack.run import calls, preparing  # These import gRPC, which is large.

        connections = self._connections
        match action:
            case actions.Connect(agent):
                return await connections.reach(agent)
            case actions.CheckValues():
                if not await self._stamp(stack, action.request.name):
                    return Answer.NO_REPLY
                return await preparing.check_values(connections, action)
            case actions.LoadProject(_, request):
                repository = repository_for_manager(request.origin, request.source)
                access = await self._git_hosts.access_for_agent(repository) if repository else {}
                return await preparing.load_project(connections, action, access)
            case actions.SelectStack():
                return await preparing.select_stack(connections, action)
            case actions.StartRun():
                return await calls.start_run(connections, action)
            case actions.GetRun() | actions.WaitForRun() | actions.CancelRun():
                return await calls.ask_about_run(connections, action)
            case _:
                assert_never(action)

    async def _stamp(self, stack: Stack, stamp: str) -> bool:
        """Put the stamp on the Stack's pod, and tell whether that has worked."""
        try:
            await self._workspaces.stamp(stack, stamp)
        except KubeError as error:  # RBAC or an admission policy may refuse this every time.
            log.warning("cannot annotate the pod", object=str(stack.key), error=str(error))
            return False
        return True

    async def _release(self, stack: Stack, action: actions.Release) -> None:
        if pod := self._workspaces.pod_of(stack):
            await self._workspaces.delete(pod)
        if action.event:  # This comes first, since the reply to the last patch may be lost.
            self._writer.send_event(stack, action.event)
        others = tuple(name for name in stack.finalizers if name != FINALIZER)
        await self._set_finalizers(stack, others)

    async def _set_finalizers(self, stack: Stack, finalizers: tuple[str, ...]) -> None:
        fields = {"/metadata/finalizers": finalizers}
        version = await self._client.patch(STACKS, stack.key, stack.version, fields)
        self._stacks.observe(replace(stack, version=version, finalizers=finalizers))

    async def _set_request(self, stack: Stack, request: str) -> None:
        fields: Json
        if stack.has_annotations:
            fields = {_REQUEST_POINTER: request}
        else:  # A JSON patch cannot add a key to an object that is missing.
            fields = {"/metadata/annotations": {REQUEST: request}}
        await self._client.patch(STACKS, stack.key, stack.version, fields)
