"""Implements flumi.v1.WorkspaceService. Each public method handles the RPC of the same name."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import structlog

from agent import mounted_values
from agent.engine.exported_state import ExportedState
from agent.engine.inspection import inspect
from agent.engine.loading import Loader, SourceFiles, load_in_place
from agent.engine.operations import Kind
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.errors import Interrupted, InvalidInput
from agent.fetch.artifact import Fetch, InlineArtifact
from agent.git.access import SHARED_TRUST, Access
from agent.git.merge_record import MergeRecord
from agent.git.refs import is_commit
from agent.project import backends
from agent.project.project_file import write_empty_project
from agent.project.toolchains import missing_programs, toolchain_of
from agent.proto import workspace_pb2 as api
from agent.service import messages
from agent.service.jobs import Jobs
from agent.service.runs import Runs, TrackedRun
from agent.service.statuses import failure_of

log = structlog.get_logger()

T = TypeVar("T")

_SPAWN_POLL_SECONDS = 0.005
_STAMP_POLL_SECONDS = 0.02
_PENDING_LISTED = 20
_URN_CHARACTERS = 500


class WorkspaceService:
    DESCRIPTOR = api.DESCRIPTOR.services_by_name["WorkspaceService"]

    def __init__(self, jobs: Jobs, runs: Runs, transient: Sequence[Path]) -> None:
        self._transient = transient
        self._jobs = jobs
        self._runs = runs
        self._loader = Loader(transient)
        self._last_state: ExportedState | None = None
        """What the last load or inspection has read. The next call takes it."""

    async def load(self, request: api.LoadRequest) -> api.LoadResult:
        source = _source_in(request, self._jobs.workspace.root)
        if source:
            paths = tuple(request.paths.patterns) if request.HasField("paths") else None
            source = replace(source, paths=paths, policy_packs=tuple(request.policy_packs))
        choice = messages.stack_choice(request.stack) if request.HasField("stack") else None

        def load(session: Session) -> api.LoadResult:
            config = messages.config_items(request.config)
            environments = request.environments
            install = not request.skip_install
            if source is None:
                installed = load_in_place(session, choice, config, environments, install=install)
                return self._describe(session.workspace, installed=installed)
            installed = self._loader.load(
                session, source, choice, config, environments, install=install
            )
            hashed = self._loader.hashed_paths(source)
            result = self._describe(session.workspace, installed=installed)
            result.paths_digest = hashed.digest
            result.own_paths.extend(hashed.own_paths)
            if request.HasField("git"):
                result.MergeFrom(_describe_checkout(session.workspace.root, request.git))
            result.unmatched_paths.extend(hashed.unmatched)
            for omission in self._loader.omissions(source, request.unread_paths):
                result.omissions.add(**omission._asdict())
            return result

        return await self._jobs.change("load", partial(self._as_next_step, load))

    def _as_next_step(self, work: Callable[[Session], T], session: Session) -> T:
        session.last_state = self._take_state()
        result = work(session)
        self._last_state = session.last_state
        return result

    def _take_state(self) -> ExportedState | None:
        state = self._last_state
        self._last_state = None
        return state

    def _describe(self, workspace: Workspace, *, installed: bool) -> api.LoadResult:
        """Return what a load says about the project and its backend."""
        env = os.environ | workspace.env
        url = workspace.backend_url()
        real_url = backends.with_links_resolved(url)
        return api.LoadResult(
            project_info=messages.project_info(workspace.project),
            installed=installed,
            backend_url=workspace.redactor.url(url),
            backend_is_transient=backends.is_transient(url, self._transient),
            backend_digest=backends.url_digest(url),
            location_digest=backends.location_digest(real_url, env),
            state_folder=str(backends.state_folder(real_url) or ""),
            program_is_empty=workspace.project.is_empty(),
            toolchain=toolchain_of(workspace.project),
            missing_programs=missing_programs(workspace.project, env),
        )

    async def check_values(self, request: api.CheckValuesRequest) -> api.CheckValuesResult:
        while not mounted_values.have_stamp(request.stamp):  # The caller's deadline ends this wait.
            await asyncio.sleep(_STAMP_POLL_SECONDS)
        return api.CheckValuesResult(**mounted_values.changes_since_snapshot()._asdict())

    async def inspect_stack(self, request: api.InspectStackRequest) -> api.InspectStackResult:
        work = partial(inspect, asking_uid=request.uid, history=self._loader.take_history())
        found = await self._jobs.read("inspect", partial(self._as_next_step, work))
        masked = self._jobs.workspace.redactor.text
        listed = found.pending[:_PENDING_LISTED]
        return api.InspectStackResult(
            pending_operations=[
                f"{masked(urn)[:_URN_CHARACTERS]}, interrupted while {activity}"
                for urn, activity in listed
            ],
            pending_creates=sum(each.is_create for each in found.pending),
            owner_mark=found.owner.mark if found.owner else "",
            resource_count=found.resource_count,
            organization=found.organization,
        )

    async def start_run(self, request: api.StartRunRequest) -> api.Run:
        kind = request.WhichOneof("operation")
        self._loader.take_history()  # The run makes that history outdated.
        if kind is None:
            raise InvalidInput("the request must set an operation, such as up or preview")
        is_about_plan = request.plan_salt or request.plan_id
        plannable = ("up", "destroy") if request.plan_id else ("preview", "preview_destroy")
        if is_about_plan and not (request.plan_salt and kind in plannable):
            raise InvalidInput("a plan needs plan_salt, and plan_id only for an up or a destroy")
        options = messages.options_in(getattr(request, kind))
        options = replace(
            options,
            dead_lock_holder=request.dead_lock_holder,
            plan_salt=request.plan_salt,
            plan_id=request.plan_id,
            approval=request.approval,
            expected_id=request.expected_id,
            deployed_commit=request.deployed_commit,
            secret_places=tuple(request.secret_places),
        )
        run = await self._runs.start_once(
            request.id, cast("Kind", kind), options, self._take_state()
        )
        while not (_holder_is_final(run) or run.job.outcome.done()):
            await run.job.wait(_SPAWN_POLL_SECONDS)
        return await _state_of(request.id, run)

    async def get_run(self, request: api.GetRunRequest) -> api.Run:
        return await _state_of(request.id, self._runs.get(request.id))

    async def wait_run(self, request: api.GetRunRequest) -> api.Run:
        run = self._runs.get(request.id)
        await run.job.wait()
        return await _state_of(request.id, run)

    async def cancel_run(self, request: api.CancelRunRequest) -> api.Run:
        job = self._runs.get(request.id).job
        if request.force:
            job.session.command.force.set()
        job.stop.set()
        return await self.wait_run(api.GetRunRequest(id=request.id))

    async def attach_run(self, request: api.AttachRunRequest) -> AsyncIterator[api.RunUpdate]:
        run = self._runs.get(request.id)
        seen = 0
        async with aclosing(run.events()) as events:
            async for event in events:
                seen += 1
                if seen > request.skip_events:
                    yield messages.with_event(api.RunUpdate(), event)
        yield api.RunUpdate(result=_result_of(run))


def _source_in(request: api.LoadRequest, root: Path) -> SourceFiles | None:
    """Return the files that the request names, or None for a project that stays in place."""

    def warn(text: str) -> None:
        log.warning("fetch", line=text)

    match request.WhichOneof("source"):
        case "in_place":
            return None
        case "artifact":
            artifact = request.artifact
            fetch = (
                InlineArtifact(artifact.content, artifact.digest, warn)
                if artifact.content
                else Fetch(artifact.url, artifact.digest, warn)
            )
            return SourceFiles(fetch.identity, artifact.dir, partial(fetch.stage, target=root))
        case "git":
            from agent.git.checkout import Checkout

            git = request.git
            trust = {name: os.environ.get(name, "") for name in SHARED_TRUST}
            if not is_commit(git.commit):
                raise InvalidInput("git.commit must be a commit's full hash")
            access = Access.from_variables({**git.access, **trust})
            checkout = Checkout(
                git.url, git.commit, access, warn, shallow=git.shallow, merge_into=git.merge_into
            )
            return SourceFiles(checkout.identity, git.dir, partial(checkout.stage, target=root))
        case "empty_project":
            name = request.empty_project.name
            runtime = request.empty_project.runtime
            return SourceFiles(
                f"{name} {runtime}", "", lambda to, _: write_empty_project(to, name, runtime)
            )
    raise InvalidInput("the request must set one of artifact, git, in_place and empty_project")


def _describe_checkout(root: Path, git: api.GitCommit) -> api.LoadResult:
    from agent.git.history import tree_of

    if git.merge_into:
        record = MergeRecord.read(root)
        return api.LoadResult(git_tree=record.tree, unmerged=record.unmerged)
    return api.LoadResult(git_tree=tree_of(root, git.commit))


def _holder_is_final(run: TrackedRun) -> bool:
    """Return whether the Pulumi process that will hold the run's lock has started."""
    # The agent starts Pulumi again after it has removed a dead process's lock, or checked a plan.
    # The event log appears only once the last of these processes holds the lock.
    starts_twice = run.options.dead_lock_holder or run.options.plan_id
    may_start_again = starts_twice and not run.event_log.exists()
    return bool(run.job.session.command.lock_holder) and not may_start_again


def _result_of(run: TrackedRun, **overrides: Any) -> api.RunResult:
    result = run.job.outcome.result()
    fields = messages.result_fields(result, run.options, run.project) | overrides
    return api.RunResult(**fields, changes=result.changes, plan_id=result.plan_id)


async def _state_of(run_id: str, run: TrackedRun) -> api.Run:
    holder = run.job.session.command.lock_holder
    state = api.Run(id=run_id, state=api.Run.RUNNING, lock_holder=holder)
    if run.job.outcome.done():
        state.pending_operations.extend(await asyncio.to_thread(run.pending_operations))
        state.report.CopyFrom(run.report)
        if error := run.job.outcome.exception():
            state.state = api.Run.CANCELLED if isinstance(error, Interrupted) else api.Run.FAILED
            state.failure.CopyFrom(failure_of(error))
        else:
            state.state = api.Run.SUCCEEDED
            state.result.CopyFrom(_result_of(run, stdout="", stderr=""))
    return state
