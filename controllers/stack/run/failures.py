"""Translates the agent's typed errors into failures for the rules. No message is parsed."""

from collections.abc import Iterator

import grpc
from google.rpc.status_pb2 import Status

from agent import errors
from agent.proto.automation_pb2 import PulumiErrorInfo
from controllers.api.locks import MAX_LOCKS, Lock
from controllers.api.reasons import Reason
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.results import AgentBusy, Failure
from controllers.stack.pod.references import Reference
from controllers.stack.workspace.connections import NoConnection

# gRPC raises UsageError for a call on a closed channel, and a channel closes when its pod goes.
CALL_ERRORS = (grpc.aio.AioRpcError, grpc.aio.UsageError, NoConnection)

# The agent keeps to this too, but it shares its pod with the user's program.
_MAX_LOCK_PART_LENGTH = 100
_REASONS = {
    errors.UpdateConflict.reason(): Reason.UPDATE_CONFLICT,
    errors.Unsupported.reason(): Reason.PULUMI_VERSION_TOO_LOW,
    errors.InvalidAccessToken.reason(): Reason.BACKEND_UNAVAILABLE,
    errors.BackendUnavailable.reason(): Reason.BACKEND_UNAVAILABLE,
    errors.RuntimeMissing.reason(): Reason.RUNTIME_MISSING,
    errors.SettingRefused.reason(): Reason.SETTING_REFUSED,
    errors.PolicyViolated.reason(): Reason.POLICY_VIOLATED,
    errors.OutsidePlan.reason(): Reason.OUTSIDE_PLAN,
    errors.Unplannable.reason(): Reason.UNPLANNABLE,
}
_AGENT_IS_ENDING = (errors.ShuttingDown.reason(), errors.Interrupted.reason())
_CONNECTION_IS_LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


def failure_from(info: PulumiErrorInfo, message: str) -> Failure:
    return Failure(
        reason=_REASONS.get(info.reason, Reason.UPDATE_FAILED),
        message=message,
        toolchain=info.toolchain,
        locks=_locks_in(info),
        config_was_refused=info.reason == errors.ConfigRefused.reason(),
        missing_path=info.missing_path,
    )


def problem_of_preparation(error: Exception, spec: StackSpec) -> AgentBusy | Failure:
    """Translate one of CALL_ERRORS from a call that prepares a run."""
    if not isinstance(error, grpc.aio.AioRpcError):
        return Failure(Reason.POD_LOST, "the workspace pod was deleted before the run started")
    message = error.details() or error.code().name
    info = _info_in(error)
    if info.reason == errors.Busy.reason():
        return AgentBusy(message)
    # An error without a reason comes from gRPC itself.
    is_unreachable = not info.reason and error.code() in _CONNECTION_IS_LOST
    if is_unreachable or info.reason in _AGENT_IS_ENDING:
        lost = "the workspace pod ended, or could not be reached, before the run started"
        return Failure(Reason.POD_LOST, f"{lost}: {message}")
    if info.reason == errors.StackNotFound.reason():
        return Failure(
            Reason.STACK_NOT_FOUND,
            f"{message}. Restore or create the stack. Or, if this Stack is being deleted, turn"
            " destroyOnFinalize off",
        )
    if info.reason == errors.Unsupported.reason():
        # Only a run has options. Here the unknown flag is one that an install script has used.
        return Failure(Reason.UPDATE_FAILED, message)
    # The agent knows only the file that is missing. The user needs the object that it shows.
    for reference, explanation in _values_in(spec):
        if reference.path == info.missing_path:
            return failure_from(info, explanation)
    return failure_from(info, message)


def _info_in(error: grpc.aio.AioRpcError) -> PulumiErrorInfo:
    """Return the typed details of a failed call. They are empty if the agent has sent none."""
    info = PulumiErrorInfo()
    trailers = dict(iter(error.trailing_metadata() or ()))
    for detail in Status.FromString(trailers.get("grpc-status-details-bin", b"")).details:
        detail.Unpack(info)
    return info


def _locks_in(info: PulumiErrorInfo) -> tuple[Lock, ...]:
    return tuple(
        Lock(
            user=lock.user[:_MAX_LOCK_PART_LENGTH],
            host=lock.host[:_MAX_LOCK_PART_LENGTH],
            pid=lock.pid,
            time=lock.time[:_MAX_LOCK_PART_LENGTH],
            stack_is_missing=info.stack_is_missing or None,
        )
        for lock in info.locks[:MAX_LOCKS]
    )


def _values_in(spec: StackSpec) -> Iterator[tuple[Reference, str]]:
    """Yield each mounted value of the configuration, with the message for its absence."""
    for key, entry in (spec.config_ref or {}).items():
        yield (
            Reference("configMap", entry.name, entry.key),
            f"configRef.{key} needs the key {entry.key} of the ConfigMap {entry.name}, which is"
            " missing. Create it",
        )
    for key, reference in (spec.secrets_ref or {}).items():
        if not (secret := reference.secret):
            continue
        needs = f"needs the key {secret.key} of the Secret {secret.name}, which is missing"
        if output := (spec.config_from or {}).get(key):
            cure = f"Stack {output.stack} writes it, so run `flumi reconcile {output.stack}`"
            message = f"configFrom.{key} {needs}. {cure}"
        else:
            message = f"secretsRef.{key} {needs}. Create it"
        yield Reference("secret", secret.name, secret.key), message
