"""The Stack object, and its status."""

from pydantic import Field

from controllers.api.stack_spec import StackSpec
from kube.conditions import Conditions
from kube.objects import Json
from kube.schema import Int64, Model, Timestamp, optional


class _Attempt(Model):
    name: str | None = optional("The run's id.")
    type: str | None = optional("up, preview or destroy.")
    generation: Int64 | None = optional("The generation that it is for.")
    reconcile_request: str | None = optional("The reconciliation request that it is for.")
    pod_uid: str | None = optional("The pod that it ran in.")


class CurrentUpdate(_Attempt):
    """The run in progress. It is written before the run starts."""

    commit: str | None = optional("The source's revision.")
    start_time: Timestamp | None = optional("When it started.")
    lock_holder: str | None = optional("How a lock of this run names its holder.")
    empty: bool | None = optional("Its program has no resources.")


class LastUpdate(_Attempt):
    """The last attempt that ended, whether or not Pulumi got to run."""

    state: str | None = optional("succeeded or failed.")
    reason: str | None = optional("Why it failed, in one word.")
    message: str | None = optional("Why it failed.")
    last_attempted_commit: str | None = optional("The source's revision.")
    last_successful_commit: str | None = optional("The last revision that succeeded.")
    permalink: str | None = optional("The run's page, if the backend has one.")
    last_resync_time: Timestamp | None = optional("When it ended.")
    failures: Int64 | None = optional(
        "Failures in a row for this generation, request and revision."
    )
    next_attempt_time: Timestamp | None = optional("When it will be tried again.")


class PastRun(Model):
    """One attempt."""

    name: str | None = optional("The run's id.")
    type: str | None = optional("up, preview or destroy.")
    state: str | None = optional("succeeded or failed.")
    commit: str | None = optional("The source's revision.")
    start_time: Timestamp | None = optional("When it started.")
    end_time: Timestamp | None = optional("When it ended.")
    changes: dict[str, int] | None = optional("Resources by what was done to them.")


class ProjectInfo(Model):
    """The project, as of the last success."""

    name: str = Field(description="Its name.")
    runtime: str = Field(description="Its runtime.")


class Identity(Model):
    """The Pulumi stack that this Stack manages. A destroy uses this, not the spec."""

    project: str = Field(description="The project's name.")
    runtime: str = Field(description="The project's runtime.")
    stack: str = Field(description="The stack's name.")
    backend: str = Field(description="The backend's URL; empty for Pulumi's default.")
    backend_digest: str | None = optional("Equal for URLs that lead to the same storage.")
    volume: str | None = optional("The claim that a file:// backend is on.")
    preview_only: bool | None = optional("It has only been previewed, so it may still change.")


class OwnedSecret(Model):
    """The Secret that holds the outputs."""

    name: str = Field(description="Its name.")
    uid: str = Field(description="Its uid.")


class StackStatus(Model):
    """What has been deployed."""

    observed_generation: Int64 | None = optional("The generation last examined.")
    observed_reconcile_request: str | None = optional("The reconciliation request last seen.")
    conditions: Conditions | None = optional("Ready, with Reconciling or Stalled when it is not.")
    current_update: CurrentUpdate | None = None
    last_update: LastUpdate | None = None
    history: list[PastRun] | None = optional("The last ten attempts, newest first.")
    identity: Identity | None = None
    inherited: bool | None = optional("Another operator ran it, before any identity was recorded.")
    project_info: ProjectInfo | None = None
    outputs: Json | None = optional("The outputs. One may read [secret] or [too large].")
    outputs_secret: OwnedSecret | None = None
    empty: bool | None = optional("The last successful update was of a program with no resources.")
    dead_lock_holder: str | None = optional(
        "The runs that were seen to die, one on a line. Their locks may be removed."
    )
    pending_operations: list[str] | None = optional("What an interrupted run left unfinished.")


class Stack(Model):
    """A Pulumi stack, kept deployed from a Program or a Flux source."""

    spec: StackSpec
    status: StackStatus | None = Field(
        None, json_schema_extra={"default": {"observedGeneration": -1}}
    )
