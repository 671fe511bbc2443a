"""The StackRun object, which records one run of a Stack and outlasts its pod."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from controllers.api.plans import (
    Counts,
    OmittedSteps,
    OverriddenWindow,
    PolicyViolation,
    Previewed,
    Steps,
)
from controllers.api.signatures import Signature
from kube.objects import Resource
from kube.schema import Int64, Model, Timestamp, Value, about

STACK_RUNS = Resource("pulumi.com", "v1", "stackruns", "StackRun")
STACK_UID = "pulumi.com/stack-uid"
RUN_TYPE = "pulumi.com/run-type"
RUN_STATE = "pulumi.com/run-state"
PLAN_ID = "pulumi.com/plan-id"
APPROVED_PLAN_ID = "pulumi.com/approved-plan-id"
CHANGED_NOTHING = "pulumi.com/changed-nothing"
OUTLIVES_STACK = "pulumi.com/outlives-stack"
LISTS_RESOURCES = "pulumi.com/lists-resources"
PREVIEW_UID = "pulumi.com/preview-uid"
PULL_REQUEST = "pulumi.com/pull-request"
OWN_RUNS = f"!{PREVIEW_UID}"
"""This selector leaves out the plans of StackPreviews, which are no part of a Stack's history."""

LABEL_VALUE = re.compile(r"[0-9A-Za-z]{1,63}")
"""The form of a plan's id. It is safe in a label and in a command."""

_Compressed = Annotated[str, Field(json_schema_extra={"format": "byte"})]


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRecord(Value):
    """What the run was, and how it ended. Secrets are masked in every field."""

    stack: Annotated[str, about("The name of the Stack.")]
    type: Annotated[str, about("up, preview, destroy, plan, plan-destroy or drift.")]
    cause: Annotated[str | None, about("Why the run started.")] = None
    generation: Annotated[Int64 | None, about("The Stack's generation that the run used.")] = None
    commit: Annotated[str | None, about("The revision of the source that the run used.")] = None
    deployed_commit: Annotated[
        str | None, about("The revision of the last update that succeeded before this run.")
    ] = None
    runtime: Annotated[str | None, about("The runtime of the project, such as yaml.")] = None
    start_time: Annotated[Timestamp | None, about("When the run started.")] = None
    end_time: Annotated[Timestamp | None, about("When the run ended.")] = None
    state: Annotated[str, about("succeeded, failed, or stopped if it met a step outside its plan.")]
    reason: Annotated[str | None, about("Why it failed or stopped, as one word.")] = None
    message: Annotated[str | None, about("Why it failed or stopped, as text.")] = None
    plan: Annotated[str | None, about("The id of the plan that the run made or followed.")] = None
    approval: Annotated[str | None, about("The id of the approval that the run used.")] = None
    previewed: Previewed | None = None
    approved_by: Signature | None = None
    rolled_back_by: Signature | None = None
    overridden_window: OverriddenWindow = None
    counts: Counts = None
    steps: Steps = None
    omitted_steps: OmittedSteps = None
    violations: Annotated[
        tuple[PolicyViolation, ...] | None,
        about("The first 20 violations of policies, with the mandatory ones first."),
    ] = None
    omitted_violations: Annotated[int | None, about("How many violations are not listed.")] = None
    log: Annotated[
        _Compressed | None, about("Pulumi's output, compressed with gzip. See `flumi logs --run`.")
    ] = None
    resources: Annotated[
        _Compressed | None,
        about("The stack's resources after the run, compressed with gzip. See `flumi tree`."),
    ] = None
    resource_count: Annotated[
        int | None, about("How many resources the stack had, including those not listed.")
    ] = None


class StackRun(Model):
    """The record of one run of a Stack. The manager creates it, and never changes it."""

    record: RunRecord
