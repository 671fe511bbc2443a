"""From "a run is due" to a run that is recorded in the status and started in a pod."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import grpc

from agent.client import Agent
from agent.errors import BUSY
from agent.proto import automation_pb2, workspace_pb2
from controllers.api.stack_spec import StackSpec
from controllers.stack.outcomes import Failed, Waiting, in_progress
from controllers.stack.record import Stack
from controllers.stack.rules import identity
from controllers.stack.run import requests
from controllers.stack.sources.watches import Artifact
from controllers.stack.status_writer import Draft
from controllers.stack.workspace.pod_spec import build_pod, claim_under
from controllers.stack.workspace.workspaces import Workspaces
from kube.errors import Conflict
from kube.objects import Json, ObjectKey, timestamp

LOAD_SECONDS = 1800
_CALL_SECONDS = 30
_REFUSALS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.ABORTED,
    grpc.StatusCode.UNIMPLEMENTED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)


@dataclass(frozen=True)
class Plan:
    kind: str
    why: str
    spec: StackSpec
    artifact: Artifact | None
    project: Json | None = None
    """Without an artifact, the name and runtime of the empty project to use."""

    def attempt(self, stack: Stack) -> Json:
        return {
            "name": f"{self.kind}-{secrets.token_hex(6)}",
            "type": self.kind,
            "generation": stack.generation,
            "commit": self.artifact.revision if self.artifact else "",
            "startTime": timestamp(),
            **({"reconcileRequest": stack.request} if stack.request else {}),
        }

    def source(self) -> dict[str, Any]:
        if self.artifact is None:
            return {"empty_project": self.project}
        folder = self.spec.flux_source.dir if self.spec.flux_source else None
        return {
            "artifact": {"url": self.artifact.url, "digest": self.artifact.digest, "dir": folder}
        }

    def fetch_arguments(self) -> list[str]:
        if self.artifact:
            return [f"--flux-url={self.artifact.url}", f"--flux-digest={self.artifact.digest}"]
        return [f"--project-{field}={value}" for field, value in (self.project or {}).items()]


class Starter:
    def __init__(self, workspaces: Workspaces, stacks: dict[ObjectKey, Stack]) -> None:
        self._workspaces = workspaces
        self._stacks = stacks
        self._claims: dict[ObjectKey, Json] = {}
        self._preparing: dict[ObjectKey, asyncio.Task[Json]] = {}

    def note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        """An edit or a deletion does not wait for a slow install that it has made pointless."""
        if old and key in self._preparing and (not new or new.generation != old.generation):
            self._preparing[key].cancel()

    async def start(
        self, draft: Draft, plan: Plan, attempt: Json, last_look: Callable[[], Awaitable[None]]
    ) -> None:
        stack = draft.stack
        settings = await self._workspaces.pod_settings()
        manifest = build_pod(stack, plan.spec, plan.fetch_arguments(), settings)
        draft.needs_pod = True
        try:
            pod = await self._workspaces.acquire(stack, manifest, draft.last)
        finally:
            if held := self._workspaces.pod_of(stack):
                attempt["podUid"] = held.uid
        await draft.save(in_progress(f"preparing to run, because {plan.why}"))
        agent = await self._workspaces.connections.agent_in(pod)
        try:
            found = await self._prepare_unless_edited(draft, plan, agent, manifest, attempt)
            await last_look()
            draft.status["identity"] = identity.claim_in(draft.status) or found
            if plan.kind == "up" and not attempt.get("empty"):
                draft.status.pop("empty", None)  # Even a run that fails may create resources.
            draft.status["currentUpdate"] = attempt | {"startTime": timestamp()}
            draft.announce("Normal", "StackUpdateDetected", f"{attempt['name']}: {plan.why}")
            await draft.save(running(attempt))
        finally:
            self._claims.pop(stack.key, None)
        request = requests.start_request(plan.spec, plan.kind, attempt["name"], plan.why)
        request.dead_lock_holder = draft.status.get("deadLockHolder", "")
        try:
            run = await agent.StartRun(request, timeout=_CALL_SECONDS)
        except grpc.aio.AioRpcError as error:
            if error.code() in _REFUSALS:
                raise Failed(
                    "UpdateFailed", f"the agent refused the run: {error.details()}"
                ) from None
            return  # It may have started all the same. Following it will tell.
        draft.status["currentUpdate"]["lockHolder"] = run.lock_holder

    async def _prepare_unless_edited(self, draft: Draft, *arguments: Any) -> Json:
        key = draft.stack.key
        task = self._preparing[key] = asyncio.create_task(self._prepare(draft, *arguments))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            del self._preparing[key]
        if task.cancelled():
            raise Conflict("the Stack changed")
        try:
            return task.result()
        except grpc.aio.AioRpcError as error:
            raise _failure_of(error) from None

    async def _prepare(
        self, draft: Draft, plan: Plan, agent: Agent, manifest: Json, attempt: Json
    ) -> Json:
        """Returns the identity. The stack is touched only once that has passed every check."""
        spec, request = plan.spec, workspace_pb2.LoadRequest(**plan.source())
        loaded = await agent.Load(request, timeout=LOAD_SECONDS)
        found = _identity_of(loaded, plan, manifest)
        identity.check_unchanged(found, draft.status)
        if plan.kind != "preview" and not identity.claim_in(draft.status):
            identity.check_unclaimed(draft.stack.key, found, self._stacks.values(), self._claims)
            self._claims[draft.stack.key] = found

        request.stack.stack_name = spec.stack
        # A stack that we had and that has vanished is not made anew: its resources still exist.
        had_one = plan.kind == "destroy" or identity.claim_in(draft.status)
        request.stack.create = not (had_one or spec.use_local_stack_only)
        request.stack.secrets_provider = spec.secrets_provider or ""
        request.config.extend(requests.config_items(spec))
        request.environments.extend(spec.environment or ())
        await agent.Load(request, timeout=LOAD_SECONDS)

        if loaded.program_is_empty and plan.kind == "up":
            attempt["empty"] = True
            if not (spec.allow_empty or draft.status.get("empty")):
                await _check_nothing_to_lose(agent)
        return found


def running(attempt: Json) -> Waiting:
    of = f" of revision {attempt['commit']}" if attempt.get("commit") else ""
    return in_progress(f"running {attempt.get('name')}{of}")


def _identity_of(loaded: workspace_pb2.LoadResult, plan: Plan, manifest: Json) -> Json:
    if loaded.backend_is_transient:
        raise Failed(
            "EphemeralBackend",
            f"the backend {loaded.backend_url} would keep the state on storage that goes with the"
            " pod. Use an object store, or an absolute path on a persistent volume",
        )
    found = {
        "project": loaded.project_info.name,
        "runtime": loaded.project_info.runtime,
        "stack": plan.spec.stack,
        "backend": loaded.backend_url,
        "backendDigest": loaded.backend_digest,
    }
    extras = {
        "volume": claim_under(manifest, loaded.backend_url),
        "previewOnly": plan.kind == "preview",
    }
    return found | {field: value for field, value in extras.items() if value}


async def _check_nothing_to_lose(agent: Agent) -> None:
    info = await agent.Info(automation_pb2.InfoRequest(), timeout=LOAD_SECONDS)
    if info.summary.resource_count > 1:  # The stack itself counts as one.
        raise Failed(
            "EmptyProgram",
            "the program has no resources, so deploying it would delete all that the stack has."
            " If that is meant, set allowEmpty",
        )


def _failure_of(error: grpc.aio.AioRpcError) -> Exception:
    message = error.details() or error.code().name
    if message.startswith(BUSY):
        return in_progress(message, 1)
    if error.code() is grpc.StatusCode.NOT_FOUND and "no stack named" in message:
        advice = (
            "Restore or create it; or, if this Stack is being deleted, turn destroyOnFinalize off"
        )
        return Failed("StackNotFound", f"{message}. {advice}")
    return Failed("UpdateFailed", message)
