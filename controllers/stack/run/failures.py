"""How a call to the agent can fail, and the Stack's reason for each failure that it names."""

import grpc

from agent.proto.automation_pb2 import PulumiErrorInfo
from controllers.api.reasons import Reason
from controllers.stack.rules.action_results import Failure
from controllers.stack.workspace.connections import NoConnection

# gRPC raises UsageError for a call on a closed channel, and a channel closes when its pod goes.
CALL_ERRORS = (grpc.aio.AioRpcError, grpc.aio.UsageError, NoConnection)

_REASONS = {
    "UpdateConflict": Reason.UPDATE_CONFLICT,
    "Unsupported": Reason.PULUMI_VERSION_TOO_LOW,
    "InvalidAccessToken": Reason.BACKEND_UNAVAILABLE,
    "BackendUnavailable": Reason.BACKEND_UNAVAILABLE,
    "RuntimeMissing": Reason.RUNTIME_MISSING,
    "SettingRefused": Reason.SETTING_REFUSED,
}


def failure_from(info: PulumiErrorInfo, message: str) -> Failure:
    return Failure(_REASONS.get(info.reason, Reason.UPDATE_FAILED), message, info.toolchain)
