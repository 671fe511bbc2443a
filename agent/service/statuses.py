"""Converts the agent's errors to gRPC statuses."""

from typing import Any, NamedTuple
from urllib.parse import quote

from google.rpc import status_pb2
from grpc import StatusCode

from agent import errors
from agent.proto.automation_pb2 import PulumiErrorInfo, StackLock

# Clients limit a call's trailers to 8 KiB. This leaves room for their names and their overhead.
_TRAILER_BYTES = 7800
_MAX_MESSAGE_BYTES = 3000
_MAX_SUMMARY_LENGTH = 500
_MAX_PATH_BYTES = 1024
_MAX_LOCKS = 10
_MAX_NAME_BYTES = 100
_UNESCAPED_IN_TRAILERS = " !\"#$&'()*+,/:;<=>?@[\\]^`{|}"
_INTERNAL_REASON = "Internal"
_SYSTEM_REASON = "SystemError"

# pulumi-kubernetes-operator shows a PulumiErrorInfo in place of the status's message. So its
# service, the AutomationService, attaches one only to these errors.
_EXPLAINED_TO_OPERATOR = (
    errors.UpdateConflict,
    errors.InvalidAccessToken,
    errors.BackendUnavailable,
    errors.SettingRefused,
    errors.RuntimeMissing,
)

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


class CallStatus(NamedTuple):
    code: StatusCode
    message: str
    trailers: tuple[tuple[str, Any], ...] = ()


def status_of(error: Exception, operation: str, *, for_operator: bool = False) -> CallStatus:
    """Return the status of a failed call, with a PulumiErrorInfo among its details."""
    code = _code_of(error)
    message = _text_of(error)
    if code in (StatusCode.UNKNOWN, StatusCode.INTERNAL):
        message = f"{operation} failed: {message}"
    if for_operator and not isinstance(error, _EXPLAINED_TO_OPERATOR):
        return CallStatus(code, _shorten(message, _MAX_MESSAGE_BYTES))
    info = _info_of(error)
    # The message is sent by itself, and again in the details. Base64 makes those a third longer.
    room = (3 * _TRAILER_BYTES - 4 * info.ByteSize()) // 7
    message = _shorten(message, min(room, _MAX_MESSAGE_BYTES))
    details = status_pb2.Status(code=code.value[0], message=message)
    details.details.add().Pack(info)
    return CallStatus(code, message, (("grpc-status-details-bin", details.SerializeToString()),))


def failure_of(error: BaseException) -> PulumiErrorInfo:
    """Return the `failure` field of a failed run. Its message is the full diagnosis."""
    info = _info_of(error)
    info.message = _shorten(_text_of(error), _MAX_MESSAGE_BYTES)
    return info


def is_expected(error: BaseException) -> bool:
    """Return False for an error that is a fault in the agent itself."""
    return isinstance(error, errors.AgentError | OSError)


def _code_of(error: Exception) -> StatusCode:
    if not is_expected(error):
        return StatusCode.INTERNAL
    codes = (_CODES[kind] for kind in type(error).__mro__ if kind in _CODES)
    return next(codes, StatusCode.UNKNOWN)


def _text_of(error: BaseException) -> str:
    """Return the error's message. That of an unexpected error is not masked, so it is left out."""
    if not is_expected(error):
        return f"{type(error).__name__}; see the agent's log"
    return _encodable(str(error))


def _reason_of(error: BaseException) -> str:
    if isinstance(error, errors.AgentError):
        return error.reason()
    return _SYSTEM_REASON if is_expected(error) else _INTERNAL_REASON


def _info_of(error: BaseException) -> PulumiErrorInfo:
    info = PulumiErrorInfo(reason=_reason_of(error), message=_text_of(error)[:_MAX_SUMMARY_LENGTH])
    match error:
        case errors.UpdateConflict():
            parts = ["Another update is currently in progress", _encodable(error.summary)]
            info.code = 409
            info.message = ": ".join(filter(None, parts))[:_MAX_SUMMARY_LENGTH]
            info.locks.extend(map(_lock_message, error.locks[:_MAX_LOCKS]))
            info.stack_is_missing = error.stack_is_missing
        case errors.InvalidAccessToken():
            info.code = 401
            info.message = "Invalid access token used to authenticate with Pulumi Cloud"
        case errors.RuntimeMissing():
            info.toolchain = _first_bytes(error.toolchain, _MAX_NAME_BYTES)
        case errors.ValueFileMissing():
            info.missing_path = _first_bytes(error.path, _MAX_PATH_BYTES)
    return info


def _lock_message(lock: errors.HeldLock) -> StackLock:
    return StackLock(
        user=_first_bytes(lock.user, _MAX_NAME_BYTES),
        host=_first_bytes(lock.host, _MAX_NAME_BYTES),
        pid=lock.pid,
        time=_first_bytes(lock.time, _MAX_NAME_BYTES),
    )


def _encodable(text: str) -> str:
    """Replace what protobuf cannot encode, such as the bytes of a file name that is not UTF-8."""
    return text.encode(errors="replace").decode()


def _first_bytes(text: str, limit: int) -> str:
    return text.encode(errors="replace")[:limit].decode(errors="ignore")


def _shorten(message: str, limit: int) -> str:
    """Cut the middle out of the message until its percent-encoded form is within the limit."""
    kept = len(message) // 2
    fitted = message
    while len(quote(fitted, safe=_UNESCAPED_IN_TRAILERS)) > limit:
        kept = kept * 3 // 4
        fitted = f"{message[:kept]}\n[...]\n{message[-kept:]}"
    return fitted
