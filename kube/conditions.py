"""Status conditions as kstatus and Flux read them."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from kube.objects import Json
from kube.schema import Int64, Model, Timestamp

READY = "Ready"
RECONCILING = "Reconciling"
STALLED = "Stalled"
SUCCEEDED = "Succeeded"


class Condition(Model):
    """One aspect of the object's state."""

    type: str = Field(description="The aspect, such as Ready or Stalled.")
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(description="Why, in one word, for programs.")
    message: str = Field(description="Why, for people.")
    last_transition_time: Timestamp = Field(description="When status last changed.")
    observed_generation: Int64 | None = Field(None, description="The generation that it describes.")


Conditions = Annotated[
    list[Condition],
    Field(
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}
    ),
]


class Finding(NamedTuple):
    type: str
    holds: bool
    reason: str
    message: str


def find(status: Json, condition_type: str) -> Json:
    """That condition, or an empty mapping."""
    return next((c for c in status.get("conditions") or () if c.get("type") == condition_type), {})


def settle(previous: Json, findings: list[Finding], generation: int, now: str) -> list[Json]:
    """The conditions for those findings. One whose status stays keeps its transition time."""
    conditions = []
    for finding in findings:
        status, before = str(finding.holds), find(previous, finding.type)
        since = before.get("lastTransitionTime") if before.get("status") == status else None
        conditions.append(
            {
                "type": finding.type,
                "status": status,
                "reason": finding.reason,
                "message": finding.message,
                "observedGeneration": generation,
                "lastTransitionTime": since or now,
            }
        )
    return conditions
