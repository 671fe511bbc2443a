"""Pure functions that compute a Program's status and the Events that report a change to it."""

from collections.abc import Iterator
from typing import Literal

from controllers.api.flux import ARTIFACT_IN_STORAGE
from fileserver.cache import RenderFailure, RenderResult
from fileserver.programs import PROGRAMS, Program, artifact_path
from fileserver.render import RenderedArtifact
from kube import conditions
from kube.conditions import READY, STALLED, SUCCEEDED, Finding
from kube.events import Event
from kube.objects import Json


def desired_status(program: Program, result: RenderResult, base_url: str, now: str) -> Json:
    previous = program.status()
    status: Json = {"observedGeneration": program.generation}
    if handled := program.requested_at or previous.get("lastHandledReconcileAt"):
        status["lastHandledReconcileAt"] = handled
    if isinstance(result, RenderFailure):
        findings = [
            Finding(READY, False, result.reason, result.message),
            Finding(STALLED, True, result.reason, result.message),
        ]
    else:
        before = previous.get("artifact") or {}
        status["artifact"] = _artifact_status(
            program, result, base_url=base_url, before=before, now=now
        )
        message = f"serving revision {program.generation}@sha256:{result.content_digest[:12]}"
        findings = [
            Finding(kind, True, SUCCEEDED, message) for kind in (READY, ARTIFACT_IN_STORAGE)
        ]
    status["conditions"] = conditions.settle(previous, findings, program.generation, now)
    return status


def _artifact_status(
    program: Program, artifact: RenderedArtifact, base_url: str, before: Json, now: str
) -> Json:
    path = artifact_path(program.key, artifact.digest)
    digest = f"sha256:{artifact.digest}"
    content = f"@sha256:{artifact.content_digest}"
    unchanged = before.get("revision", "").endswith(content) or before.get("digest") == digest
    return {
        "path": path,
        "url": f"{base_url}/{path}",
        "revision": f"{program.generation}{content}",
        "digest": digest,
        "size": len(artifact.tarball),
        "lastUpdateTime": before.get("lastUpdateTime", now) if unchanged else now,
    }


def events_for(program: Program, result: RenderResult, status: Json) -> Iterator[Event]:
    """Yield the Events for a change of status.

    They never contain a digest, because more users can read Events than Programs.
    """
    previous = program.status()
    if isinstance(result, RenderFailure):
        if previous.get("conditions") != status["conditions"]:
            warning = event_about(program, "Warning", result.reason, result.message)
            yield warning._replace(alert={}, annotations=program.alert_annotations)
    elif (previous.get("artifact") or {}).get("revision") != status["artifact"]["revision"]:
        message = f"published generation {program.generation}"
        yield event_about(program, "Normal", "NewArtifact", message)
        if result.warning:
            yield event_about(program, "Warning", "UnknownField", result.warning)


def event_about(
    program: Program, event_type: Literal["Normal", "Warning"], reason: str, message: str
) -> Event:
    return Event(
        resource=PROGRAMS,
        key=program.key,
        uid=program.uid,
        generation=program.generation,
        type=event_type,
        reason=reason,
        message=message,
    )
