"""Watches each kind that some Stack takes its artifact from, for as long as one does."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from controllers.api.reasons import Reason
from controllers.stack.model.origin import PROGRAM_KIND, SourceKind, SourceRef
from controllers.stack.model.source import NotListed, Resolution, Unresolved, unavailable
from controllers.stack.model.stack import Stack
from controllers.stack.sources.flux_status import resolve_status
from controllers.stack.sources.sharing import Sharing
from controllers.stack.spec.source_checks import kind_problem
from fileserver.programs import Program
from kube.backoff import backoff
from kube.client import Client
from kube.codec import compact_json
from kube.conditions import READY, STALLED
from kube.discovery import find_resource
from kube.errors import KubeError
from kube.informer import Informer
from kube.objects import Json, ObjectKey
from kube.store import Index

_FIRST_RETRY_SECONDS = 0.5
_RECHECK_SECONDS = 5
_MAX_MESSAGE_LENGTH = 2048
_MAX_STATUS_BYTES = 32 * 2**10
_NOT_IN_FLUX_FORM = b"null"


@dataclass(frozen=True, slots=True)
class SourceObject:
    key: ObjectKey
    version: int
    generation: int
    status_json: bytes

    @classmethod
    def from_object(cls, obj: Json) -> "SourceObject":
        metadata = obj["metadata"]
        try:
            text = compact_json(_parts_used(obj.get("status") or {}))
        except (TypeError, AttributeError):  # A Stack may name any kind, with any status.
            text = _NOT_IN_FLUX_FORM
        if len(text) > _MAX_STATUS_BYTES:
            text = _NOT_IN_FLUX_FORM
        version = int(metadata["resourceVersion"])
        return cls(ObjectKey.of(obj), version, metadata.get("generation", 0), text)


def _parts_used(reported: Json) -> Json:
    """Drop what may be large from a status. Every object of the kind is held, used or not."""
    artifact = reported.get("artifact") or {}
    return {
        "observedGeneration": reported.get("observedGeneration"),
        "artifact": {name: value for name, value in artifact.items() if name != "metadata"},
        "conditions": [
            condition | {"message": str(condition.get("message", ""))[:_MAX_MESSAGE_LENGTH]}
            for condition in reported.get("conditions") or ()
            if condition.get("type") in (READY, STALLED)
        ],
    }


class _Watch:
    """The task that watches one kind, with its informer or the reason why it has none."""

    def __init__(self) -> None:
        self.informer: Informer[SourceObject] | None = None
        self.problem = ""
        self.task: asyncio.Task[None] | None = None


class SourceWatches:
    def __init__(
        self,
        client: Client,
        programs: Informer[Program],
        tasks: asyncio.TaskGroup,
        wake: Callable[[ObjectKey], None],
        watch_seconds: float,
        allows_sharing: bool,
    ) -> None:
        self._sharing = Sharing(allows_sharing, watches_all=not programs.namespace)
        self._client = client
        self._programs = programs
        self._tasks = tasks
        self._wake = wake
        self._watch_seconds = watch_seconds
        self._watches: dict[SourceKind, _Watch] = {}
        self._by_source = Index[Stack, SourceRef](_sources_of)
        self._by_kind = Index[Stack, SourceKind](_source_kinds_of)

    def note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        """Index the Stack's source, and stop the watch of a kind that has lost its last Stack."""
        self._by_source.update(key, old, new)
        self._by_kind.update(key, old, new)
        if old and old.source and not self._by_kind[old.source.kind]:
            unused = self._watches.pop(old.source.kind, None)
            if unused and unused.task:
                unused.task.cancel()

    def note_change(self, kind: SourceKind, source: ObjectKey, *_: object) -> None:
        """Wake the Stacks that use the source."""
        for key in self._by_source[SourceRef(kind, source)]:
            self._wake(key)

    def resolve(self, stack: Stack, reference: SourceRef) -> Resolution:
        """Say what the object offers now. The first use of a kind starts its watch."""
        kind, key = reference
        if refusal := self._sharing.refusal(stack.key, key):
            return refusal
        objects = self._objects_of(kind)
        if isinstance(objects, Unresolved | NotListed):
            return objects
        name = f"{kind.kind} {key.name if key.namespace == stack.key.namespace else key}"
        source = objects.get(key)
        if source is None:
            return unavailable(f"{name} not found")
        return resolve_status(name, source.generation, source.status_json)

    def project_of(self, stack: Stack) -> str | None:
        """Return the name of the Stack's project, if its source is a Program that exists."""
        if stack.source is None or stack.source.kind != PROGRAM_KIND:
            return None
        if self._sharing.refusal(stack.key, stack.source.key):
            return None
        program = self._programs.records.get(stack.source.key)
        return program.project_name if program else None

    def _objects_of(
        self, kind: SourceKind
    ) -> Mapping[ObjectKey, SourceObject | Program] | Unresolved | NotListed:
        if kind == PROGRAM_KIND:
            return self._programs.records
        if problem := kind_problem(kind):
            return Unresolved(Reason.SPEC_INVALID, problem)
        watch = self._watches.setdefault(kind, _Watch())
        if watch.task is None:
            name = f"{kind.kind}-informer"
            watch.task = self._tasks.create_task(self._follow(kind, watch), name=name)
        if watch.informer and watch.informer.synced.is_set():
            return watch.informer.records
        problem = watch.informer.problem if watch.informer else watch.problem
        return unavailable(problem, _RECHECK_SECONDS) if problem else NotListed()

    async def _follow(self, kind: SourceKind, watch: _Watch) -> None:
        failures = 0
        while True:
            try:
                watch.informer = Informer(
                    self._client,
                    await find_resource(self._client, kind.group, kind.version, kind.kind),
                    SourceObject.from_object,
                    namespace=self._programs.namespace,
                    watch_seconds=self._watch_seconds,
                    wait_for_crd=False,  # When the CRD returns, it may serve another version.
                )
                with watch.informer.listening(partial(self.note_change, kind)):
                    await watch.informer.run()
            except Exception as error:  # noqa: BLE001 - a Stack may name any API, however odd
                is_expected = isinstance(error, KubeError)
                watch.problem = str(error) if is_expected else f"cannot watch {kind.kind}"
                watch.informer = None
                failures += 1
                await asyncio.sleep(backoff(failures, _FIRST_RETRY_SECONDS, _RECHECK_SECONDS))


def _sources_of(stack: Stack) -> list[SourceRef]:
    return [stack.source] if stack.source else []


def _source_kinds_of(stack: Stack) -> list[SourceKind]:
    return [stack.source.kind] if stack.source else []
