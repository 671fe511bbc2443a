"""The Stack object and its status."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated

from pydantic import Field, TypeAdapter

from controllers.api.inputs import Inputs
from controllers.api.locks import Locks
from controllers.api.plans import (
    Drift,
    EarlyApproval,
    Guard,
    OverriddenWindow,
    PathsDigest,
    Plan,
    Rejection,
    Rounds,
)
from controllers.api.signatures import Signature, SignedRequest
from controllers.api.stack_spec import StackSpec
from kube.conditions import Condition, Conditions
from kube.objects import Json, Resource
from kube.schema import Int64, Model, Timestamp, Value, about

STACKS = Resource("pulumi.com", "v1", "stacks", "Stack")
OLDER_VERSIONS = ("v1alpha1",)
"""The API server also serves Stacks in these versions, with the same schema."""
FINALIZER = "finalizer.stack.pulumi.com"
SUCCEEDED = "succeeded"
FAILED = "failed"
STOPPED = "stopped"
"""The state of a run that has met a step outside its plan. It has not failed."""
TOO_LARGE = "[too large]"

_RunName = Annotated[str | None, about("The name of the run: its type and a random suffix.")]
_RunType = Annotated[
    str | None, about("The type of the run: up, preview, destroy, plan, plan-destroy or drift.")
]
_RunState = Annotated[str | None, about("How the attempt ended: succeeded or failed.")]
_Revision = Annotated[str | None, about("The revision of the source for this run.")]
_StartTime = Annotated[Timestamp | None, about("When the attempt started.")]
_EndTime = Annotated[Timestamp | None, about("When the attempt ended.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Attempt(Inputs):
    name: _RunName = None
    type: _RunType = None
    pod_uid: Annotated[str | None, about("The uid of the workspace pod that has the run.")] = None
    origin_revision: Annotated[
        str | None, about("The git revision that the source's OCI artifact was built from.")
    ] = None
    paths_digest: PathsDigest = None
    approved_by: Signature | None = None
    rolled_back_by: Signature | None = None
    overridden_window: OverriddenWindow = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CurrentUpdate(_Attempt):
    """The run in progress. The manager writes this before it starts the run."""

    start_time: _StartTime = None
    lock_holder: Annotated[
        str | None, about("The host and process id that this run's lock names as its holder.")
    ] = None
    empty: Annotated[bool | None, about("True if the run's program has no resources.")] = None
    cause: Annotated[str | None, about("Why the run started.")] = None
    plan: Annotated[str | None, about("The id of the plan that the run is held to.")] = None
    approval: Annotated[str | None, about("The id of the approval that the run uses.")] = None
    plans_rejected: Annotated[
        Int64 | None, about("The value of status.plansRejected when the run started.")
    ] = None
    guard: Guard = None
    deployed_commit: Annotated[
        str | None, about("The revision of the last update that succeeded before this run.")
    ] = None
    refresh: Annotated[bool | None, about("True if the run refreshes the state first.")] = None
    drift_request: Annotated[
        str | None, about("The value of pulumi.com/drift-request when a drift check began.")
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PodUse(Value):
    """The last use of the workspace pod after lastUpdate, such as for a plan or a drift check."""

    name: _RunName = None
    state: _RunState = None
    pod_uid: Annotated[str | None, about("The uid of the workspace pod that it used.")] = None
    end_time: _EndTime = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Hold(Value):
    """The answer to the annotation pulumi.com/hold, with which `flumi pulumi` holds runs off."""

    id: Annotated[str, about("The id in the annotation.")]
    pod_uid: Annotated[str | None, about("The uid of the pod that is ready for commands.")] = None
    stack: Annotated[str | None, about("The name of the Pulumi stack to use there.")] = None
    state_only: Annotated[
        str | None, about("Why no command may run the program. Commands on the state still may.")
    ] = None
    error: Annotated[str | None, about("Why the pod could not be prepared.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LastUpdate(_Attempt):
    """The last attempt that ended. It may have failed before Pulumi started."""

    state: _RunState = None
    reason: Annotated[str | None, about("Why the attempt failed, as one word.")] = None
    message: Annotated[str | None, about("Why the attempt failed, as text.")] = None
    locks: Locks = None
    commit: Annotated[_Revision, Field(alias="lastAttemptedCommit")] = None
    last_successful_commit: Annotated[
        str | None, about("The revision of the last run that succeeded, even if it was a preview.")
    ] = None
    seen_commit: Annotated[
        str | None, about("A later revision that needed no run, as it changes none of spec.paths.")
    ] = None
    seen_digest: Annotated[
        str | None, about("That revision's digest, if the revision alone does not identify it.")
    ] = None
    permalink: Annotated[
        str | None, about("The URL of the run's web page, if the backend has one.")
    ] = None
    last_resync_time: _EndTime = None
    failures: Annotated[
        Int64 | None,
        about("How many attempts in a row failed with this generation, request and revision."),
    ] = None
    next_attempt_time: Annotated[
        Timestamp | None, about("When the manager retries. It is absent if no retry is planned.")
    ] = None

    @property
    def covered_inputs(self) -> Inputs:
        """The inputs that need no further run: this attempt's, with any revision it has skipped."""
        if not self.seen_commit:
            return self
        return replace(self, commit=self.seen_commit, digest=self.seen_digest)


