"""A stack's outputs: masked for the status, and in full for the outputs Secret."""

import asyncio
import base64
import hashlib
import hmac
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import orjson

from agent.redaction import MASK
from controllers.api.changes import MAX_OUTPUT_NAME_LENGTH, output_key
from controllers.api.reasons import Reason
from controllers.api.stack import STACKS, TOO_LARGE, OwnedSecret
from controllers.stack.model.actions import WriteOutputs
from controllers.stack.model.results import Failure, OutputsWritten, RunReport
from controllers.stack.model.stack import Stack
from kube.client import Client
from kube.errors import Conflict, Forbidden, KubeError, NotFound, NotLeader, Unavailable
from kube.objects import SECRETS, Json, owner_reference

if TYPE_CHECKING:
    from agent.proto.automation_pb2 import OutputValue

MAX_OUTPUT_BYTES = 32 * 2**10
MAX_TOTAL_BYTES = 256 * 2**10
MAX_DIGEST_BYTES = 8 * 2**10
_DIGEST_DIGITS = 16
_MAX_DEPTH = 100
_MAX_SECRET_BYTES = 2**20
_TRIES = 3
_PAUSE_SECONDS = 0.5


def by_key(outputs: Mapping[str, "OutputValue"]) -> dict[str, "OutputValue"]:
    """Rename the outputs to valid keys of a Secret. An output with a valid name keeps it."""
    keys = {name: output_key(name) for name in outputs}
    named: dict[str, OutputValue] = {}
    for name in sorted(outputs, key=lambda name: (keys[name] != name, name)):
        key = keys[name]
        if key in named:
            key += f"-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        named[key] = outputs[name]
    return named


def for_status(outputs: dict[str, "OutputValue"]) -> Json:
    """Return the outputs as the status shows them. The smallest values get the room first."""
    shown: Json = {}
    room = MAX_TOTAL_BYTES
    for key, output in sorted(outputs.items(), key=lambda entry: len(entry[1].value)):
        if output.masked_name:  # Several names may look alike once masked, so no value is shown.
            shown[output.masked_name[:MAX_OUTPUT_NAME_LENGTH]] = MASK
            continue
        shown[key] = MASK if output.secret else TOO_LARGE
        if not output.secret and len(output.value) <= min(room, MAX_OUTPUT_BYTES):
            with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
                value = orjson.loads(output.value)
                orjson.dumps(_wrapped(value))  # This raises if it is too deep for a status.
                shown[key] = value
                room -= len(output.value)
    return shown


def _wrapped(value: object) -> object:
    """Nest the value in lists, to stand in for the levels that a status adds around it."""
    for _ in range(_MAX_DEPTH):
        value = [value]
    return value


def secret_digests(stack: Stack, report: RunReport, hash_key: bytes) -> dict[str, str]:
    """Return a keyed hash of each secret output, for as many as fit in the status.

    Without the manager's key, nobody can test a guess at an output against its hash.
    """
    digests = {}
    room = MAX_DIGEST_BYTES
    shown = report.status_outputs or {}
    for name, value in sorted(report.json_outputs.items()):
        if shown.get(name) != MASK:
            continue
        room -= len(name) + _DIGEST_DIGITS
        if room >= 0:
            text = f"{stack.key} {name} ".encode() + value
            digests[name] = hmac.new(hash_key, text, hashlib.sha256).hexdigest()[:_DIGEST_DIGITS]
    return digests


async def write(
    client: Client, stack: Stack, action: WriteOutputs, hash_key: bytes
) -> OutputsWritten:
    """Write the outputs Secret, and delete the former one if its name differs.

    A fault that lasts is a failure, because the run cannot be recorded until this returns.
    """
    digests = secret_digests(stack, action.report, hash_key)
    for number in range(_TRIES):
        await asyncio.sleep(number * _PAUSE_SECONDS)
        with suppress(Conflict, NotFound, Unavailable):
            return await _write_once(client, stack, action, digests)
    # The API server's message may quote the data, so it is not shown.
    message = (
        "the update succeeded, but the API server keeps failing to change the outputs Secret."
        " Check the admission webhooks for Secrets"
    )
    return OutputsWritten(action.former, Failure(Reason.OUTPUTS_NOT_WRITTEN, message))


async def _write_once(
    client: Client, stack: Stack, action: WriteOutputs, digests: dict[str, str]
) -> OutputsWritten:
    owned = action.former
    name = action.secret_name
    if owned and owned.name != name:
        if failure := await _delete_secret(client, stack, owned):
            return OutputsWritten(owned, failure)
        owned = None
    if not stack.key._replace(name=name).is_valid():
        return OutputsWritten(owned)
    written = await _write_secret(client, stack, name, action.report.json_outputs)
    if isinstance(written, Failure):
        return OutputsWritten(owned, written)
    return OutputsWritten(replace(written, digests=digests or None))


async def _write_secret(
    client: Client, stack: Stack, name: str, outputs: Mapping[str, bytes]
) -> OwnedSecret | Failure:
    """Create or update the Secret. This needs no right to read Secrets."""
    contents = {key: _as_secret_value(output) for key, output in outputs.items()}
    if sum(map(len, contents.values())) > _MAX_SECRET_BYTES:
        return _not_written(name, "the outputs exceed a Secret's 1 MiB")
    data = {key: base64.b64encode(content).decode() for key, content in contents.items()}
    key = stack.key._replace(name=name)
    owners = [owner_reference(STACKS, stack.key.name, stack.uid)]
    try:
        try:
            secret = {"metadata": {**key._asdict(), "ownerReferences": owners}, "data": data}
            metadata = (await client.create(SECRETS, secret))["metadata"]
        except Conflict:
            is_ours = {"op": "test", "path": "/metadata/ownerReferences/0/uid", "value": stack.uid}
            new_data = {"op": "add", "path": "/data", "value": data}
            metadata = await client.json_patch(SECRETS, key, [is_ours, new_data])
    except (Conflict, NotFound, NotLeader, Unavailable):
        raise
    except Forbidden as error:
        return _not_written(name, str(error))
    except KubeError:  # The API server's message may quote the data, so it is not shown.
        return _not_written(name, "it exists and is not this Stack's, or it is immutable")
    return OwnedSecret(name, metadata["uid"])


def _not_written(name: str, cause: str) -> Failure:
    message = f"the update succeeded, but the Secret {name} cannot be written: {cause}"
    return Failure(Reason.OUTPUTS_NOT_WRITTEN, message)


async def _delete_secret(client: Client, stack: Stack, secret: OwnedSecret) -> Failure | None:
    try:
        with suppress(NotFound, Conflict):
            await client.delete(SECRETS, stack.key._replace(name=secret.name), secret.uid)
    except Forbidden as error:
        problem = f"cannot delete the former outputs Secret {secret.name}: {error}"
        return Failure(Reason.OUTPUTS_NOT_WRITTEN, problem)
    return None


def _as_secret_value(output: bytes) -> bytes:
    """Return a string without its JSON quotes, so that a pod can use it. Other values stay JSON."""
    return str(orjson.loads(output)).encode() if output[:1] == b'"' else output
