"""Status conditions as kstatus and Flux read them."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from kube.objects import Json
from kube.schema import Int64, Timestamp, Value, about

READY = "Ready"
RECONCILING = "Reconciling"
STALLED = "Stalled"
SUCCEEDED = "Succeeded"


@dataclass(frozen=True, slots=True)
class Condition(Value):
    """One aspect of the object's state."""

    type: Annotated[str, about("The aspect that this condition describes, such as Ready.")]
    status: Annotated[Literal["True", "False", "Unknown"], about("Whether the condition holds.")]
    reason: Annotated[str, about("The cause of this status, as one word for programs to read.")]
    message: Annotated[str, about("The cause of this status, as text for people to read.")]
    last_transition_time: Annotated[Timestamp, about("When this condition's status last changed.")]
    observed_generation: Annotated[
        Int64 | None, about("The object's generation when this condition was set.")
    ] = None


Conditions = Annotated[
    tuple[Condition, ...],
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
    """Return the condition of that type, or an empty mapping if there is none."""
    conditions = status.get("conditions") or ()
    return next((each for each in conditions if each.get("type") == condition_type), {})


def settle(previous: Json, findings: list[Finding], generation: int, now: str) -> list[Json]:
    """Turn findings into conditions. One whose status is unchanged keeps its transition time."""
    conditions = []
    for finding in findings:
        status = str(finding.holds)
        before = find(previous, finding.type)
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
