"""The one place that writes a Stack's or a preview's status, and reports what it recorded."""

from dataclasses import replace

import structlog

from controllers.api.reasons import EventReason
from controllers.api.stack import FAILED, STACKS, status_as_json
from controllers.api.stack_preview import (
    STACK_PREVIEWS,
    PreviewStatus,
    StackPreview,
    preview_status_as_json,
)
from controllers.stack.alerts import alert_for
from controllers.stack.metrics import RUN_SECONDS
from controllers.stack.model.decision import Decision
from controllers.stack.model.events import Notice
from controllers.stack.model.kinds import Ending
from controllers.stack.model.stack import Stack
from controllers.stack.run.records import Records, summary_of
from kube.client import Client
from kube.events import Event, Recorder
from kube.store import Store

log = structlog.get_logger()

# An Event lasts an hour, and a terminating namespace takes none. No run's record tells of these.
_LOGGED = {
    EventReason.DESTROY_SKIPPED: "destroy skipped",
    EventReason.PLAN_REJECTED: "plan rejected",
    EventReason.ROLLBACK_REQUESTED: "rollback requested",
    EventReason.ROLLBACK_ENDED: "rollback ended",
}


class StatusWriter:
    def __init__(
        self, client: Client, stacks: Store[Stack], recorder: Recorder, records: Records
    ) -> None:
        self._client = client
        self._stacks = stacks
        self._recorder = recorder
        self._records = records

    async def write(self, stack: Stack, decision: Decision) -> Stack:
        """Write the decision's status if it is new, and return the Stack as it is now.

        Raise Conflict if the Stack has changed since it was observed.
        """
        status = decision.status
        if status is None or status == stack.status:
            return stack
        record_version = None
        if decision.ended:  # The record comes first, so that it exists once the status names it.
            record_version = await self._records.create(stack, decision.ended)
        # The write is strict, because another CRD would silently drop the record of a run.
        fields = {"/status": status_as_json(status)}
        version = await self._client.patch(
            STACKS, stack.key, stack.version, fields, "status", strict=True
        )
        written = replace(stack, version=version, status=status)
        self._stacks.observe(written)
        for event in decision.events:
            self.send_event(written, event)
        if decision.ended:
            _report_end(written, decision.ended, decision.run_seconds)
        if record_version:
            await self._records.prune(written, record_version)
        return written

    def send_event(self, stack: Stack, event: Notice) -> None:
        if logged_as := _LOGGED.get(event.reason):
            log.info(logged_as, object=str(stack.key), why=event.message)
        self._recorder.record(
            Event(
                resource=STACKS,
                key=stack.key,
                uid=stack.uid,
                generation=stack.generation,
                type=event.type,
                reason=event.reason.value,
                message=event.message,
                alert=alert_for(stack.status, event),
                annotations=stack.alert_annotations,
            )
        )


async def write_preview_status(
    client: Client, previews: Store[StackPreview], preview: StackPreview, status: PreviewStatus
) -> None:
    """Write the status if it is new. Raise Conflict if the preview has changed meanwhile."""
    if status == preview.status:
        return
    fields = {"/status": preview_status_as_json(status)}
    version = await client.patch(STACK_PREVIEWS, preview.key, preview.version, fields, "status")
    previews.observe(replace(preview, version=version, status=status))
    if status.run and status.run != preview.status.run:
        log.info("preview ended", object=str(preview.key), run=status.run, state=status.state)


def _report_end(stack: Stack, ending: Ending, run_seconds: float | None) -> None:
    """Log the end of the attempt, and add its duration to the metrics."""
    write = log.warning if ending.state == FAILED else log.info
    run = ending.attempt
    write("run ended", object=str(stack.key), run=run.name, record=summary_of(stack, ending))
    if run_seconds is not None:
        RUN_SECONDS.labels(run.type, ending.state).observe(run_seconds)
