"""Mirrors each Program's published status into a Flux ExternalArtifact of the same name.

This is a separate controller, so that a missing CRD or a refused write never delays a Program.
Kubernetes' garbage collector deletes the ExternalArtifact when its Program is deleted.
"""

import asyncio
from dataclasses import dataclass

import orjson

from controllers.api.flux import EXTERNAL_ARTIFACTS
from controllers.program.status import event_about
from fileserver.programs import PROGRAMS, Program
from kube import conditions
from kube.client import Client
from kube.codec import compact_json
from kube.conditions import READY, SUCCEEDED, Finding
from kube.events import Recorder
from kube.informer import Informer
from kube.objects import Json, ObjectKey, owner_reference, timestamp
from kube.workqueue import WorkQueue

NAME = "externalartifact-controller"


@dataclass(frozen=True, slots=True)
class ExternalArtifact:
    key: ObjectKey
    version: int
    generation: int
    owners: list[Json]
    source: Json
    status_json: bytes

    @classmethod
    def from_object(cls, obj: Json) -> "ExternalArtifact":
        metadata = obj["metadata"]
        return cls(
            key=ObjectKey.of(obj),
            version=int(metadata["resourceVersion"]),
            generation=metadata["generation"],
            owners=metadata.get("ownerReferences") or [],
            source=(obj.get("spec") or {}).get("sourceRef") or {},
            status_json=compact_json(obj.get("status") or {}),
        )

    def belongs_to(self, program: Program) -> bool:
        """Tell whether the Program is this object's controller or, if it has none, its source.

        UIDs are not compared, so a recreated Program takes over the mirror of its predecessor.
        """
        claim = next((owner for owner in self.owners if owner.get("controller")), self.source)
        claim = {"apiVersion": PROGRAMS.api_version, "namespace": self.key.namespace} | claim
        return _source_of(program).items() <= claim.items()


class ExternalArtifactController:
    def __init__(
        self, client: Client, programs: Informer[Program], recorder: Recorder, watch_seconds: float
    ) -> None:
        self._client = client
        self._programs = programs
        self._recorder = recorder
        self._mirrors = Informer(
            client,
            EXTERNAL_ARTIFACTS,
            ExternalArtifact.from_object,
            namespace=programs.namespace,
            watch_seconds=watch_seconds,
        )

    async def run(self, workers: int) -> None:
        queue = WorkQueue(NAME, self._reconcile)

        def on_change(key: ObjectKey, *_: object) -> None:
            queue.add(key)

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._mirrors.run(), name="externalartifact-informer")
            await self._mirrors.synced.wait()
            with self._programs.listening(on_change), self._mirrors.listening(on_change):
                await queue.run(workers)

    async def _reconcile(self, key: ObjectKey) -> None:
        program = self._programs.records.get(key)
        if program is None or program.terminating:
            return
        published = program.status()
        if conditions.find(published, READY).get("observedGeneration") != program.generation:
            return  # Writing the Program's status will trigger another reconcile.
        mirror = self._mirrors.records.get(key) or await self._create(program)
        if not mirror.belongs_to(program):
            message = (
                f"ExternalArtifact {key} does not belong to this Program, so flumi leaves it alone"
            )
            event = event_about(program, "Warning", "ExternalArtifactConflict", message)
            self._recorder.record(event)
        elif _owner_of(program) not in mirror.owners or mirror.source != _source_of(program):
            # This write triggers another reconcile, which copies the status.
            await self._adopt(mirror, program)
        else:
            await self._copy_status(mirror, published)

    async def _create(self, program: Program) -> ExternalArtifact:
        manifest = {
            "apiVersion": EXTERNAL_ARTIFACTS.api_version,
            "kind": EXTERNAL_ARTIFACTS.kind,
            "metadata": {**program.key._asdict(), "ownerReferences": [_owner_of(program)]},
            "spec": {"sourceRef": _source_of(program)},
        }
        return ExternalArtifact.from_object(await self._client.create(EXTERNAL_ARTIFACTS, manifest))

    async def _adopt(self, mirror: ExternalArtifact, program: Program) -> None:
        others = [
            owner
            for owner in mirror.owners
            if not owner.get("controller") and owner["uid"] != program.uid
        ]
        fields = {
            "/metadata/ownerReferences": [*others, _owner_of(program)],
            "/spec": {"sourceRef": _source_of(program)},
        }
        await self._client.patch(EXTERNAL_ARTIFACTS, mirror.key, mirror.version, fields)

    async def _copy_status(self, mirror: ExternalArtifact, published: Json) -> None:
        ready = conditions.find(published, READY)
        serving = ready["status"] == "True" and "artifact" in published
        reason = SUCCEEDED if serving else "FetchFailed"
        finding = Finding(READY, serving, reason, ready["message"])
        previous = orjson.loads(mirror.status_json)
        settled = conditions.settle(previous, [finding], mirror.generation, timestamp())
        status = {"conditions": settled}
        if serving:
            status["artifact"] = published["artifact"]
        if status != previous:
            await self._client.patch(
                EXTERNAL_ARTIFACTS,
                mirror.key,
                mirror.version,
                {"/status": status},
                subresource="status",
            )


def _source_of(program: Program) -> Json:
    return {"apiVersion": PROGRAMS.api_version, "kind": PROGRAMS.kind, **program.key._asdict()}


def _owner_of(program: Program) -> Json:
    return owner_reference(PROGRAMS, program.key.name, program.uid)
