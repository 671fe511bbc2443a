"""Keeps each Program's status equal to what the file server serves."""

import time
from collections import Counter
from dataclasses import replace

import structlog

from controllers.program.status import desired_status, event_about, events_for
from fileserver.cache import ArtifactCache, RenderFailure, RenderResult
from fileserver.programs import PROGRAMS, Program
from kube.client import Client
from kube.codec import compact_json
from kube.errors import Conflict, KubeError, NotFound, NotLeader
from kube.events import Recorder
from kube.informer import Informer
from kube.objects import Json, ObjectKey, timestamp
from kube.workqueue import WorkQueue

log = structlog.get_logger()

NAME = "program-controller"

_FIELDS_THAT_FOLLOW_EDITS = ("observedGeneration", "lastHandledReconcileAt")
_MAX_REPAIRS = 10
_REPAIR_WINDOW_SECONDS = 10


class ProgramController:
    def __init__(
        self,
        client: Client,
        programs: Informer[Program],
        cache: ArtifactCache,
        recorder: Recorder,
        base_url: str,
    ) -> None:
        self._client = client
        self._programs = programs
        self._cache = cache
        self._recorder = recorder
        self._base_url = base_url
        self._repairs: Counter[ObjectKey] = Counter()
        self._counting_since = 0.0

    async def run(self, workers: int) -> None:
        queue = WorkQueue(NAME, self._reconcile)
        with self._programs.listening(lambda key, *_: queue.add(key)):
            await queue.run(workers)

    async def _reconcile(self, key: ObjectKey) -> None:
        program = self._programs.records.get(key)
        if program is None:
            return
        result = await self._cache.get(program)
        status = desired_status(program, result, self._base_url, timestamp())
        if compact_json(status) != program.status_json:
            self._limit_repairs(program, status)
            if await self._write(program, status):
                self._log_and_record_events(program, result, status)

    def _limit_repairs(self, program: Program, status: Json) -> None:
        """Raise if this status has been repaired too often.

        Two managers that each repair the other's status would otherwise write forever.
        """
        previous = program.status()
        now = time.monotonic()
        if any(previous.get(field) != status.get(field) for field in _FIELDS_THAT_FOLLOW_EDITS):
            return
        if now - self._counting_since > _REPAIR_WINDOW_SECONDS:
            self._repairs = Counter()
            self._counting_since = now
        self._repairs[program.key] += 1
        if self._repairs[program.key] > _MAX_REPAIRS:
            raise KubeError(
                "another writer keeps changing this status; check that every manager uses"
                " --leader-elect"
            )

    async def _write(self, program: Program, status: Json) -> bool:
        """Write the status. Return False if the Program no longer exists."""
        key = program.key
        try:
            version = await self._client.patch(
                PROGRAMS, key, program.version, {"/status": status}, subresource="status"
            )
        except NotFound:
            return False
        except (Conflict, NotLeader):
            raise
        except KubeError as error:
            # The status cannot be written, so report the failure as an Event.
            self._recorder.record(event_about(program, "Warning", "StatusWriteFailed", str(error)))
            raise
        # Update the cache now. Otherwise a reconcile could start from the old status before the
        # watch reports the new one.
        self._programs.observe(replace(program, version=version, status_json=compact_json(status)))
        return True

    def _log_and_record_events(self, program: Program, result: RenderResult, status: Json) -> None:
        about = {"object": str(program.key), "generation": program.generation}
        if isinstance(result, RenderFailure):
            log.warning("stalled", **about, reason=result.reason, error=result.message)
        else:
            log.info("published", **about, size=len(result.tarball))
        for event in events_for(program, result, status):
            self._recorder.record(event)
