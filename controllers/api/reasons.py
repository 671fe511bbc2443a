"""Every reason that a Stack can report, and what follows from each.

A test holds docs/stacks/troubleshooting.md equal to this table.
"""

from enum import Enum, StrEnum
from typing import NamedTuple

from kube.conditions import READY, RECONCILING, STALLED

FAILURES_BEFORE_STALL = 4
GIVE_WAYS_BEFORE_STALL = 8
"""With the usual backoff, this many take about as long as a pod may take to start."""
MAX_ROUNDS = 10
"""This many runs in a row may stop at a step outside their plans."""


class Reason(StrEnum):
    PROCESSING_COMPLETED = "ProcessingCompleted"
    NOT_READY_IN_PROGRESS = "NotReadyInProgress"
    NOT_READY_STALLED = "NotReadyStalled"
    SUSPENDED = "Suspended"
    AWAITING_APPROVAL = "AwaitingApproval"
    AWAITING_WINDOW = "AwaitingWindow"
    REJECTED = "Rejected"
    STACK_PROCESSING = "StackProcessing"
    RETRYING_AFTER_FAILURE = "RetryingAfterFailure"
    PREVIEW_FAILED = "PreviewFailed"
    PREREQUISITE_NOT_SATISFIED = "PrerequisiteNotSatisfied"
    SOURCE_UNREACHABLE = "SourceUnreachable"
    SPEC_INVALID = "SpecInvalid"
    SOURCE_UNAVAILABLE = "SourceUnavailable"
    SOURCE_INCOMPLETE = "SourceIncomplete"
    ROLLBACK_REFUSED = "RollbackRefused"
    WORKSPACE_FAILED = "WorkspaceFailed"
    UPDATE_FAILED = "UpdateFailed"
    UPDATE_CONFLICT = "UpdateConflict"
    POLICY_VIOLATED = "PolicyViolated"
    UNPLANNABLE = "Unplannable"
    UNFINISHED_CREATE = "UnfinishedCreate"
    EMPTY_PROGRAM = "EmptyProgram"
    EPHEMERAL_BACKEND = "EphemeralBackend"
    IDENTITY_CHANGED = "IdentityChanged"
    IDENTITY_CONFLICT = "IdentityConflict"
    DESTROY_BLOCKED = "DestroyBlocked"
    BACKEND_UNAVAILABLE = "BackendUnavailable"
    SETTING_REFUSED = "SettingRefused"
    STACK_NOT_FOUND = "StackNotFound"
    PULUMI_VERSION_TOO_LOW = "PulumiVersionTooLow"
    RUNTIME_MISSING = "RuntimeMissing"
    OUTPUTS_NOT_WRITTEN = "OutputsNotWritten"
    CANCELLED = "Cancelled"
    PREREQUISITE_CYCLE = "PrerequisiteCycle"
    OUTPUT_UNAVAILABLE = "OutputUnavailable"
    NAMESPACE_TERMINATING = "NamespaceTerminating"
    RUN_TYPE_UNKNOWN = "RunTypeUnknown"
    CRD_OUTDATED = "CrdOutdated"
    PERMISSION_DENIED = "PermissionDenied"
    POD_UNREACHABLE = "PodUnreachable"
    POD_LOST = "PodLost"
    GAVE_WAY = "GaveWay"
    TIMEOUT = "Timeout"
    OUTSIDE_PLAN = "OutsidePlan"


class EventReason(StrEnum):
    UPDATE_DETECTED = "StackUpdateDetected"
    RUN_SUCCEEDED = "StackCreated"
    DESTROYED = "StackDestroyed"
    UPDATE_FAILURE = "StackUpdateFailure"
    CONFIG_INVALID = "StackConfigInvalid"
    SPEC_WARNING = "SpecWarning"
    PENDING_OPERATIONS = "PendingOperations"
    DESTROY_SKIPPED = "DestroySkipped"
    DESTROY_WITHOUT_SOURCE = "DestroyWithoutSource"
    HANDED_OVER = "HandedOver"
    AWAITING_APPROVAL = "AwaitingApproval"
    AWAITING_WINDOW = "AwaitingWindow"
    PLAN_REJECTED = "PlanRejected"
    ROLLBACK_REQUESTED = "RollbackRequested"
    ROLLBACK_ENDED = "RollbackEnded"
    PLANNING_AGAIN = "PlanningAgain"
    REVISION_SKIPPED = "RevisionSkipped"
    FILES_OMITTED = "FilesOmitted"
    DRIFT_DETECTED = "DriftDetected"
    DRIFT_CHECK_FAILED = "DriftCheckFailed"
    FORGE_FAILED = "ForgeFailed"


