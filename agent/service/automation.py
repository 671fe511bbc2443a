"""Implements agent.AutomationService. Each public method handles the RPC of the same name."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from agent.engine import stacks
from agent.engine.operations import Kind
from agent.engine.session import Session
from agent.proto import automation_pb2 as api
from agent.redaction import without_password
from agent.service import messages
from agent.service.jobs import Jobs
from agent.service.runs import Runs


class AutomationService:
    DESCRIPTOR = api.DESCRIPTOR.services_by_name["AutomationService"]

    def __init__(self, jobs: Jobs, runs: Runs) -> None:
        self._jobs = jobs
        self._runs = runs

    async def who_am_i(self, _: api.WhoAmIRequest) -> api.WhoAmIResult:
        def ask(session: Session) -> api.WhoAmIResult:
            with session.diagnosing():
                me = session.automation().who_am_i()
            url = without_password(me.url or "")
            return api.WhoAmIResult(user=me.user, organizations=me.organizations, url=url)

        return await self._jobs.read("whoami", ask)

    async def pulumi_version(self, _: api.PulumiVersionRequest) -> api.PulumiVersionResult:
        return api.PulumiVersionResult(version=str(self._jobs.workspace.version))

    async def info(self, _: api.InfoRequest) -> api.InfoResult:
        entry = await self._jobs.read("info", stacks.describe)
        return api.InfoResult(summary=messages.stack_summary(entry))

    async def install(self, _: api.InstallRequest) -> api.InstallResult:
        await self._jobs.change("install", stacks.install)
        return api.InstallResult()

    async def select_stack(self, request: api.SelectStackRequest) -> api.SelectStackResult:
        def select(session: Session) -> dict[str, Any]:
            stacks.select(session, messages.stack_choice(request))
            return stacks.describe(session)

        entry = await self._jobs.change("select", select)
        return api.SelectStackResult(summary=messages.stack_summary(entry))

    async def set_all_config(self, request: api.SetAllConfigRequest) -> api.SetAllConfigResult:
        def configure(session: Session) -> None:
            session.workspace.selected_stack()  # This raises if there is none.
            stacks.set_config(session, messages.config_items(request.config))

        await self._jobs.change("config", configure)
        return api.SetAllConfigResult()

    async def add_environments(
        self, request: api.AddEnvironmentsRequest
    ) -> api.AddEnvironmentsResult:
        names = list(request.environment)
        await self._jobs.change("environments", lambda s: stacks.add_environments(s, names))
        return api.AddEnvironmentsResult()

    def preview(self, request: api.PreviewRequest) -> AsyncIterator[api.PreviewStream]:
        return self._stream("preview", request, api.PreviewStream)

    def refresh(self, request: api.RefreshRequest) -> AsyncIterator[api.RefreshStream]:
        return self._stream("refresh", request, api.RefreshStream)

    def up(self, request: api.UpRequest) -> AsyncIterator[api.UpStream]:
        return self._stream("up", request, api.UpStream)

    def destroy(self, request: api.DestroyRequest) -> AsyncIterator[api.DestroyStream]:
        return self._stream("destroy", request, api.DestroyStream)

    async def _stream(self, kind: Kind, request: Any, envelope: Any) -> AsyncIterator[Any]:
        """Start a run, and stream its events and its result. Ending the call interrupts it."""
        run = await self._runs.start(kind, messages.options_in(request))
        try:
            async with aclosing(run.events()) as events:
                async for event in events:
                    yield messages.with_event(envelope(), event)
            result = run.job.outcome.result()
            yield envelope(result=messages.result_fields(result, run.options, run.project))
        finally:
            run.job.stop.set()
            run.forget()
