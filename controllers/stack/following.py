"""From a run that the status names to its recorded result. Any leader can pick one up."""

import asyncio
import time
from collections.abc import Callable

import grpc
import structlog

from agent.client import Agent
from agent.proto.workspace_pb2 import CancelRunRequest, GetRunRequest, Run
from controllers.stack.metrics import RUN_SECONDS
from controllers.stack.outcomes import Failed, in_progress
from controllers.stack.run import outputs
from controllers.stack.starting import running
from controllers.stack.status import note_dead_holders, outcome_of, record_attempt
from controllers.stack.status_writer import Draft
from controllers.stack.workspace.pod_spec import pod_key
from controllers.stack.workspace.pods import Pod
from controllers.stack.workspace.workspaces import Workspaces
from kube.client import Client
from kube.durations import seconds
from kube.objects import Json, ObjectKey, epoch_of

log = structlog.get_logger()

_CALL_SECONDS = 5
_MAX_PENDING_SHOWN = 20
_REASONS = {"UpdateConflict": "UpdateConflict", "Unsupported": "PulumiVersionTooLow"}


class Follower:
    def __init__(
        self, client: Client, workspaces: Workspaces, wake: Callable[[ObjectKey], None]
    ) -> None:
        self._client = client
        self._workspaces = workspaces
        self._wake = wake
        self._waits: dict[ObjectKey, tuple[str, asyncio.Task[Run | None]]] = {}
        self._interrupted: dict[ObjectKey, str] = {}

    def forget(self, key: ObjectKey) -> None:
        self._interrupted.pop(key, None)
        if wait := self._waits.pop(key, None):
            wait[1].cancel()

    def close(self) -> None:
        for key in list(self._waits):
            self.forget(key)

    async def follow(self, draft: Draft) -> None:
        """Returns once the current run is no longer current. Until then, it raises."""
        key, current = draft.stack.key, draft.status["currentUpdate"]
        name, wait = self._waits.get(key, ("", None))
        if wait and name == current.get("name") and wait.done() and (run := wait.result()):
            await self._record(draft, run)
        elif (pod := await self._pod_of(draft)) and not pod.ending:
            await self._look_in(draft, pod)
        else:
            await self._record_loss(draft, pod)
        self.forget(key)

    async def _pod_of(self, draft: Draft) -> Pod | None:
        uid = draft.status["currentUpdate"].get("podUid")
        pod = self._workspaces.pod_of(draft.stack)
        if pod is None or pod.uid != uid:  # Too grave to take from a cache.
            await self._workspaces.informer.refresh(pod_key(draft.stack))
            pod = self._workspaces.pod_of(draft.stack)
        return pod if pod and pod.uid == uid else None

    async def _look_in(self, draft: Draft, pod: Pod) -> None:
        key, current = draft.stack.key, draft.status["currentUpdate"]
        name, agent = current["name"], await self._workspaces.connections.agent_in(pod)
        try:
            run = await agent.GetRun(GetRunRequest(id=name), timeout=_CALL_SECONDS)
        except grpc.aio.AioRpcError as error:
            if error.code() is grpc.StatusCode.NOT_FOUND:  # Recorded, but never started.
                del draft.status["currentUpdate"]
                return
            raise in_progress(
                f"{name} is in pod {pod.key.name}, which does not answer", 1
            ) from None
        if run.state != Run.RUNNING:
            await self._record(draft, run)
            return
        current["lockHolder"] = run.lock_holder
        left = _seconds_left(draft)
        overdue = left is not None and left <= 0
        waited, wait = self._waits.get(key, ("", None))
        if not wait or wait.done() or waited != name or (overdue and key not in self._interrupted):
            self.forget(key)
            self._waits[key] = name, asyncio.create_task(self._wait(key, agent, name, overdue))
        if overdue:
            self._interrupted[key] = name
            raise in_progress(f"{name} has timed out; waiting for Pulumi to finish its steps")
        outcome = running(current)
        outcome.recheck = left
        raise outcome

    async def _wait(self, key: ObjectKey, agent: Agent, name: str, cancel: bool) -> Run | None:
        """The answer is kept, since an agent that is shutting down cannot be asked again."""
        try:
            call = (
                agent.CancelRun(CancelRunRequest(id=name))
                if cancel
                else agent.WaitRun(GetRunRequest(id=name))
            )
            run: Run = await call
            return run
        except (grpc.aio.AioRpcError, grpc.aio.UsageError):
            return None
        finally:
            asyncio.get_running_loop().call_soon(self._wake, key)

    async def _record(self, draft: Draft, run: Run) -> None:
        status, current = draft.status, draft.status["currentUpdate"]
        failure = _failure_in(run, draft)
        if run.failure.reason == "Killed":
            note_dead_holders(status, run.lock_holder)
        if not failure:
            failure = await self._keep_result(draft, run)
        if not failure or run.pending_operations:
            _set(status, "pendingOperations", list(run.pending_operations[:_MAX_PENDING_SHOWN]))
        if run.pending_operations:
            found = "; ".join(run.pending_operations)
            draft.announce("Warning", "PendingOperations", f"check these by hand: {found}")
        conclude(draft, current, failure)
        if run.result.changes:
            status["history"][0]["changes"] = dict(run.result.changes)
        _set(status["lastUpdate"], "permalink", run.result.permalink)
        await draft.save(outcome_of(draft.last, None) or in_progress("recording the result"))
        duration = time.time() - epoch_of(current["startTime"])
        RUN_SECONDS.labels(current["type"], draft.last["state"]).observe(duration)

    async def _keep_result(self, draft: Draft, run: Run) -> Failed | None:
        status, current, project = (
            draft.status,
            draft.status["currentUpdate"],
            run.result.project_info,
        )
        status["projectInfo"] = {"name": project.name, "runtime": project.runtime}
        if current["type"] == "preview":
            return None
        status.pop("deadLockHolder", None)
        _set(status, "empty", current.get("empty"))
        named = outputs.by_key(run.result.outputs)
        _set(status, "outputs", outputs.for_status(named))
        if current["type"] == "destroy":
            return None
        wanted = draft.stack.raw_spec().get("writeOutputsToSecret", {}).get("name")
        try:
            if (former := status.get("outputsSecret")) and former["name"] != wanted:
                await outputs.delete_secret(self._client, draft.stack, former)
                del status["outputsSecret"]
            if wanted and draft.stack.key._replace(name=wanted).is_valid():
                written = await outputs.write_secret(self._client, draft.stack, wanted, named)
                status["outputsSecret"] = written
        except Failed as failure:
            return failure
        return None

    async def _record_loss(self, draft: Draft, pod: Pod | None) -> None:
        current = draft.status["currentUpdate"]
        how = pod.ending if pod else "the pod was deleted"
        if dead := self._workspaces.seen_to_die(current.get("podUid", "")):
            note_dead_holders(draft.status, current.get("lockHolder", ""), dead.lock_holder)
        else:  # It may live on, and under a dead one's name: host names and pids recur in pods.
            draft.status.pop("deadLockHolder", None)
        failure = Failed("PodLost", f"the workspace ended during {current.get('name')}: {how}")
        conclude(draft, current, failure)
        await draft.save(outcome_of(draft.last, None))


