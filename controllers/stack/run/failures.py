"""How a call to the agent can fail, and the Stack's reason for each failure that it names."""

import errno
import os
from collections.abc import Iterator
from dataclasses import replace

import grpc

from agent.proto.automation_pb2 import PulumiErrorInfo
from controllers.api.reasons import Reason
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.results import Failure
from controllers.stack.pod.references import Reference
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


def with_missing_value_named(failure: Failure, spec: StackSpec) -> Failure:
    """The agent knows only the file that it cannot read. Name the object that the file shows."""
    for reference, message in _values_in(spec):
        if f"cannot read {reference.path!r}: {os.strerror(errno.ENOENT)}" in failure.message:
            return replace(failure, message=message)
    return failure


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
