"""Starts the pod of a preview's attempt, and waits for the plan in it."""

import asyncio
import time
from contextlib import suppress

from controllers.api.reasons import Reason
from controllers.stack.model.actions import StartRun, WaitForRun
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import Answer, Failure, RunReport, RunState
from controllers.stack.previews.services import (
    POLL_SECONDS,
    RETRY_SECONDS,
    WAIT_SECONDS,
    AttemptFailed,
    Services,
    unless_failed,
)
from controllers.stack.workspace.workspaces import is_passing_refusal
from kube.errors import Conflict, KubeError, NotFound, NotLeader, Unavailable
from kube.objects import PODS, Json, ObjectKey


class AttemptPod:
    def __init__(self, services: Services, key: ObjectKey) -> None:
        self._services = services
        self.key = key

    async def start(self, manifest: Json) -> Pod:
        """Create the pod in place of any earlier one, and return it once its agent answers."""
        await self._remove()
        await self._create(manifest)
        deadline = time.time() + WAIT_SECONDS
        while True:
            pod = self._in_service()
            if pod.address and await self._services.connections.reach(pod.agent) is Answer.DONE:
                return pod
            if time.time() >= deadline:
                cause = pod.obstacle or "its agent cannot be reached"
                message = f"the preview's pod was not ready in {WAIT_SECONDS} s: {cause}"
                raise AttemptFailed(Failure(Reason.WORKSPACE_FAILED, message))
            await asyncio.sleep(POLL_SECONDS)

    async def plan(self, start: StartRun) -> RunReport:
        """Return the report of the plan, once it has ended."""
        from controllers.stack.run import calls  # This imports gRPC, which is large.

        connections = self._services.connections
        result = unless_failed(await calls.start_run(connections, start))
        while not isinstance(result, RunReport) or result.state is RunState.RUNNING:
            if result is Answer.NO_SUCH_RUN:
                raise AttemptFailed(Failure(Reason.POD_LOST, "the agent has lost the preview"))
            if result is Answer.NO_REPLY:
                await asyncio.sleep(1)
                self._in_service()
            result = await calls.ask_about_run(connections, WaitForRun(start.agent, start.run_name))
        if result.state is RunState.CANCELLED:
            raise AttemptFailed(Failure(Reason.POD_LOST, "the preview's pod was deleted"))
        return result

    async def _remove(self) -> None:
        """Delete the pod if there is one, and wait until its name is free."""
        pods = self._services.pods.records
        if pod := pods.get(self.key):
            with suppress(NotFound):
                await self._services.client.delete(PODS, self.key, pod.uid)
        while self.key in pods:
            await asyncio.sleep(POLL_SECONDS)

    async def _create(self, manifest: Json) -> None:
        deadline = time.time() + WAIT_SECONDS
        while True:
            try:
                created = await self._services.client.create(PODS, manifest)
            except (Conflict, NotLeader, Unavailable):
                raise
            except KubeError as error:
                if not is_passing_refusal(error) or time.time() >= deadline:
                    message = f"cannot create the preview's pod: {error}"
                    raise AttemptFailed(Failure(Reason.WORKSPACE_FAILED, message)) from None
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self._services.pods.observe(Pod.from_object(created))
                return

    def _in_service(self) -> Pod:
        """Return the pod, or fail the attempt if it has ended."""
        pod = self._services.pods.records.get(self.key)
        if pod and pod.is_in_service:
            return pod
        how = (pod and pod.ending) or "it was deleted"
        has_failed = pod and pod.ending and not pod.was_disrupted
        reason = Reason.WORKSPACE_FAILED if has_failed else Reason.POD_LOST
        raise AttemptFailed(Failure(reason, f"the preview's pod has ended: {how}"))
