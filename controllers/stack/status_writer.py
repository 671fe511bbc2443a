"""The one place that writes a Stack's status, and reports what the write recorded."""

from dataclasses import replace

import structlog

from controllers.api.reasons import EventReason
from controllers.api.stack import FAILED, LastUpdate
from controllers.stack.metrics import RUN_SECONDS
from controllers.stack.record import STACKS, Stack, status_as_json
from controllers.stack.rules.actions import Notice
from controllers.stack.rules.decision import Decision
from kube.client import Client
from kube.events import Event, Recorder
from kube.store import Store

log = structlog.get_logger()


class StatusWriter:
    def __init__(self, client: Client, stacks: Store[Stack], recorder: Recorder) -> None:
        self._client = client
        self._stacks = stacks
        self._recorder = recorder

    async def write(self, stack: Stack, decision: Decision) -> Stack:
        """Return the Stack as it is now. Raise Conflict if it changed after it was observed."""
        status = decision.status
        if status is None or status == stack.status:
            return stack
        # The write is strict, because another CRD would silently drop the record of a run.
        fields = {"/status": status_as_json(status)}
        version = await self._client.patch(
            STACKS, stack.key, stack.version, fields, "status", strict=True
        )
        written = replace(stack, version=version, status=status)
        self._stacks.observe(written)
        for event in decision.events:
            self.send_event(written, event)
        if status.last_update and status.last_update != stack.status.last_update:
            _report_end(written, status.last_update, decision.run_seconds)
        return written

    def send_event(self, stack: Stack, event: Notice) -> None:
        if event.reason is EventReason.DESTROY_SKIPPED:  # A terminating namespace takes no Events.
            log.info("destroy skipped", object=str(stack.key), why=event.message)
        about = (STACKS, stack.key, stack.uid, stack.generation)
        self._recorder.record(Event(*about, event.type, event.reason.value, event.message))


def _report_end(stack: Stack, last: LastUpdate, run_seconds: float | None) -> None:
    about = {"object": str(stack.key), "run": last.name}
    if last.state == FAILED:
        log.warning("attempt failed", **about, reason=last.reason, error=last.message)
    else:
        log.info("run succeeded", **about)
    if run_seconds is not None:
        RUN_SECONDS.labels(last.type, last.state).observe(run_seconds)