def conclude(draft: Draft, attempt: Json, failure: Failed | None) -> None:
    longest_wait = draft.stack.raw_spec().get("retryMaxBackoffDurationSeconds")
    record_attempt(draft.status, attempt, failure, longest_wait, time.time())
    name = attempt.get("name")
    about = {"object": str(draft.stack.key), "run": name}
    if failure:
        log.warning("attempt failed", **about, reason=failure.reason, error=failure.message)
        draft.announce("Warning", "StackUpdateFailure", f"{name} failed: {failure.message}")
    else:
        log.info("run succeeded", **about)
        reason = "StackDestroyed" if attempt["type"] == "destroy" else "StackCreated"
        draft.announce("Normal", reason, f"{name} succeeded")


def _failure_in(run: Run, draft: Draft) -> Failed | None:
    if run.state == Run.SUCCEEDED:
        return None
    if run.state == Run.FAILED:
        return Failed(_REASONS.get(run.failure.reason, "UpdateFailed"), run.failure.message)
    if (left := _seconds_left(draft)) is not None and left <= 0:
        return Failed(
            "Timeout", f"interrupted after the timeout of {draft.stack.raw_spec()['timeout']}"
        )
    return Failed(
        "PodLost", "the pod was deleted during the run; Pulumi stopped and saved its state"
    )


def _seconds_left(draft: Draft) -> float | None:
    try:
        timeout = seconds(draft.stack.raw_spec()["timeout"])
    except (KeyError, ValueError):  # A bad one is reported before the next run.
        return None
    # A second more, since the start time has whole seconds.
    return epoch_of(draft.status["currentUpdate"]["startTime"]) + 1 + timeout - time.time()


def _set(mapping: Json, field: str, value: object) -> None:
    mapping.pop(field, None)
    if value:
        mapping[field] = value
