"""Makes one preview's plan: find the source, start a pod, load, select and plan.

The only run that this starts is a plan. The controller deletes the pod afterwards.
"""

import asyncio
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import structlog

from controllers.api.plans import Previewed
from controllers.api.reasons import Reason
from controllers.api.stack_preview import StackPreview
from controllers.stack.installation import InstallationChecks
from controllers.stack.model.actions import LoadProject, StartRun, WaitForRun
from controllers.stack.model.kinds import Ending
from controllers.stack.model.origin import GitRef, SourceRef
from controllers.stack.model.pod import Pod
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.requests import random_name
from controllers.stack.model.results import (
    AgentBusy,
    Answer,
    Failure,
    ProjectLoaded,
    RunReport,
    RunState,
)
from controllers.stack.model.source import Resolution, Source, Unresolved
from controllers.stack.model.stack import Stack
from controllers.stack.pod.pod_spec import InvalidSpec
from controllers.stack.pod.preview_pod import build_preview_pod, preview_pod_key, time_limit_of
from controllers.stack.pod.project_source import repository_for_manager
from controllers.stack.rules import deployed
from controllers.stack.rules.inputs.current import digest_that_counts
from controllers.stack.rules.previews import planning
from controllers.stack.rules.previews.decide import AttemptState
from controllers.stack.rules.status import project
from controllers.stack.rules.workspace import image_choice
from controllers.stack.rules.workspace.preparation import refusal_of_empty_program
from controllers.stack.run.records import Records
from controllers.stack.sources.branches import PollFailure
from controllers.stack.sources.git_hosts import GitHosts
from controllers.stack.workspace.connections import Connections
from controllers.stack.workspace.workspaces import is_passing_refusal
from fileserver.programs import Program
from kube.client import Client
from kube.errors import Conflict, KubeError, NotLeader, Unavailable
from kube.objects import PODS, Json, ObjectKey
from kube.store import Store

log = structlog.get_logger()
T = TypeVar("T")
WAIT_SECONDS = 300
"""How long an artifact may take to appear, and a pod to be admitted or to start."""
_POLL_SECONDS = 0.1
_RETRY_SECONDS = 5
_GIT_TRIES = 3


@dataclass(frozen=True)
class Services:
    client: Client
    installation: InstallationChecks
    connections: Connections
    git_hosts: GitHosts
    records: Records
    pods: Store[Pod]
    programs: Mapping[ObjectKey, Program]
    resolve_source: Callable[[Stack, SourceRef], Resolution]


