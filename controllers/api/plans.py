"""The parts of a Stack's status, and of a StackRun, that describe changes to resources."""

from dataclasses import dataclass
from typing import Annotated

from controllers.api.inputs import Inputs
from controllers.api.locks import Locks
from kube.schema import Timestamp, Value, about


@dataclass(frozen=True, slots=True, kw_only=True)
class Step(Value):
    """A change to one resource. It names properties, but never shows their values."""

    op: Annotated[
        str,
        about("create, update, replace, delete or import. A failed step may be read or refresh."),
    ]
    urn: Annotated[str, about("The URN of the resource.")]
    properties: Annotated[
        tuple[str, ...] | None, about("The names of up to 20 properties that change.")
    ] = None
    more_properties: Annotated[int | None, about("How many more properties change.")] = None
    failed: Annotated[
        bool | None, about("True if the step began and failed. The counts leave it out.")
    ] = None


Steps = Annotated[
    tuple[Step, ...] | None, about("The first of the changes, with the destructive ones first.")
]
Counts = Annotated[
    dict[str, int] | None,
    about("The number of changes for each operation, including those that are not listed."),
]
OmittedSteps = Annotated[int | None, about("How many changes are not listed.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan(Inputs):
    """What the run that is due would change. It is removed when that run starts."""

    id: Annotated[str, about("The value of pulumi.com/approved-plan that approves this plan.")]
    run: Annotated[str, about("The name of the StackRun that made the plan.")]
    type: Annotated[str, about("The run that is planned: up or destroy.")]
    time: Annotated[Timestamp | None, about("When the plan was made.")] = None
    counts: Counts = None
    steps: Steps = None
    omitted_steps: OmittedSteps = None
    needs_approval: Annotated[bool | None, about("True if spec.approval holds it back.")] = None
    confirmed: Annotated[
        bool | None, about("True if the plan was made again after its approval, with the same id.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Drift(Value):
    """How the real resources differ from the state, as of the last check that succeeded."""

    run: Annotated[str | None, about("The name of the StackRun of that check.")] = None
    time: Annotated[Timestamp | None, about("When that check ended.")] = None
    counts: Counts = None
    resources: Annotated[
        tuple[Step, ...] | None,
        about("The first of the drifted resources. The op is update, or delete if it is gone."),
    ] = None
    omitted_resources: Annotated[
        int | None, about("How many drifted resources are not listed.")
    ] = None
    last_attempt_time: Annotated[
        Timestamp | None, about("When the last check ended, even if it failed.")
    ] = None
    request: Annotated[
        str | None, about("The value of pulumi.com/drift-request when the last check began.")
    ] = None
    error: Annotated[str | None, about("Why the last check failed, if it did.")] = None
    locks: Locks = None
