"""The parts of a Stack's status, and of a StackRun, that describe changes to resources."""

from dataclasses import dataclass
from typing import Annotated

from controllers.api.inputs import Inputs
from controllers.api.locks import Locks
from controllers.api.signatures import Signature
from kube.schema import Int64, Timestamp, Value, about


@dataclass(frozen=True, slots=True, kw_only=True)
class Step(Value):
    """A change to one resource. It names properties, but never shows their values."""

    op: Annotated[
        str,
        about(
            "create, update, replace, delete, import, amend or refresh. A failed step may be read."
        ),
    ]
    urn: Annotated[str, about("The URN of the resource.")]
    properties: Annotated[
        tuple[str, ...] | None, about("The names of up to 20 properties that change.")
    ] = None
    more_properties: Annotated[int | None, about("How many more properties change.")] = None
    effects: Annotated[
        tuple[str, ...] | None, about("Any of deletesFirst, forgets, oldCopy and unprotects.")
    ] = None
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
PathsDigest = Annotated[str | None, about("A hash of the source's files that spec.paths selects.")]
Guard = Annotated[
    str | None,
    about("What overrules spec.approval for the Stack's own run: Rollback, Rejection or Adoption."),
]
OverriddenWindow = Annotated[
    str | None, about("The window or freeze that the approver has let the run pass.")
]


@dataclass(frozen=True, slots=True, kw_only=True)
class PolicyViolation(Value):
    """A resource, or the stack, that a policy of a policy pack objects to."""

    pack: Annotated[str, about("The name of the policy pack.")]
    policy: Annotated[str, about("The name of the policy.")]
    level: Annotated[str, about("mandatory, which stops the run, or advisory.")]
    urn: Annotated[str | None, about("The URN of the resource.")] = None
    message: Annotated[str | None, about("The policy's own words.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Rounds(Inputs):
    """The runs in a row that have stopped at a step outside their plans. Each is planned again."""

    count: Annotated[int, about("How many there have been with these inputs.")]
    refusal: Annotated[str, about("The step at which the last one stopped, in Pulumi's words.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan(Inputs):
    """What an update or a destroy would change."""

    id: Annotated[str, about("The value of pulumi.com/approved-plan that approves this plan.")]
    run: Annotated[str, about("The name of the StackRun that made the plan.")]
    type: Annotated[str, about("The run that is planned: up or destroy.")]
    time: Annotated[Timestamp | None, about("When the plan was made.")] = None
    counts: Counts = None
    steps: Steps = None
    omitted_steps: OmittedSteps = None
    needs_approval: Annotated[bool | None, about("True if it may run only once approved.")] = None
    guard: Guard = None
    confirmed: Annotated[
        bool | None, about("True if the plan was made again after its approval, with the same id.")
    ] = None
    paths_digest: PathsDigest = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Previewed(Value):
    """What a StackPreview has planned."""

    name: Annotated[str, about("The name of the StackPreview.")]
    uid: Annotated[str, about("The uid of the StackPreview.")]
    pull_request: Annotated[Int64 | None, about("The number of its pull request.")] = None
    base_commit: Annotated[
        str | None, about("The commit of the followed branch that the revision was merged into.")
    ] = None
    unmerged: Annotated[
        str | None, about("Why that merge could not be had. The revision was planned as it is.")
    ] = None
    state_changes: Annotated[
        Int64 | None, about("The Stack's status.stateChanges when the preview began.")
    ] = None
    needs_approval: Annotated[
        bool | None, about("True if the same plan will need approval after the merge.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class EarlyApproval(Value):
    """The approval of a preview's plan. It lets a later plan run if that has the same id."""

    plan: Annotated[str, about("The id of the plan.")]
    request: Annotated[str, about("A hash of the annotation. Another one approves the plan anew.")]
    approved_by: Signature | None = None
    withdrawn: Annotated[
        bool | None,
        about("True if the plan has been rejected since, or its pull request has ended."),
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Rejection(Value):
    """The plan that a person has rejected. It is kept until another change takes its place."""

    plan: Plan
    rejected_by: Signature | None = None
    holds_next_plan: Annotated[
        bool | None,
        about("True if the next plan needs approval, as the rejected one would have run without."),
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
