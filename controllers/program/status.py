"""What a Program's status should be, and which events tell of a change. Pure functions."""

from collections.abc import Iterator
from typing import Literal

from controllers.api.flux import ARTIFACT_IN_STORAGE
from fileserver.cache import Outcome, Refusal
from fileserver.programs import PROGRAMS, Program, artifact_path
from fileserver.render import Artifact
from kube import conditions
from kube.conditions import READY, STALLED, SUCCEEDED, Finding
from kube.events import Event
from kube.objects import Json


def desired_status(program: Program, outcome: Outcome, base_url: str, now: str) -> Json:
    previous = program.status()
    status: Json = {"observedGeneration": program.generation}
    if handled := program.requested_at or previous.get("lastHandledReconcileAt"):
        status["lastHandledReconcileAt"] = handled
    if isinstance(outcome, Refusal):
        findings = [
            Finding(READY, False, outcome.reason, outcome.message),
            Finding(STALLED, True, outcome.reason, outcome.message),
        ]
    else:
        before = previous.get("artifact") or {}
        status["artifact"] = _advertise(program, outcome, base_url, before, now)
        message = f"serving revision {program.generation}@sha256:{outcome.content_digest[:12]}"
        findings = [
            Finding(kind, True, SUCCEEDED, message) for kind in (READY, ARTIFACT_IN_STORAGE)
        ]
    status["conditions"] = conditions.settle(previous, findings, program.generation, now)
    return status


def _advertise(program: Program, artifact: Artifact, base_url: str, before: Json, now: str) -> Json:
    path, digest = artifact_path(program.key, artifact.digest), f"sha256:{artifact.digest}"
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


def events_for(program: Program, outcome: Outcome, status: Json) -> Iterator[Event]:
    """Events are more widely readable than Programs, so they never hold a digest."""

    def event(kind: Literal["Normal", "Warning"], reason: str, message: str) -> Event:
        return Event(PROGRAMS, program.key, program.uid, program.generation, kind, reason, message)

    previous = program.status()
    if isinstance(outcome, Refusal):
        if previous.get("conditions") != status["conditions"]:
            yield event("Warning", outcome.reason, outcome.message)
    elif (previous.get("artifact") or {}).get("revision") != status["artifact"]["revision"]:
        yield event("Normal", "NewArtifact", f"published generation {program.generation}")
        if outcome.warning:
            yield event("Warning", "UnknownField", outcome.warning)
