"""Runs blocking work in threads, and lets only one job at a time change the workspace.

A job belongs to the agent, and not to the call that started it. Even if that call is cancelled, the
job holds the workspace until Pulumi has exited.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import structlog

from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.errors import Busy, ShuttingDown
from agent.service.statuses import is_expected

log = structlog.get_logger()

T = TypeVar("T")

_MAX_PARALLEL_READS = 4


@dataclass(frozen=True, eq=False)
class Job(Generic[T]):
    name: str
    session: Session
    outcome: asyncio.Future[T]

    @property
    def stop(self) -> threading.Event:
        return self.session.stop

    async def wait(self, seconds: float | None = None) -> None:
        """Wait until the job ends, or for at most `seconds`. Cancelling this does not stop it."""
        await asyncio.wait([self.outcome], timeout=seconds)

    async def result(self) -> T:
        """Wait for the job's result. Cancelling this wait interrupts the job."""
        try:
            return await asyncio.shield(self.outcome)
        finally:
            self.stop.set()


class Jobs:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._changing: Job[Any] | None = None
        self._running: set[Job[Any]] = set()
        self._closed = False
        self._writer = ThreadPoolExecutor(1, "pulumi")
        self._readers = ThreadPoolExecutor(_MAX_PARALLEL_READS, "pulumi-read")

    async def read(self, name: str, work: Callable[[Session], T]) -> T:
        """Run work that does not change the workspace. It may overlap with any other job."""
        return await self._submit(self._readers, name, work).result()

    async def change(self, name: str, work: Callable[[Session], T]) -> T:
        """Run work that changes the workspace. Raise `Busy` if other such work is running."""
        await self.wait_for_interrupted_job()
        return await self.start(name, work).result()

    async def wait_for_interrupted_job(self) -> None:
        """Wait for a job that is being interrupted to end.

        Without this wait, a caller that cancels a call and at once makes another would be refused.
        """
        while (job := self._changing) and job.stop.is_set() and not job.outcome.done():
            await job.wait()

    def check_idle(self) -> None:
        if self._changing and not self._changing.outcome.done():
            raise Busy(f"the workspace is busy: {self._changing.name} is in progress")

    def start(self, name: str, work: Callable[[Session], T]) -> Job[T]:
        """Start work that changes the workspace, and return without waiting for it."""
        self.check_idle()
        job = self._submit(self._writer, name, work)
        self._changing = job
        log.info("started", operation=name)
        job.outcome.add_done_callback(lambda _: _log_outcome(job))
        return job

    def interrupt(self) -> None:
        """Interrupt every running job, and refuse new ones."""
        self._closed = True
        for job in self._running:
            job.stop.set()

    async def wait_for_all(self) -> None:
        for job in list(self._running):
            await job.wait()

    def _submit(
        self, threads: ThreadPoolExecutor, name: str, work: Callable[[Session], T]
    ) -> Job[T]:
        if self._closed:
            raise ShuttingDown("the agent is shutting down")
        session = Session(self.workspace, threading.Event(), _log_line)
        outcome = asyncio.get_running_loop().run_in_executor(threads, work, session)
        job = Job(name, session, outcome)
        self._running.add(job)
        job.outcome.add_done_callback(lambda _: self._forget(job))
        return job

    def _forget(self, job: Job[Any]) -> None:
        self._running.remove(job)
        # The caller may be gone, and asyncio logs a traceback for an error that nobody has read.
        job.outcome.exception()


def _log_line(line: str) -> None:
    if line.strip():
        log.info("pulumi", line=line)


def _log_outcome(job: Job[Any]) -> None:
    if (error := job.outcome.exception()) is None:
        log.info("succeeded", operation=job.name)
    elif is_expected(error):
        log.warning("failed", operation=job.name, error=str(error))
    else:
        log.error("failed", operation=job.name, exc_info=error)
