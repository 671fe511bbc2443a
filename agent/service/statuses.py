"""Converts the agent's errors to gRPC statuses."""

from typing import Any, NamedTuple
from urllib.parse import quote

from google.rpc import status_pb2
from grpc import StatusCode

from agent import errors
from agent.proto.automation_pb2 import PulumiErrorInfo

# The message is sent twice in the trailers, and clients limit those to 8 KiB in total.
_MAX_ENCODED_LENGTH = 3000

_CODES: dict[type[Exception], StatusCode] = {
    errors.InvalidInput: StatusCode.INVALID_ARGUMENT,
    errors.Unsupported: StatusCode.INVALID_ARGUMENT,
    errors.StackNotFound: StatusCode.NOT_FOUND,
    errors.ArtifactNotFound: StatusCode.NOT_FOUND,
    errors.RunNotFound: StatusCode.NOT_FOUND,
    errors.RunIdTaken: StatusCode.ALREADY_EXISTS,
    errors.NoStackSelected: StatusCode.FAILED_PRECONDITION,
    errors.TargetInUse: StatusCode.FAILED_PRECONDITION,
    errors.InstallFailed: StatusCode.ABORTED,
    errors.Busy: StatusCode.ABORTED,
    errors.Interrupted: StatusCode.CANCELLED,
    errors.ShuttingDown: StatusCode.UNAVAILABLE,
    errors.DownloadFailed: StatusCode.UNAVAILABLE,
    errors.GitUnreachable: StatusCode.UNAVAILABLE,
    errors.GitRefused: StatusCode.FAILED_PRECONDITION,
    errors.TooLarge: StatusCode.RESOURCE_EXHAUSTED,
    errors.DigestMismatch: StatusCode.DATA_LOSS,
    errors.CorruptArchive: StatusCode.DATA_LOSS,
    errors.UnsafeEntry: StatusCode.DATA_LOSS,
}


class Status(NamedTuple):
    code: StatusCode
    message: str
    trailers: tuple[tuple[str, Any], ...] = ()


def status_of(error: Exception, operation: str) -> Status:
    code = next(
        (_CODES[kind] for kind in type(error).__mro__ if kind in _CODES), StatusCode.UNKNOWN
    )
    message = _shorten_for_trailers(
        f"{operation} failed: {error}" if code is StatusCode.UNKNOWN else str(error)
    )
    info = _info_of(error)
    if info is None:
        return Status(code, message)
    details = status_pb2.Status(code=code.value[0], message=message)
    details.details.add().Pack(info)
    return Status(code, message, (("grpc-status-details-bin", details.SerializeToString()),))


def failure_of(error: BaseException) -> PulumiErrorInfo:
    """Return the `failure` field of a failed run. Its message is the full diagnosis."""
    if not isinstance(error, errors.AgentError | OSError):
        return PulumiErrorInfo(message=f"{type(error).__name__}; see the agent's log")
    reason = type(error).__name__ if isinstance(error, errors.Unsupported | errors.Killed) else ""
    info = _info_of(error) or PulumiErrorInfo(reason=reason)
    info.message = _shorten_for_trailers(str(error))
    return info


def _info_of(error: Exception) -> PulumiErrorInfo | None:
    if isinstance(error, errors.UpdateConflict):
        message = ": ".join(filter(None, ["Another update is currently in progress", error.lock]))
        return PulumiErrorInfo(code=409, reason="UpdateConflict", message=message[:500])
    if isinstance(error, errors.InvalidAccessToken):
        message = "Invalid access token used to authenticate with Pulumi Cloud"
        return PulumiErrorInfo(code=401, reason="InvalidAccessToken", message=message)
    for kind in (errors.BackendUnavailable, errors.SettingRefused, errors.RuntimeMissing):
        if isinstance(error, kind):
            message = str(error)[:500].encode(errors="replace").decode()
            toolchain = error.toolchain if isinstance(error, errors.RuntimeMissing) else ""
            return PulumiErrorInfo(reason=kind.__name__, message=message, toolchain=toolchain)
    return None


def _shorten_for_trailers(message: str) -> str:
    """Cut the middle out of the message until its percent-encoded form is short enough."""
    message = message.encode(errors="replace").decode()
    kept, fitted = len(message) // 2, message
    while len(quote(fitted, safe=" !\"#$&'()*+,/:;<=>?@[\\]^`{|}")) > _MAX_ENCODED_LENGTH:
        kept = kept * 3 // 4
        fitted = f"{message[:kept]}\n[...]\n{message[-kept:]}"
    return fitted