class _AttemptFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Attempt:
    def __init__(
        self,
        services: Services,
        preview: StackPreview,
        stacks: Mapping[ObjectKey, Stack],
        basis: str,
    ) -> None:
        self._services = services
        self._preview = preview
        self._stack = stacks[preview.stack]
        name = random_name("plan", random.random())
        self._request = planning.request_for(self._stack, stacks, preview, name)
        self._previewed = Previewed(
            name=preview.key.name,
            uid=preview.uid,
            pull_request=preview.pull_request,
            state_changes=self._stack.status.state_changes,
        )
        self.preview_uid = preview.uid
        self.pod_key = preview_pod_key(preview, self._request.name_suffix)
        self.state = AttemptState(preview.generation, basis)

    async def run(self) -> None:
        """Make the plan, store its record, and put the result into `state`."""
        started_at = time.time()
        limit = time_limit_of(self._stack)
        report = None
        try:
            async with asyncio.timeout(limit):
                report = await self._plan()
            failure = planning.failure_in(report)
            needs_approval = planning.needs_approval(self._request, report)
            self._previewed = replace(self._previewed, needs_approval=needs_approval or None)
        except TimeoutError:
            failure = Failure(Reason.TIMEOUT, f"the preview has not ended within {limit} s")
        except _AttemptFailed as failed:
            failure = planning.explained(self._stack, failed.failure)
        except (Conflict, NotLeader, Unavailable):
            raise  # These pass, so the controller starts another attempt.
        except KubeError as error:
            failure = Failure(Reason.WORKSPACE_FAILED, f"the API server refuses it: {error}")
        except Exception as error:  # Each further attempt might cost a pod, and end the same way.
            log.exception("a preview has failed unexpectedly", object=str(self._preview.key))
            message = f"the manager has met a {type(error).__name__}, which its log has"
            failure = Failure(Reason.UPDATE_FAILED, message)
        attempt = replace(
            self._request.as_attempt(None, started_at),
            deployed_commit=deployed.deployed_commit(self._stack.status) or None,
        )
        ending = Ending(
            kind=self._request.kind,
            attempt=attempt,
            failure=failure,
            report=report,
            now=time.time(),
            random=0,
            previewed=self._previewed,
        )
        await self._services.records.create(self._stack, ending)
        self.state = self.state._replace(ending=ending)

    async def _plan(self) -> RunReport:
        from controllers.stack.run import preparing  # This imports gRPC, which is large.

        services = self._services
        stack = self._stack
        settings = await services.installation.pod_settings_for(stack)
        source = await self._find_source()
        request = self._request
        manifest, load, loaded = await self._load_in_new_pod(stack, source, settings)
        toolchain = image_choice.toolchain_for(stack.status, request, loaded, settings)
        if toolchain != stack.status.toolchain:  # The revision needs another image than the Stack.
            await self._remove_pod()
            stack = stack.with_status(project.with_toolchain(stack.status, toolchain))
            manifest, load, loaded = await self._load_in_new_pod(stack, source, settings)
        if loaded.unmerged:
            self._previewed = replace(self._previewed, unmerged=loaded.unmerged)

        selection = _unless_failed(
            planning.selection_after(stack, load, loaded, manifest, settings)
        )
        selected = _unless_failed(await preparing.select_stack(services.connections, selection))
        _unless_failed(refusal_of_empty_program(stack, selection, selected.resource_count))
        return await self._run(planning.start_of(stack, request, selection, settings))

    async def _load_in_new_pod(
        self, stack: Stack, source: Source, settings: PodSettings
    ) -> tuple[Json, LoadProject, ProjectLoaded]:
        """Start the pod, and load the source in it. The first result is the pod's manifest."""
        from controllers.stack.run import preparing

        services = self._services
        request = self._request
        manifest = build_preview_pod(
            stack, self._preview, self.pod_key, spec=request.spec, source=source, settings=settings
        )
        if isinstance(manifest, InvalidSpec):
            raise _AttemptFailed(Failure(Reason.SPEC_INVALID, manifest.message))
        pod = await self._start_pod(manifest)

        repository = repository_for_manager(request.origin, source)
        access = await services.git_hosts.access_for_agent(repository) if repository else {}
        load = LoadProject(pod.agent, request, time.time())
        loaded = _unless_failed(await preparing.load_project(services.connections, load, access))
        return manifest, load, loaded

    async def _remove_pod(self) -> None:
        """Delete the pod, and wait until its name is free for the next one."""
        await self._services.client.delete(PODS, self.pod_key, self._running_pod().uid)
        while self.pod_key in self._services.pods.records:
            await asyncio.sleep(_POLL_SECONDS)

    async def _find_source(self) -> Source:
        place = self._stack.origin.place
        if isinstance(place, GitRef):
            source = await self._source_in_git(place)
        else:
            assert isinstance(place, SourceRef)  # Any other Stack is refused.
            source = await self._artifact_in_place_of(place)
        inputs = replace(
            self._request.inputs,
            commit=source.revision,
            digest=digest_that_counts(self._stack, source),
        )
        self._request = replace(self._request, source=source, inputs=inputs)
        return source

    async def _source_in_git(self, git: GitRef) -> Source:
        revision = planning.revision_of(self._preview)
        commits = await self._commits_of(git, planning.refs_to_ask_for(git, revision))
        source = _unless_failed(planning.source_in_git(self._stack, git, revision, commits))
        self.state = self.state._replace(commit=source.revision)
        self._previewed = replace(self._previewed, base_commit=source.merge_into)
        return source

    async def _artifact_in_place_of(self, own: SourceRef) -> Source:
        preview = self._preview
        if preview.program_json:
            stored = self._services.programs.get(own.key)
            return _unless_failed(planning.source_of_program(preview, own.key.name, stored))
        self._previewed = replace(self._previewed, unmerged="flumi cannot merge an artifact")
        other = own._replace(key=own.key._replace(name=preview.source))
        deadline = time.time() + WAIT_SECONDS
        while not isinstance(found := self._services.resolve_source(self._stack, other), Source):
            if isinstance(found, Unresolved) and time.time() >= deadline:
                raise _AttemptFailed(Failure(Reason.SOURCE_UNAVAILABLE, found.message))
            await asyncio.sleep(_POLL_SECONDS)
        return found

    async def _commits_of(self, git: GitRef, refs: set[str]) -> dict[str, str]:
        if not refs:
            return {}
        tries = 0
        while True:
            found = await self._services.git_hosts.resolve(git.repository, refs)
            if not isinstance(found, PollFailure):
                return found
            tries += 1
            if tries == _GIT_TRIES or not found.is_brief:
                raise _AttemptFailed(Failure(Reason.SOURCE_UNAVAILABLE, found.message))
            await asyncio.sleep(_RETRY_SECONDS)

    async def _start_pod(self, manifest: Json) -> Pod:
        """Create the pod, and return it once its agent answers."""
        await self._create_pod(manifest)
        deadline = time.time() + WAIT_SECONDS
        while True:
            pod = self._running_pod()
            if pod.address and await self._services.connections.reach(pod.agent) is Answer.DONE:
                return pod
            if time.time() >= deadline:
                cause = pod.obstacle or "its agent cannot be reached"
                message = f"the preview's pod was not ready in {WAIT_SECONDS} s: {cause}"
                raise _AttemptFailed(Failure(Reason.WORKSPACE_FAILED, message))
            await asyncio.sleep(_POLL_SECONDS)

    async def _create_pod(self, manifest: Json) -> None:
        deadline = time.time() + WAIT_SECONDS
        while True:
            try:
                created = await self._services.client.create(PODS, manifest)
            except (Conflict, NotLeader, Unavailable):
                raise
            except KubeError as error:
                if not is_passing_refusal(error) or time.time() >= deadline:
                    message = f"cannot create the preview's pod: {error}"
                    raise _AttemptFailed(Failure(Reason.WORKSPACE_FAILED, message)) from None
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                self._services.pods.observe(Pod.from_object(created))
                return

    def _running_pod(self) -> Pod:
        pod = self._services.pods.records.get(self.pod_key)
        if pod and pod.is_in_service:
            return pod
        how = (pod and pod.ending) or "it was deleted"
        has_failed = pod and pod.ending and not pod.was_disrupted
        reason = Reason.WORKSPACE_FAILED if has_failed else Reason.POD_LOST
        raise _AttemptFailed(Failure(reason, f"the preview's pod has ended: {how}"))

    async def _run(self, start: StartRun) -> RunReport:
        from controllers.stack.run import calls

        connections = self._services.connections
        result = _unless_failed(await calls.start_run(connections, start))
        while not isinstance(result, RunReport) or result.state is RunState.RUNNING:
            if result is Answer.NO_SUCH_RUN:
                raise _AttemptFailed(Failure(Reason.POD_LOST, "the agent has lost the preview"))
            if result is Answer.NO_REPLY:
                await asyncio.sleep(1)
                self._running_pod()
            result = await calls.ask_about_run(connections, WaitForRun(start.agent, start.run_name))
        return result


def _unless_failed(result: T | Failure | AgentBusy) -> T:
    if isinstance(result, AgentBusy):  # Nobody else calls this agent, so it will not recover.
        raise _AttemptFailed(Failure(Reason.WORKSPACE_FAILED, result.message))
    if isinstance(result, Failure):
        raise _AttemptFailed(result)
    return result
