"""Keeps track of runs and their events. A run is an up, a refresh, a destroy or a preview."""

import asyncio
import itertools
import re
from collections import deque
from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace
from pathlib import Path

from agent import lock_report
from agent.engine import operations
from agent.engine.diagnosis import pending_operations
from agent.engine.drift import own_drift
from agent.engine.event_log import Event, read_batch, unfinished_steps
from agent.engine.exported_state import ExportedState
from agent.engine.operations import Kind, OperationOptions, OperationResult, changes_state
from agent.engine.plans.planner import Planner
from agent.engine.session import Session
from agent.errors import InvalidInput, RunIdTaken, RunNotFound, UpdateConflict
from agent.project.project_file import Project
from agent.proto.workspace_pb2 import RunReport
from agent.redaction import Redactor
from agent.service.jobs import Job, Jobs
from agent.service.reports import if_possible, report_of

RUNS_KEPT = 8
_IDS_KEPT = 1000
_DEAD_HOLDERS_KEPT = 20

_ID = re.compile(r"[A-Za-z0-9_.-]{1,253}")
_POLL_SECONDS = 0.025
_PREVIEWED: dict[Kind, Kind] = {"preview": "up", "preview_destroy": "destroy"}


@dataclass
class TrackedRun:
    kind: Kind
    options: OperationOptions
    project: Project
    job: Job[OperationResult]
    event_log: Path
    redactor: Redactor
    report: RunReport
    """What the run did or would do. The job fills this in as it ends."""
    readers: int = 0
    forgotten: bool = False

    async def events(self) -> AsyncGenerator[Event]:
        """Yield all of the run's events from the first, as they happen, until the run ends."""
        offset = 0
        self.readers += 1
        try:
            while True:
                # Check this before reading, so that the last events are not missed.
                ended = self.job.outcome.done()
                batch, offset = await asyncio.to_thread(self._read, offset)
                for event in batch:
                    yield event
                if not batch:
                    if ended:
                        return
                    await self.job.wait(_POLL_SECONDS)
        finally:
            self.readers -= 1
            self._remove_log_if_unused()

    def pending_operations(self) -> list[str]:
        """Return what this run or an earlier one left unfinished. The run must have ended."""
        return if_possible("pending operations", self._pending_operations) or []

    def forget(self) -> None:
        """Delete the event log once the run has ended and nobody is reading it."""
        self.forgotten = True
        self.job.outcome.add_done_callback(lambda _: self._remove_log_if_unused())

    def _pending_operations(self) -> list[str]:
        pending = pending_operations(self.event_log)
        if changes_state(self.kind) and self.job.outcome.exception():
            pending += unfinished_steps(self.event_log)
        return [self.redactor.text(operation) for operation in dict.fromkeys(pending)]

    def _read(self, offset: int) -> tuple[list[Event], int]:
        batch, offset = read_batch(self.event_log, offset)
        return [self.job.session.mask_event(event) for event in batch], offset

    def _remove_log_if_unused(self) -> None:
        if self.forgotten and not self.readers and self.job.outcome.done():
            self.event_log.unlink(missing_ok=True)


class Runs:
    def __init__(self, jobs: Jobs, folder: Path) -> None:
        self._jobs = jobs
        self._logs = (folder / f"events-{number}" for number in itertools.count())
        self._planner = Planner(folder)
        self._by_id: dict[str, TrackedRun] = {}
        self._started_ids: deque[str] = deque(maxlen=_IDS_KEPT)
        self._dead_holders: deque[str] = deque(maxlen=_DEAD_HOLDERS_KEPT)

    async def start(self, kind: Kind, options: OperationOptions) -> TrackedRun:
        """Start a run that has no id. Only the caller can follow it."""
        await self._jobs.wait_for_interrupted_job()
        # This caller cannot name dead lock holders, so the agent names those that it saw end.
        dead = "\n".join(self._dead_holders)
        return self._start(kind, kind, replace(options, dead_lock_holder=dead))

    async def start_once(
        self, run_id: str, kind: Kind, options: OperationOptions, state: ExportedState | None
    ) -> TrackedRun:
        """Start a run with this id, or return the run that was already started with it.

        `state` is what the steps before the run have read.
        """
        if not _ID.fullmatch(run_id):
            raise InvalidInput('id must be 1 to 253 letters, digits, "_", "." or "-"')
        if run_id not in self._started_ids:
            await self._jobs.wait_for_interrupted_job()
        if run_id not in self._started_ids:
            self._by_id[run_id] = self._start(
                f"{kind} {run_id}", kind, options, state, reports=True
            )
            self._started_ids.append(run_id)
            if len(self._by_id) > RUNS_KEPT:
                self._by_id.pop(next(iter(self._by_id))).forget()
        run = self._by_id.get(run_id)
        if run is None:
            raise RunIdTaken(f"run {run_id} has already run, and its result is no longer kept")
        if (run.kind, run.options) != (kind, options):
            raise RunIdTaken(f"run {run_id} was already started with a different request")
        return run

    def get(self, run_id: str) -> TrackedRun:
        if run_id not in self._by_id:
            raise RunNotFound(f"there is no run {run_id[:253]!r} among the last {RUNS_KEPT} runs")
        return self._by_id[run_id]

    def _start(
        self,
        name: str,
        kind: Kind,
        options: OperationOptions,
        state: ExportedState | None = None,
        *,
        reports: bool = False,
    ) -> TrackedRun:
        workspace = self._jobs.workspace
        event_log = next(self._logs)
        self._jobs.check_idle()
        workspace.selected_stack()  # This raises if there is none.
        report = RunReport()

        def operate(session: Session) -> OperationResult:
            session.last_state = state
            result = None
            try:
                result = self._operate(session, kind, options, event_log)
            finally:
                if reports:
                    report.CopyFrom(report_of(session, kind, options, event_log, result))
                session.last_state = None  # The session is kept with the run's result.
            return result

        job = self._jobs.start(name, operate)
        if kind != "preview":  # Older versions of Pulumi take a lock for the other previews.
            job.outcome.add_done_callback(lambda _: self._note_dead_holder(job))
        return TrackedRun(
            kind=kind,
            options=options,
            project=workspace.project,
            job=job,
            event_log=event_log,
            redactor=workspace.redactor,
            report=report,
        )

    def _operate(
        self, session: Session, kind: Kind, options: OperationOptions, event_log: Path
    ) -> OperationResult:
        def run(chosen: OperationOptions) -> OperationResult:
            return operations.run(session, kind, chosen, event_log, reveal_secrets=True)

        dead = lock_report.without_living(options.dead_lock_holder)
        options = replace(options, dead_lock_holder=dead)
        if options.plan_id:
            return self._planner.carry_out(session, kind, options, run)
        if options.plan_salt:
            return self._planner.make(session, _PREVIEWED[kind], options, event_log)
        result = run(options)
        if kind == "preview_refresh":
            return replace(result, steps=own_drift(session, event_log))
        return result

    def _note_dead_holder(self, job: Job[OperationResult]) -> None:
        error = job.outcome.exception()
        holder = job.session.command.lock_holder
        if holder and error and not isinstance(error, UpdateConflict):
            self._dead_holders.append(holder)