@dataclass(frozen=True, slots=True, kw_only=True)
class SelectedFiles(Value):
    """What spec.paths selects in one git commit. The manager compares later commits with it."""

    generation: Annotated[Int64, about("The edit whose spec.paths has selected the files.")]
    commit: Annotated[str, about("The commit in which status.ownPaths were found.")]
    digest: Annotated[str, about("A hash of the selected files.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class PastRun(Value):
    """One attempt that has ended."""

    name: _RunName = None
    type: _RunType = None
    state: Annotated[
        str | None, about("succeeded, failed, or stopped if it met a step outside its plan.")
    ] = None
    commit: _Revision = None
    start_time: _StartTime = None
    end_time: _EndTime = None
    changes: Annotated[
        dict[str, int] | None,
        about("The number of resources for each operation, such as create, update or same."),
    ] = None


@dataclass(frozen=True, slots=True)
class ProjectInfo(Value):
    """The Pulumi project of the last successful run."""

    name: Annotated[str, about("The name of the project, from Pulumi.yaml.")]
    runtime: Annotated[str, about("The runtime of the project, such as yaml or python.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity(Value):
    """The Pulumi stack that this Stack manages. A destroy targets it, even if the spec changed."""

    project: Annotated[str, about("The name of the Pulumi project.")]
    runtime: Annotated[str, about("The runtime of the Pulumi project.")]
    stack: Annotated[str, about("The name of the Pulumi stack.")]
    backend: Annotated[str, about("The URL of the state backend. Empty means Pulumi's default.")]
    backend_digest: Annotated[
        str | None, about("A hash of the backend's URL without its credentials and access options.")
    ] = None
    location_digest: Annotated[
        str | None,
        about("A hash of all that selects the backend's storage. It outranks backendDigest."),
    ] = None
    organization: Annotated[
        str | None, about("The Pulumi Cloud organization in which the stack was found.")
    ] = None
    volume: Annotated[
        str | None, about("The PersistentVolumeClaim that holds a file:// backend.")
    ] = None
    preview_only: Annotated[
        bool | None,
        about("True if this Stack has only previewed the Pulumi stack, and so does not own it."),
    ] = None


@dataclass(frozen=True, slots=True)
class OwnershipConflict(Value):
    """The Pulumi stack that this Stack wants and another Stack owns. A person has to decide."""

    stack: Annotated[str, about("The other Stack, as NAMESPACE/NAME.")]
    identity: Annotated[Identity, about("The Pulumi stack that both Stacks want.")]


@dataclass(frozen=True, slots=True)
class DeployedSource(Value):
    """The source of the last update that started. A destroy uses it if it can."""

    url: Annotated[str, about("The URL of the artifact or the git repository.")]
    digest: Annotated[str, about("The digest of the artifact.")]
    revision: Annotated[str, about("The artifact's revision, or the git commit.")]
    kind: Annotated[
        str | None, about("git, or local for a project in the pod. It is absent for an artifact.")
    ] = None


@dataclass(frozen=True, slots=True)
class OwnedSecret(Value):
    """The Secret that the manager created for this Stack's outputs."""

    name: Annotated[str, about("The name of the Secret, in the Stack's namespace.")]
    uid: Annotated[str, about("The uid of the Secret.")]
    digests: Annotated[
        dict[str, str] | None,
        about("A keyed hash of each secret output, which shows other Stacks when it changes."),
    ] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class UnfinishedCreates(Value):
    """The creates among pendingOperations. Their resources may exist without being in the state."""

    id: Annotated[str, about("The value of pulumi.com/repeat-creates that lets updates go on.")]
    digest: Annotated[str, about("A hash of these creates. Other creates get another id.")]
    may_repeat: Annotated[bool | None, about("True once a person has let updates go on.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Rollback(Value):
    """An older commit that takes the place of the source's, as pulumi.com/rollback has asked."""

    request: Annotated[str, about("The annotation's value, without its user and comment.")]
    commit: Annotated[str, about("The commit to deploy.")]
    instead_of: Annotated[str, about("The source's commit. Another one ends the rollback.")]
    paths_digest: Annotated[
        str | None,
        about("A hash of the files that spec.paths selects there. The same files end nothing."),
    ] = None
    requested_by: Signature | None = None
    error: Annotated[str | None, about("Why its plan has failed.")] = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ClosedWindow(Value):
    """The window or freeze that keeps the run which is due from starting."""

    name: Annotated[str, about("The window's name, or Freeze/NAME.")]
    next_opening: Annotated[
        Timestamp | None, about("When the run may start. It is absent if no such time is in sight.")
    ] = None


@dataclass(frozen=True, slots=True)
class SpecVersion(Value):
    """The last edit of the spec, other than of suspend, windows or pullRequests."""

    generation: Annotated[
        Int64, about("The Stack's generation after that edit. In a restored Stack, it may be more.")
    ]
    digest: Annotated[str, about("A hash of the spec without those three fields.")]


@dataclass(frozen=True, slots=True, kw_only=True)
class StackStatus(Value):
    """What the manager has deployed, and what it is doing now."""

    observed_generation: Annotated[
        Int64 | None, about("The Stack's generation that the conditions describe.")
    ] = None
    observed_reconcile_request: Annotated[
        str | None,
        about("The last value of the pulumi.com/reconciliation-request annotation that was seen."),
    ] = None
    last_handled_reconcile_at: Annotated[
        str | None,
        about("The last value of reconcile.fluxcd.io/requestedAt for which git has been polled."),
    ] = None
    conditions: Annotated[
        Conditions | None,
        about(
            "The Ready condition. While it is false, Reconciling or Stalled may give the cause."
            " Drifted appears after a drift check."
        ),
    ] = None
    state: Annotated[
        str | None, about("The Stack's state as one word, which `flumi get` shows too.")
    ] = None
    spec_version: SpecVersion | None = None
    current_update: CurrentUpdate | None = None
    last_update: LastUpdate | None = None
    failure_is_current: Annotated[
        bool | None,
        about("True if the last attempt failed, and the Stack's inputs have not changed since."),
    ] = None
    last_check: PodUse | None = None
    plan: Annotated[
        Plan | None, about("The plan of the run that is due. It is removed when that run starts.")
    ] = None
    approvals_used: Annotated[
        Int64 | None, about("How many approved runs have started. Each changes all later plan ids.")
    ] = None
    last_approval_used: Annotated[
        str | None, about("The id of the last approved plan whose run has started.")
    ] = None
    early_approvals: Annotated[
        tuple[EarlyApproval, ...] | None,
        about("The last 20 approvals of previews whose runs have not started, newest first."),
    ] = None
    plans_rejected: Annotated[
        Int64 | None, about("How many plans have been rejected. Each changes all later plan ids.")
    ] = None
    signatures: Annotated[
        dict[str, bool] | None,
        about("A hash of each request that names its user, and whether that name is verified."),
    ] = None
    rejection: Rejection | None = None
    rollback: Annotated[
        Rollback | None, about("The rollback that is in effect, since its update has started.")
    ] = None
    proposed_rollback: Annotated[
        Rollback | None,
        about("The rollback whose update has not started. Its plan needs approval."),
    ] = None
    last_rollback_request: Annotated[
        str | None, about("The last request in pulumi.com/rollback that the manager has taken in.")
    ] = None
    closed_window: ClosedWindow | None = None
    last_refresh_request: Annotated[
        str | None, about("The last value of pulumi.com/refresh-request whose run has succeeded.")
    ] = None
    rounds: Rounds | None = None
    adopting: Annotated[
        bool | None,
        about(
            "True if the Pulumi stack had resources that flumi did not deploy, until an update"
            " without targets succeeds."
        ),
    ] = None
    secret_places: Annotated[
        tuple[str, ...] | None,
        about("Hashes of the places where the state has a secret as plain text, to mask them."),
    ] = None
    state_changes: Annotated[
        Int64 | None,
        about("How many runs and holds may have changed the state. Each outdates all previews."),
    ] = None
    own_paths: Annotated[
        tuple[str, ...] | None,
        about("The project's own files and folders in the source, if spec.paths is set."),
    ] = None
    selected_files: SelectedFiles | None = None
    drift: Drift | None = None
    hold: Hold | None = None
    history: Annotated[
        tuple[PastRun, ...] | None, about("The last ten attempts, newest first.")
    ] = None
    identity: Identity | None = None
    conflict: OwnershipConflict | None = None
    deployed_by: Annotated[
        str | None,
        about("The Stack's uid at the last successful update. After a restore it is the old uid."),
    ] = None
    deployed_source: DeployedSource | None = None
    followed_ref: Annotated[
        str | None,
        about("The git branch or tag that spec.branch first meant, such as refs/heads/main."),
    ] = None
    destroy_blocked_by: Annotated[
        tuple[str, ...] | None,
        about("The Stacks that may want the Pulumi stack which this deleted Stack would destroy."),
    ] = None
    cascade: Annotated[
        str | None,
        about("Orphan if the deletion had --cascade=orphan, or Unknown if nothing shows whether."),
    ] = None
    destroy_fallback: Annotated[
        str | None, about("Why the next attempt to destroy uses an empty project.")
    ] = None
    removal_started: Annotated[
        bool | None,
        about("True if a destroy with `remove` has started, and has not reported a failure."),
    ] = None
    inherited: Annotated[
        bool | None, about("True if another operator ran this Stack before flumi did.")
    ] = None
    keeps_source_folder: Annotated[
        bool | None,
        about("True if the real folder is /share/source, as under pulumi-kubernetes-operator."),
    ] = None
    project_info: ProjectInfo | None = None
    # Without this field in the CRD, the last release's manager would run with other paths and
    # variables until the upgrade has replaced it.
    pod_format: Annotated[
        int | None, about("Has no effect. flumi keeps a stored value, and sets none.")
    ] = None
    toolchain: Annotated[
        str | None,
        about("The project's toolchain, such as nodejs or uv, if it selects the pod's image."),
    ] = None
    discovered_toolchain: Annotated[
        str | None,
        about("A toolchain that Pulumi asked for in a run, as for a policy pack of Pulumi Cloud."),
    ] = None
    outputs: Annotated[
        Json | None,
        about("The Pulumi stack's outputs. A hidden value reads [secret] or [too large]."),
    ] = None
    outputs_secret: OwnedSecret | None = None
    empty: Annotated[
        bool | None, about("True if the last successful update had a program with no resources.")
    ] = None
    dead_lock_holder: Annotated[
        str | None,
        about("Pulumi processes that died, one on each line. The next run removes their locks."),
    ] = None
    pending_operations: Annotated[
        tuple[str, ...] | None,
        about("Resource operations that an interrupted run began and did not record as finished."),
    ] = None
    pending_operations_unknown: Annotated[
        bool | None,
        about("True if pendingOperations may be outdated, as the state has not been read yet."),
    ] = None
    unfinished_creates: UnfinishedCreates | None = None

    @property
    def last_pod_use(self) -> PodUse | None:
        """The attempt, of any kind, that ended last."""
        if self.last_check or not (last := self.last_update):
            return self.last_check
        ended = last.last_resync_time
        return PodUse(name=last.name, state=last.state, pod_uid=last.pod_uid, end_time=ended)

    @property
    def rollbacks(self) -> list[Rollback]:
        """The proposed rollback, which comes first, and the one in effect."""
        return [each for each in (self.proposed_rollback, self.rollback) if each]

    def signature_of(self, request: SignedRequest) -> Signature | None:
        """Return who has made the request, or None if it names nobody."""
        if not request.name:
            return None
        is_verified = (self.signatures or {}).get(request.digest, False)
        return Signature(name=request.name, verified=is_verified, comment=request.comment or None)

    def condition(self, condition_type: str) -> Condition | None:
        for condition in self.conditions or ():
            if condition.type == condition_type:
                return condition
        return None


class StackSchema(Model):
    """A Pulumi stack that flumi keeps deployed from git, a Flux source or a Program."""

    spec: StackSpec
    status: StackStatus | None = Field(
        None, json_schema_extra={"default": {"observedGeneration": -1}}
    )


def read_status(obj: Json) -> StackStatus:
    """Return the status of a Stack object. Raise ValidationError if it has another schema."""
    return _status_codec().validate_python(obj.get("status") or {})


def status_as_json(status: StackStatus) -> Json:
    encoded: Json = _status_codec().dump_python(status, by_alias=True, exclude_none=True)
    return encoded


@cache
def _status_codec() -> TypeAdapter[StackStatus]:
    """Build the codec on first use, so that a manager without Stacks does not pay for it."""
    return TypeAdapter(StackStatus)