class Retry(Enum):
    """When the manager tries again. Each value has the words for it and the longest wait."""

    NOT_NEEDED = ("", None)
    WHEN_MENDED = ("When the cause is gone", None)
    WHEN_ASKED = ("After an edit, a new revision or `flumi reconcile`", None)
    WITH_BACKOFF = ("With backoff", float("inf"))
    EVERY_MINUTE = ("At least every minute", 60)
    EVERY_FIVE_MINUTES = ("At least every five minutes", 300)

    def __init__(self, words: str, longest_wait: float | None) -> None:
        self.words = words
        self.longest_wait = longest_wait


class Row(NamedTuple):
    condition: str | None
    """The condition that shows the reason. With None, only the record of the attempt shows it."""
    retry: Retry
    meaning: str
    advice: str = ""
    stalls_after: int = 1
    """How many failed attempts in a row stall the Stack, if an attempt fails for this reason."""


_AFTER_A_FAILURE = (
    "Fix the cause. An edit or `flumi reconcile` starts a run at once. If a download times"
    " out, check the [NetworkPolicies](../guides/install.md#reaching-fluxs-sources)."
)

REASONS: dict[Reason, Row] = {
    Reason.PROCESSING_COMPLETED: Row(
        READY, Retry.NOT_NEEDED, "The last run succeeded, and no other run is due."
    ),
    Reason.NOT_READY_IN_PROGRESS: Row(
        READY, Retry.NOT_NEEDED, "The `Reconciling` condition has the cause."
    ),
    Reason.NOT_READY_STALLED: Row(
        READY, Retry.NOT_NEEDED, "The `Stalled` condition has the cause."
    ),
    Reason.SUSPENDED: Row(
        READY,
        Retry.NOT_NEEDED,
        "`spec.suspend` holds back a run that is due, a plan or a retry. The run may be a destroy.",
        "Run `flumi resume`.",
    ),
    Reason.AWAITING_APPROVAL: Row(
        READY,
        Retry.NOT_NEEDED,
        "An update or a destroy waits until its plan is approved.",
        "Read it with `flumi plan`, and [approve it](approval.md).",
    ),
    Reason.AWAITING_WINDOW: Row(
        READY,
        Retry.NOT_NEEDED,
        "A window or a freeze keeps an update or a destroy from starting. The message names it,"
        " and the next opening.",
        "Wait, or [override it once](../guides/windows.md#overriding-a-window).",
    ),
    Reason.REJECTED: Row(
        READY,
        Retry.WHEN_ASKED,
        "A person has rejected the plan, so the Stack rests at what is deployed.",
        "Fix or revert the change. `flumi reconcile` makes a new plan.",
    ),
    Reason.STACK_PROCESSING: Row(
        RECONCILING,
        Retry.WHEN_MENDED,
        "The manager is waiting for the source, a workspace pod or a run. The message says which.",
        "If the pod `cannot start yet`, the scheduler's or the kubelet's words follow. If it stays"
        " at `connecting to pod`, let the manager reach the pod on port 50051. If a"
        " run's pod `does not answer` for a long time, delete the pod. If no workspace becomes"
        " free, raise `--max-workspaces`.",
    ),
    Reason.RETRYING_AFTER_FAILURE: Row(
        RECONCILING,
        Retry.WITH_BACKOFF,
        "An update, a destroy or a plan failed. The message has the error and the next attempt's"
        " time.",
        _AFTER_A_FAILURE,
    ),
    Reason.PREVIEW_FAILED: Row(
        RECONCILING,
        Retry.WITH_BACKOFF,
        "A preview failed.",
        _AFTER_A_FAILURE,
    ),
    Reason.PREREQUISITE_NOT_SATISFIED: Row(
        RECONCILING,
        Retry.WHEN_MENDED,
        "A prerequisite is missing or not ready, or its last success is too old.",
        "Look at the Stack that the message names.",
    ),
    Reason.SOURCE_UNREACHABLE: Row(
        RECONCILING,
        Retry.EVERY_FIVE_MINUTES,
        "The git host does not answer, or answers with a server error. No run starts meanwhile.",
        "Wait, or check the manager's [proxy](sources.md#a-private-ca-and-a-proxy) and egress"
        " policies. After ten minutes the reason becomes `SourceUnavailable`.",
    ),
    Reason.SPEC_INVALID: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "The spec has an unknown, unsupported or forbidden field or value.",
        "Correct the field that the message names.",
    ),
    Reason.SOURCE_UNAVAILABLE: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "The source is missing, stalled or unreadable, or its CRD is not installed. For git, the"
        " branch is missing, the credentials are refused, or the host is not trusted.",
        "Fix the source, as the message says. `flumi reconcile` polls a git host again at once.",
    ),
    Reason.SOURCE_INCOMPLETE: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "The project has a file that flumi cannot deliver, such as a submodule. Pulumi would delete"
        " the resources that come from it.",
        "Commit the file itself. If the program does not read it, list it in `unreadPaths`.",
    ),
    Reason.ROLLBACK_REFUSED: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "The annotation `pulumi.com/rollback` names no commit, the rollback's plan has failed,"
        " or the Stack's source is not git.",
        "Remove the annotation, or [ask again](../guides/roll-back.md). If the Stack has left"
        " git during a rollback, run `flumi rollback --end`.",
    ),
    Reason.WORKSPACE_FAILED: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "The workspace pod was refused, failed as it started, or has not started in ten minutes.",
        "Check the image, Secrets, quotas and Pod Security. `kubectl describe pod` shows the"
        " kubelet's events.",
    ),
    Reason.UPDATE_FAILED: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "Four or more attempts in a row have failed.",
        _AFTER_A_FAILURE,
        stalls_after=FAILURES_BEFORE_STALL,
    ),
    Reason.UPDATE_CONFLICT: Row(
        STALLED,
        Retry.EVERY_MINUTE,
        "Another process holds the Pulumi stack's lock. The message names it.",
        "Wait for it. If you are sure that it is dead, run `flumi unlock`.",
    ),
    Reason.POLICY_VIOLATED: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "A mandatory policy refuses a resource. The message names both.",
        "Change the resource. `flumi plan` shows the [violations](policies.md) beside the steps.",
    ),
    Reason.UNPLANNABLE: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "The program cannot be held to a plan, because its steps differ from run to run.",
        "[Make its steps stable](approval.md#programs-that-cannot-be-planned), or turn approval"
        " off.",
    ),
    Reason.UNFINISHED_CREATE: Row(
        STALLED,
        Retry.EVERY_FIVE_MINUTES,
        "A killed run was creating a resource. It may exist, so an update might make a second one.",
        "[Look for the resource](../guides/recover-from-a-failed-run.md#the-run-was-killed),"
        " and then run the command in the message.",
    ),
    Reason.EMPTY_PROGRAM: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "The program has no resources, so an update would delete all that is deployed.",
        "Restore the resources. If you mean to delete them, set `allowEmpty`.",
    ),
    Reason.EPHEMERAL_BACKEND: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "The `file://` backend is on storage that is deleted with the pod.",
        "Use an object store, or mount a PersistentVolumeClaim with `podTemplate`.",
    ),
    Reason.IDENTITY_CHANGED: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "The project, backend or stack name differs from the one that this Stack deployed.",
        "Change it back. To move on purpose, turn `destroyOnFinalize` off, delete the Stack and"
        " create it again.",
    ),
    Reason.IDENTITY_CONFLICT: Row(
        STALLED,
        Retry.EVERY_FIVE_MINUTES,
        "Another Stack manages the same Pulumi stack, or was the last to deploy it.",
        "Change `spec.stack` in one of them. If they are in two organizations, write both as"
        " `ORG/NAME`. Or [take the stack over](ownership.md#taking-over).",
    ),
    Reason.DESTROY_BLOCKED: Row(
        STALLED,
        Retry.EVERY_FIVE_MINUTES,
        "Another Stack may need the Pulumi stack that this Stack would destroy, or it is not clear"
        " that all of it is meant to go.",
        "[Hand it over, or destroy it anyway](ownership.md#when-a-destroy-is-blocked).",
    ),
    Reason.BACKEND_UNAVAILABLE: Row(
        STALLED,
        Retry.EVERY_FIVE_MINUTES,
        "Pulumi cannot open the backend, or the backend refuses its credentials.",
        "Correct the URL or the credentials. `flumi reconcile` tries again at once.",
    ),
    Reason.SETTING_REFUSED: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "Pulumi would ignore or change a part of the spec or the project. The message names it.",
        "Follow the message.",
    ),
    Reason.STACK_NOT_FOUND: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "The Pulumi stack has vanished from the backend, or it never existed and"
        " `useLocalStackOnly` is set.",
        "Restore or create the stack. To finish a deletion without it, turn `destroyOnFinalize`"
        " off.",
    ),
    Reason.PULUMI_VERSION_TOO_LOW: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "The Pulumi in the pod's image lacks an option that the Stack uses, such as `runProgram`"
        " for a destroy.",
        "Use an image with a newer Pulumi.",
    ),
    Reason.RUNTIME_MISSING: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "The pod's image lacks a program that the project needs, such as `node` or `uv`.",
        "Use [an image that has it](stack.md#runtimes-and-images).",
    ),
    Reason.OUTPUTS_NOT_WRITTEN: Row(
        STALLED,
        Retry.WITH_BACKOFF,
        "The update succeeded, but the manager could not write the outputs Secret.",
        "Grant the RBAC rule that the message names, or choose another name for the Secret. While"
        " the pod lasts, only the write is retried, about every minute.",
    ),
    Reason.CANCELLED: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "Someone interrupted the run with `flumi cancel`.",
        "Fix what made that necessary. An edit or `flumi reconcile` starts the next run.",
    ),
    Reason.PREREQUISITE_CYCLE: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "The Stack depends on itself through `prerequisites` or `configFrom`. The message shows"
        " the cycle.",
        "Remove one of those entries.",
    ),
    Reason.OUTPUT_UNAVAILABLE: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "An output that `configFrom` names is missing, is too large, or is secret and not in a"
        " Secret.",
        "Change [the other Stack](inputs.md#outputs-of-other-stacks) as the message says.",
    ),
    Reason.NAMESPACE_TERMINATING: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "The namespace is being deleted, so no pod can start there to run the destroy.",
        "Destroy the stack with the Pulumi CLI, then turn `destroyOnFinalize` off.",
    ),
    Reason.RUN_TYPE_UNKNOWN: Row(
        STALLED,
        Retry.WHEN_ASKED,
        "The last run has a type that this flumi does not know, as after a downgrade.",
        "Upgrade flumi again, or start a new run with `flumi reconcile`.",
    ),
    Reason.CRD_OUTDATED: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "The Stack CRD is another operator's or an older flumi's, so it cannot record a run.",
        "[Install](../guides/install.md) the CRDs of this version.",
    ),
    Reason.PERMISSION_DENIED: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "The manager lacks the RBAC rule that the message names.",
        "[Grant that rule](../operating/manager.md#permissions).",
    ),
    Reason.POD_UNREACHABLE: Row(
        STALLED,
        Retry.WHEN_MENDED,
        "The workspace pod is being deleted, but its node does not report that it has ended.",
        "Bring the node back. If you are sure that it is off, delete the Node, or delete the pod"
        " with `--force`. A run's lock then stays, and shows as `UpdateConflict`.",
    ),
    Reason.POD_LOST: Row(
        None,
        Retry.WITH_BACKOFF,
        "The workspace pod ended, or was evicted or deleted, before the run had finished.",
        "Check `status.pendingOperations`.",
        stalls_after=FAILURES_BEFORE_STALL,
    ),
    Reason.GAVE_WAY: Row(
        None,
        Retry.WITH_BACKOFF,
        "The workspace pod could not start, and other Stacks were waiting for a workspace.",
        "If it happens again, find the pod's events with `kubectl describe pod`.",
        stalls_after=GIVE_WAYS_BEFORE_STALL,
    ),
    Reason.TIMEOUT: Row(
        None,
        Retry.WITH_BACKOFF,
        "The run took longer than `spec.timeout`, so the manager interrupted it.",
        "Find out what is slow, or raise the timeout.",
        stalls_after=FAILURES_BEFORE_STALL,
    ),
    Reason.OUTSIDE_PLAN: Row(
        None,
        Retry.NOT_NEEDED,
        "The run stopped before a step that its plan did not have. That is no failure.",
        "Nothing. flumi [plans again](approval.md#rounds) at once.",
    ),
}
