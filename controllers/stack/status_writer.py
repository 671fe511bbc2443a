"""One pass's working copy of a Stack's status."""

from dataclasses import replace
from typing import Literal

from controllers.stack.outcomes import Outcome
from controllers.stack.record import FINALIZER, STACKS, Stack
from controllers.stack.status import findings_for
from kube import conditions
from kube.client import Client
from kube.codec import compact_json
from kube.events import Event, Recorder
from kube.informer import Informer
from kube.objects import Json, timestamp


class Draft:
    def __init__(
        self, stack: Stack, client: Client, stacks: Informer[Stack], recorder: Recorder
    ) -> None:
        self.stack = stack
        self.status = stack.status()
        self.needs_pod = False
        self._client = client
        self._stacks = stacks
        self._recorder = recorder
        self._events: list[Event] = []

    @property
    def last(self) -> Json:
        last: Json = self.status.get("lastUpdate", {})
        return last

    def announce(self, kind: Literal["Normal", "Warning"], reason: str, message: str) -> None:
        """The event is sent with the next write, so that it never tells of what was not saved."""
        stack = self.stack
        self._events.append(
            Event(STACKS, stack.key, stack.uid, stack.generation, kind, reason, message)
        )

    async def save(self, outcome: Outcome | None) -> bool:
        """Returns whether that changed anything. Raises Conflict if the Stack has changed."""
        stack, status = self.stack, self.status
        findings = findings_for(status, outcome)
        status["conditions"] = conditions.settle(status, findings, stack.generation, timestamp())
        status["observedGeneration"] = stack.generation
        status.pop("observedReconcileRequest", None)
        if stack.request:
            status["observedReconcileRequest"] = stack.request
        encoded = compact_json(status)
        if changed := encoded != stack.status_json:
            # Strict, or another CRD would drop the record of a run, and tell nobody.
            version = await self._client.patch(
                STACKS, stack.key, stack.version, {"/status": status}, "status", strict=True
            )
            self._advance(replace(stack, version=version, status_json=encoded))
        return changed

    async def add_finalizer(self) -> None:
        stack = self.stack
        if FINALIZER not in stack.finalizers:
            finalizers = (*stack.finalizers, FINALIZER)
            version = await self._set_finalizers(finalizers)
            self._advance(replace(stack, version=version, finalizers=finalizers))

    async def remove_finalizer(self) -> None:
        await self._set_finalizers(tuple(f for f in self.stack.finalizers if f != FINALIZER))
        self._send_events()

    async def _set_finalizers(self, finalizers: tuple[str, ...]) -> int:
        stack, fields = self.stack, {"/metadata/finalizers": finalizers}
        return await self._client.patch(STACKS, stack.key, stack.version, fields)

    def _advance(self, written: Stack) -> None:
        self.stack = written
        self._stacks.observe(written)
        self._send_events()

    def _send_events(self) -> None:
        while self._events:
            self._recorder.record(self._events.pop(0))
