"""Makes one preview's plan: find the source, start a pod, load, select and plan.

The only run that this starts is a plan. The controller deletes the pod afterwards.
"""

import asyncio
import random
import time
from collections.abc import Mapping
from dataclasses import replace

import structlog

from controllers.api.plans import Previewed
from controllers.api.reasons import Reason
from controllers.api.stack_preview import StackPreview
from controllers.stack.model.actions import LoadProject
from controllers.stack.model.kinds import Ending
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.requests import random_name
from controllers.stack.model.results import (
    Failure,
    ProjectLoaded,
    RunReport,
)
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod.pod_spec import InvalidSpec
from controllers.stack.pod.preview_pod import build_preview_pod, preview_pod_key, time_limit_of
from controllers.stack.pod.project_source import repository_for_manager
from controllers.stack.previews.pod import AttemptPod
from controllers.stack.previews.services import AttemptFailed, Services, unless_failed
from controllers.stack.previews.source import find_source
from controllers.stack.rules import deployed
from controllers.stack.rules.inputs.current import digest_that_counts
from controllers.stack.rules.previews import planning
from controllers.stack.rules.previews.decide import AttemptState
from controllers.stack.rules.status import project
from controllers.stack.rules.workspace import image_choice
from controllers.stack.rules.workspace.preparation import refusal_of_empty_program
from kube.errors import Conflict, KubeError, NotLeader, Unavailable
from kube.objects import Json, ObjectKey

log = structlog.get_logger()
_PODS_TRIED = 2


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
        self.pod = AttemptPod(services, preview_pod_key(preview, self._request.name_suffix))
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
        except AttemptFailed as failed:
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
        """Make the plan. A pod that is lost, as in a drain, gets one successor."""
        settings = await self._services.installation.pod_settings_for(self._stack)
        source = await find_source(self._services, self._stack, self._preview)
        self._note_source(source)
        pods_tried = 0
        while True:
            try:
                return await self._plan_in_new_pod(source, settings)
            except AttemptFailed as failed:
                pods_tried += 1
                if failed.failure.reason is not Reason.POD_LOST or pods_tried == _PODS_TRIED:
                    raise

    def _note_source(self, source: Source) -> None:
        digest = digest_that_counts(self._stack, source)
        inputs = replace(self._request.inputs, commit=source.revision, digest=digest)
        self._request = replace(self._request, source=source, inputs=inputs)
        unmerged = "flumi cannot merge an artifact" if self._preview.source else None
        self._previewed = replace(self._previewed, base_commit=source.merge_into, unmerged=unmerged)
        if self._preview.revision:
            self.state = self.state._replace(commit=source.revision)

    async def _plan_in_new_pod(self, source: Source, settings: PodSettings) -> RunReport:
        from controllers.stack.run import preparing  # This imports gRPC, which is large.

        stack = self._stack
        request = self._request
        manifest, load, loaded = await self._load_in_new_pod(stack, source, settings)
        toolchain = image_choice.toolchain_for(stack.status, request, loaded, settings)
        if toolchain != stack.status.toolchain:  # The revision needs another image than the Stack.
            stack = stack.with_status(project.with_toolchain(stack.status, toolchain))
            manifest, load, loaded = await self._load_in_new_pod(stack, source, settings)
        if loaded.unmerged:
            self._previewed = replace(self._previewed, unmerged=loaded.unmerged)

        connections = self._services.connections
        selection = unless_failed(planning.selection_after(stack, load, loaded, manifest, settings))
        selected = unless_failed(await preparing.select_stack(connections, selection))
        unless_failed(refusal_of_empty_program(stack, selection, selected.resource_count))
        return await self.pod.plan(planning.start_of(stack, request, selection, settings))

    async def _load_in_new_pod(
        self, stack: Stack, source: Source, settings: PodSettings
    ) -> tuple[Json, LoadProject, ProjectLoaded]:
        """Start the pod, and load the source in it. The first result is the pod's manifest."""
        from controllers.stack.run import preparing

        services = self._services
        request = self._request
        manifest = build_preview_pod(
            stack, self._preview, self.pod.key, spec=request.spec, source=source, settings=settings
        )
        if isinstance(manifest, InvalidSpec):
            raise AttemptFailed(Failure(Reason.SPEC_INVALID, manifest.message))
        pod = await self.pod.start(manifest)

        repository = repository_for_manager(request.origin, source)
        access = await services.git_hosts.access_for_agent(repository) if repository else {}
        load = LoadProject(pod.agent, request, time.time())
        loaded = unless_failed(await preparing.load_project(services.connections, load, access))
        return manifest, load, loaded
