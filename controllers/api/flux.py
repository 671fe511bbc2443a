"""The parts of Flux's source API that flumi writes."""

from pydantic import Field

from kube.objects import Resource
from kube.schema import Int64, Model, Timestamp

EXTERNAL_ARTIFACTS = Resource(
    "source.toolkit.fluxcd.io", "v1", "externalartifacts", "ExternalArtifact"
)
ARTIFACT_IN_STORAGE = "ArtifactInStorage"


class Artifact(Model):
    """The tarball of the Program's current generation, described as Flux's sources do."""

    path: str = Field(description="Path of the tarball on the file server.")
    url: str = Field(description="URL from which the tarball can be downloaded.")
    revision: str = Field(
        description="Revision of the artifact, as <generation>@sha256:<hash of the uncompressed"
        " tar>."
    )
    digest: str | None = Field(
        None,
        description="Digest of the tarball as it is downloaded, as sha256:<hash>.",
        pattern=r"^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$",
    )
    last_update_time: Timestamp = Field(description="Time when the tarball's content last changed.")
    size: Int64 | None = Field(None, description="Size of the tarball, in bytes.")
    metadata: dict[str, str] | None = Field(
        None, description="Artifact metadata, which Flux's API defines. flumi leaves it empty."
    )
