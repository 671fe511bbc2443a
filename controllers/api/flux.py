"""The parts of Flux's source API that flumi writes."""

from pydantic import Field

from kube.objects import Resource
from kube.schema import Int64, Model, Timestamp

EXTERNAL_ARTIFACTS = Resource(
    "source.toolkit.fluxcd.io", "v1", "externalartifacts", "ExternalArtifact"
)
ARTIFACT_IN_STORAGE = "ArtifactInStorage"


class Artifact(Model):
    """The tarball of the current generation, in the form that Flux's sources use."""

    path: str = Field(description="Where it is on the file server.")
    url: str = Field(description="The advertised address and the path.")
    revision: str = Field(description="<generation>@sha256:<hash of the uncompressed tar>.")
    digest: str | None = Field(
        None,
        description="sha256:<hash of the bytes at the URL>.",
        pattern=r"^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$",
    )
    last_update_time: Timestamp = Field(description="When the content last changed.")
    size: Int64 | None = Field(None, description="The number of bytes at the URL.")
    metadata: dict[str, str] | None = Field(None, description="Part of Flux's form; left empty.")
