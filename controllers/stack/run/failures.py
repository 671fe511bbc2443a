"""The Stack's reason for each kind of failure that the agent can name."""

from agent.proto.automation_pb2 import PulumiErrorInfo
from controllers.api.reasons import Reason

_REASONS = {
    "UpdateConflict": Reason.UPDATE_CONFLICT,
    "Unsupported": Reason.PULUMI_VERSION_TOO_LOW,
    "InvalidAccessToken": Reason.BACKEND_UNAVAILABLE,
    "BackendUnavailable": Reason.BACKEND_UNAVAILABLE,
    "SettingRefused": Reason.SETTING_REFUSED,
}


def reason_for(failure: PulumiErrorInfo) -> Reason:
    return _REASONS.get(failure.reason, Reason.UPDATE_FAILED)
