"""The status of an object that publishes an artifact: a Program, or a Flux source of any kind."""

from dataclasses import dataclass

from flumi.cluster.decoding import decode, read_leniently
from kube.conditions import Condition
from kube.objects import Json
from kube.schema import Value


@dataclass(frozen=True, slots=True, kw_only=True)
class PublishedArtifact(Value):
    url: str = ""
    revision: str = ""
    digest: str = ""
    size: int | None = None


@dataclass(frozen=True, slots=True)
class SourceCondition(Condition):
    """A source may be of any kind, so its conditions may lack fields that Flux's have."""

    reason: str = ""
    message: str = ""
    last_transition_time: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceStatus(Value):
    observed_generation: int | None = None
    last_handled_reconcile_at: str | None = None
    conditions: tuple[SourceCondition, ...] = ()
    artifact: PublishedArtifact | None = None

    def condition(self, condition_type: str) -> Condition | None:
        return next((each for each in self.conditions if each.type == condition_type), None)


def read_source_status(obj: Json) -> SourceStatus:
    return read_leniently(lambda source: decode(SourceStatus, source.get("status") or {}), obj)
