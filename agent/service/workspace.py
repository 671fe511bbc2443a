"""flumi.v1.WorkspaceService. Each method is the RPC of that name."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import cast

import structlog

from agent.errors import Interrupted, InvalidInput
from agent.fetch import Fetch
from agent.loading import Loader, Source
from agent.operations import Kind
from agent.project import write_empty_project
from agent.proto import workspace_pb2 as api
from agent.redaction import without_password
from agent.service import messages
from agent.service.jobs import Jobs
from agent.service.runs import Run, Runs
from agent.session import Session

log = structlog.get_logger()


class WorkspaceService:
    DESCRIPTOR = api.DESCRIPTOR.services_by_name["WorkspaceService"]

    def __init__(self, jobs: Jobs, runs: Runs) -> None:
        self._jobs = jobs
        self._runs = runs
        self._loader = Loader()

    async def load(self, request: api.LoadRequest) -> api.LoadResult:
        source = _source_in(request)
        choice = messages.stack_choice(request.stack) if request.HasField("stack") else None

        def load(session: Session) -> api.LoadResult:
            config = messages.config_items(request.config)
            installed = self._loader.load(session, source, choice, config, request.environments)
            return api.LoadResult(
                project_info=messages.project_info(session.workspace.project),
                installed=installed,
                backend_url=without_password(session.workspace.backend_url()),
            )

        return await self._jobs.change("load", load)

    async def start_run(self, request: api.StartRunRequest) -> api.Run:
        kind = request.WhichOneof("operation")
        if kind is None:
            raise InvalidInput("name one of preview, refresh, up and destroy")
        options = messages.options_in(getattr(request, kind))
        run = await self._runs.start_once(request.id, cast("Kind", kind), options)
        return _state_of(request.id, run)

    async def get_run(self, request: api.GetRunRequest) -> api.Run:
        return _state_of(request.id, self._runs.get(request.id))

    async def cancel_run(self, request: api.CancelRunRequest) -> api.Run:
        run = self._runs.get(request.id)
        run.job.stop.set()
        await run.job.ended()
        return _state_of(request.id, run)

    async def attach_run(self, request: api.AttachRunRequest) -> AsyncIterator[api.RunUpdate]:
        run, seen = self._runs.get(request.id), 0
        if not request.result_only:
            async with aclosing(run.events()) as events:
                async for event in events:
                    seen += 1
                    if seen > request.skip_events:
                        yield messages.event_in(api.RunUpdate(), event)
        await run.job.ended()
        result = run.job.outcome.result()
        fields = messages.result_fields(result, run.options, run.project)
        if request.result_only:
            del fields["stdout"], fields["stderr"]
        yield api.RunUpdate(result=api.RunResult(**fields, changes=result.changes))


def _source_in(request: api.LoadRequest) -> Source:
    match request.WhichOneof("source"):
        case "artifact":
            artifact = request.artifact
            fetch = Fetch(
                artifact.url, artifact.digest, lambda text: log.warning("fetch", line=text)
            )
            return Source(artifact.digest, artifact.dir, fetch.stage)
        case "empty_project":
            name, runtime = request.empty_project.name, request.empty_project.runtime
            return Source(
                f"{name} {runtime}", "", lambda to: write_empty_project(to, name, runtime)
            )
    raise InvalidInput("name an artifact or an empty project")


def _state_of(run_id: str, run: Run) -> api.Run:
    outcome = run.job.outcome
    if not outcome.done():
        return api.Run(id=run_id, state=api.Run.RUNNING)
    if isinstance(outcome.exception(), Interrupted):
        return api.Run(id=run_id, state=api.Run.CANCELLED)
    return api.Run(id=run_id, state=api.Run.FAILED if outcome.exception() else api.Run.SUCCEEDED)
