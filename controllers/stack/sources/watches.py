"""Watches whatever kinds the Stacks take their artifacts from."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from controllers.stack.outcomes import Stalled, in_progress
from controllers.stack.record import PROGRAM_KIND, SourceKind, Stack
from fileserver.programs import Program
from kube import conditions
from kube.backoff import backoff
from kube.client import Client
from kube.codec import compact_json
from kube.discovery import find_resource
from kube.errors import KubeError
from kube.informer import Informer
from kube.objects import Json, ObjectKey

_RECHECK_SECONDS = 5


class Artifact(NamedTuple):
    url: str
    digest: str
    revision: str


@dataclass(frozen=True, slots=True)
class Source:
    key: ObjectKey
    version: int
    generation: int
    status_json: bytes

    @classmethod
    def from_object(cls, obj: Json) -> "Source":
        metadata, status = obj["metadata"], obj.get("status")
        kept = ("observedGeneration", "conditions", "artifact")
        try:
            text = compact_json({k: status[k] for k in kept if k in status} if status else {})
        except (orjson.JSONEncodeError, TypeError):  # Any kind may be named, with any status.
            text = b"{}"
        version = int(metadata["resourceVersion"])
        return cls(ObjectKey.of(obj), version, metadata.get("generation", 0), text)


class _Watch:
    def __init__(self) -> None:
        self.informer: Informer[Source] | None = None
        self.problem = ""
        self.task: asyncio.Task[None] | None = None


class Sources:
    def __init__(
        self,
        client: Client,
        programs: Informer[Program],
        tasks: asyncio.TaskGroup,
        wake: Callable[[ObjectKey], None],
        watch_seconds: float,
    ) -> None:
        self._client = client
        self._programs = programs
        self._tasks = tasks
        self._wake = wake
        self._watch_seconds = watch_seconds
        self._watches: dict[SourceKind, _Watch] = {}
        self._users: dict[SourceKind, dict[ObjectKey, set[ObjectKey]]] = {}

    def note_stack(self, key: ObjectKey, old: Stack | None, new: Stack | None) -> None:
        before, after = old and old.source, new and new.source
        if after:
            self._users.setdefault(after[0], {}).setdefault(after[1], set()).add(key)
        if before and before != after:
            kind, source = before
            self._users[kind][source].remove(key)
            if not self._users[kind][source]:
                del self._users[kind][source]
            if not self._users[kind]:
                del self._users[kind]
                if (watch := self._watches.pop(kind, None)) and watch.task:
                    watch.task.cancel()

    def note_change(self, kind: SourceKind, source: ObjectKey) -> None:
        for key in self._users.get(kind, {}).get(source, ()):
            self._wake(key)

    def artifact_for(self, stack: Stack) -> Artifact:
        if stack.source is None:
            raise Stalled("SourceUnavailable", "the Stack names neither programRef nor fluxSource")
        kind, key = stack.source
        source = self._records_of(kind).get(key)
        name = f"{kind.kind} {key.name}"
        if source is None:
            raise Stalled("SourceUnavailable", f"{name} not found")
        try:
            return _artifact_in(orjson.loads(source.status_json), source.generation, name)
        except (AttributeError, TypeError):
            raise Stalled("SourceUnavailable", f"{name} has no status of Flux's form") from None

    def _records_of(self, kind: SourceKind) -> dict[ObjectKey, Source] | dict[ObjectKey, Program]:
        if kind == PROGRAM_KIND:
            return self._programs.records
        # The core group is ruled out too: the manager must never be made to list Secrets.
        if not ObjectKey(kind.version, kind.group).is_valid():
            raise Stalled(
                "SpecInvalid", "spec.fluxSource.sourceRef.apiVersion must be GROUP/VERSION"
            )
        watch = self._watches.setdefault(kind, _Watch())
        watch.task = watch.task or self._tasks.create_task(self._follow(kind, watch))
        if watch.informer and watch.informer.synced.is_set():
            return watch.informer.records
        if problem := watch.informer.problem if watch.informer else watch.problem:
            raise Stalled("SourceUnavailable", problem, recheck=_RECHECK_SECONDS)
        raise NotYetKnown

    async def _follow(self, kind: SourceKind, watch: _Watch) -> None:
        failures = 0
        while True:
            try:
                watch.informer = Informer(
                    self._client,
                    await find_resource(self._client, *kind),
                    Source.from_object,
                    namespace=self._programs.namespace,
                    watch_seconds=self._watch_seconds,
                    wait_for_crd=False,  # Another version may serve the kind by then.
                )
                with watch.informer.listening(lambda key, *_: self.note_change(kind, key)):
                    await watch.informer.run()
            except Exception as error:  # noqa: BLE001 - a Stack may name any API, however odd
                problem = (
                    str(error) if isinstance(error, KubeError) else f"cannot follow {kind.kind}"
                )
                watch.informer, watch.problem = None, problem
                failures += 1
                await asyncio.sleep(backoff(failures, 0.5, _RECHECK_SECONDS))


class NotYetKnown(Exception):
    """The kind is still being listed. It says nothing of the Stack, so no status is written."""


def _artifact_in(status: Json, generation: int, name: str) -> Artifact:
    ready = conditions.find(status, conditions.READY)
    # An ExternalArtifact has the observed generation in its conditions only.
    observed = (ready | status).get("observedGeneration", generation)
    complaint = f": {ready.get('message')}" if ready.get("status") == "False" else ""
    if observed < generation:
        raise in_progress(f"waiting for {name} to publish its generation {generation}{complaint}")
    if (stalled := conditions.find(status, conditions.STALLED)).get("status") == "True":
        raise Stalled("SourceUnavailable", f"{name} is stalled: {stalled.get('message')}")
    fields = status.get("artifact") or {}
    digest = fields.get("digest") or fields.get("checksum")
    if not (fields.get("url") and digest):
        raise Stalled("SourceUnavailable", f"{name} has no artifact with a digest{complaint}")
    return Artifact(str(fields["url"]), str(digest), str(fields.get("revision") or digest))
