"""Reads what a source offers to deploy from a status in Flux's form. This is pure."""

from typing import Any

from pydantic import ConfigDict, ValidationError

from controllers.api.reasons import Reason
from controllers.stack.model.source import Source, Unresolved, unavailable
from kube.conditions import READY, STALLED
from kube.schema import Model

_ORIGIN_REVISION = "org.opencontainers.image.revision"
_MAX_REVISION_LENGTH = 500


# A Stack may name an object of any kind, so these models require as little as they can.
class _FluxCondition(Model):
    type: str | None = None
    status: Any = None
    message: Any = None
    observed_generation: int | None = None


class _FluxArtifact(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    url: str | None = None
    digest: str | None = None
    checksum: str | None = None
    revision: str | None = None
    metadata: Any = None

    @property
    def origin_revision(self) -> str | None:
        found = self.metadata.get(_ORIGIN_REVISION) if isinstance(self.metadata, dict) else None
        return found[:_MAX_REVISION_LENGTH] if isinstance(found, str) else None


class _FluxStatus(Model):
    observed_generation: int | None = None
    conditions: list[_FluxCondition] | None = None
    artifact: _FluxArtifact | None = None

    def condition(self, condition_type: str) -> _FluxCondition:
        """Return the condition of that type, or an empty one."""
        for condition in self.conditions or ():
            if condition.type == condition_type:
                return condition
        return _FluxCondition()


def resolve_status(name: str, generation: int, status_json: bytes) -> Source | Unresolved:
    """Return the artifact that the status offers, or why it offers none."""
    try:
        status = _FluxStatus.model_validate_json(status_json)
    except ValidationError:
        return unavailable(f"the status of {name} is not in the form that Flux's sources use")
    ready = status.condition(READY)
    stalled = status.condition(STALLED)
    complaint = f": {ready.message}" if ready.status == "False" else ""
    observed = status.observed_generation
    if observed is None:  # An ExternalArtifact has its observed generation only in its conditions.
        observed = ready.observed_generation
    if observed is not None and observed < generation:
        message = f"waiting for {name} to publish its generation {generation}{complaint}"
        return Unresolved(Reason.STACK_PROCESSING, message)
    if stalled.status == "True":
        return unavailable(f"{name} is stalled: {stalled.message}")
    artifact = status.artifact or _FluxArtifact()
    digest = artifact.digest or artifact.checksum
    if not (artifact.url and digest):
        return unavailable(f"{name} has no artifact with a digest{complaint}")
    revision = artifact.revision or digest
    return Source(artifact.url, digest, revision, origin_revision=artifact.origin_revision)
