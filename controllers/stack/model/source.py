"""What a Stack's source offers to deploy, read from a status in Flux's form. This is pure."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ConfigDict, ValidationError

from controllers.api.reasons import Reason
from controllers.api.stack import DeployedSource
from controllers.stack.spec.origin import SourceKind
from kube.conditions import READY, STALLED
from kube.objects import ObjectKey
from kube.schema import Model

GIT, LOCAL = "git", "local"

_ORIGIN_REVISION = "org.opencontainers.image.revision"
_MAX_REVISION_LENGTH = 500


class Source(NamedTuple):
    """One version of a project. Every kind of source resolves to this."""

    url: str
    digest: str
    revision: str
    kind: str | None = None
    """This is GIT for a commit, LOCAL for a project in the pod, and None for an artifact."""
    ref: str | None = None
    """The full name of the branch or tag at which a poll has found the commit."""
    origin_revision: str | None = None
    """The git revision that an OCI artifact was built from, if the artifact names one."""

    def as_deployed(self) -> DeployedSource:
        return DeployedSource(self.url, self.digest, self.revision, self.kind)


IN_POD = Source("", "", "", LOCAL)


class Unresolved(NamedTuple):
    """The source has nothing to deploy now."""

    reason: Reason
    message: str
    recheck: float | None = None


@dataclass(frozen=True)
class NotListed:
    """The manager is still listing the objects of the source's kind, or a repository's refs."""

    recheck: float = 0.2


Resolution = Source | Unresolved | NotListed


class Sharing(NamedTuple):
    """Whether a Stack may use a source in another namespace."""

    is_allowed: bool
    watches_all: bool

    def refusal(self, stack: ObjectKey, source: ObjectKey) -> Unresolved | None:
        if source.namespace == stack.namespace or (self.is_allowed and self.watches_all):
            return None
        why = "but the manager watches only this one"
        if not self.is_allowed:
            why = "and the manager runs without --allow-cross-namespace-sources"
        return Unresolved(Reason.SPEC_INVALID, f"the source is in another namespace, {why}")


# A Stack may name an object of any kind, so these models require as little as they can.
class _Condition(Model):
    type: str | None = None
    status: Any = None
    message: Any = None
    observed_generation: int | None = None


class _Artifact(Model):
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


class _Status(Model):
    observed_generation: int | None = None
    conditions: list[_Condition] | None = None
    artifact: _Artifact | None = None

    def condition(self, kind: str) -> _Condition:
        return next((c for c in self.conditions or () if c.type == kind), None) or _Condition()


def unavailable(message: str, recheck: float | None = None) -> Unresolved:
    return Unresolved(Reason.SOURCE_UNAVAILABLE, message, recheck)


def resolve_status(name: str, generation: int, status_json: bytes) -> Source | Unresolved:
    try:
        status = _Status.model_validate_json(status_json)
    except ValidationError:
        return unavailable(f"the status of {name} is not in the form that Flux's sources use")
    ready, stalled = status.condition(READY), status.condition(STALLED)
    complaint = f": {ready.message}" if ready.status == "False" else ""
    observed = status.observed_generation
    if observed is None:  # An ExternalArtifact has its observed generation only in its conditions.
        observed = ready.observed_generation
    if observed is not None and observed < generation:
        message = f"waiting for {name} to publish its generation {generation}{complaint}"
        return Unresolved(Reason.STACK_PROCESSING, message)
    if stalled.status == "True":
        return unavailable(f"{name} is stalled: {stalled.message}")
    artifact = status.artifact or _Artifact()
    digest = artifact.digest or artifact.checksum
    if not (artifact.url and digest):
        return unavailable(f"{name} has no artifact with a digest{complaint}")
    revision = artifact.revision or digest
    return Source(artifact.url, digest, revision, origin_revision=artifact.origin_revision)


def kind_problem(kind: SourceKind) -> str | None:
    """This also rules out the core group, so that no Stack can make the manager list Secrets."""
    if ObjectKey(kind.version, kind.group).is_valid():
        return None
    return "spec.fluxSource.sourceRef.apiVersion must be GROUP/VERSION"
