"""A Program as the manager holds it. Its JSON is kept as bytes to save memory."""

import hashlib
from dataclasses import dataclass

import orjson

from fileserver.errors import InvalidProgram
from fileserver.render import RenderedArtifact, render
from fileserver.yaml_writer import TOO_DEEP
from kube.codec import compact_json
from kube.flux_annotations import alert_annotations
from kube.objects import Json, ObjectKey, Resource

PROGRAMS = Resource("pulumi.com", "v1", "programs", "Program")
REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"

_ENVELOPE = ("apiVersion", "kind", "metadata", "status")


@dataclass(frozen=True, slots=True)
class Program:
    key: ObjectKey
    version: int
    uid: str
    generation: int
    terminating: bool
    requested_at: str | None
    body_json: bytes
    """The body as JSON. It is empty if the body is nested too deeply to encode."""
    fingerprint: bytes
    """A hash of the name and body. Programs with the same fingerprint have the same artifact."""
    status_json: bytes
    project_name: str
    """The name of its Pulumi project. It is known even if the Program is invalid."""
    alert_annotations: tuple[tuple[str, str], ...]

    @classmethod
    def from_object(cls, obj: Json) -> "Program":
        metadata = obj["metadata"]
        try:
            body = compact_json(body_of(obj))
        except orjson.JSONEncodeError:
            body = b""
        return cls(
            key=ObjectKey.of(obj),
            version=int(metadata["resourceVersion"]),
            uid=metadata["uid"],
            generation=metadata["generation"],
            terminating="deletionTimestamp" in metadata,
            requested_at=(metadata.get("annotations") or {}).get(REQUESTED_AT),
            body_json=body,
            fingerprint=hashlib.sha256(f"{metadata['name']}\n".encode() + body).digest(),
            status_json=compact_json(obj.get("status") or {}),
            project_name=_name_given_in(obj.get("program")) or metadata["name"],
            alert_annotations=alert_annotations(metadata),
        )

    def status(self) -> Json:
        status: Json = orjson.loads(self.status_json)
        return status

    def advertises(self, digest: str) -> bool:
        """Tell whether the Program's status names this digest."""
        return (self.status().get("artifact") or {}).get("digest") == f"sha256:{digest}"

    def render(self) -> RenderedArtifact:
        if not self.body_json:
            raise InvalidProgram(TOO_DEEP)
        return render(self.key.name, orjson.loads(self.body_json))


def body_of(obj: Json) -> Json:
    """Return the object without apiVersion, kind, metadata and status."""
    return {key: obj[key] for key in obj if key not in _ENVELOPE}


def _name_given_in(program: object) -> str | None:
    name = program.get("name") if isinstance(program, dict) else None
    return name if isinstance(name, str) else None


def artifact_path(key: ObjectKey, digest: str) -> str:
    return f"programs/{key}/{digest}.tar.gz"
