"""A stack's outputs: in the status without secrets, and in a Secret on request."""

import base64
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress

import orjson

from agent.proto.automation_pb2 import OutputValue
from agent.redaction import MASK
from controllers.stack.outcomes import Failed
from controllers.stack.record import STACKS, Stack
from kube.client import Client
from kube.errors import Conflict, Forbidden, KubeError, NotFound, NotLeader, Unavailable
from kube.objects import SECRETS, Json, owner_reference

TOO_LARGE = "[too large]"
MAX_OUTPUT_BYTES = 32 * 2**10
MAX_TOTAL_BYTES = 256 * 2**10
_MAX_DEPTH = 100
_MAX_SECRET_BYTES = 2**20


def by_key(outputs: Mapping[str, OutputValue]) -> dict[str, OutputValue]:
    """Under names that a Secret's keys may have. A name that is valid as it is keeps it."""
    keys = {
        name: re.sub(r"[^-._a-zA-Z0-9]|^\.(?=\.|$)", "_", name)[:240] or "_" for name in outputs
    }
    named: dict[str, OutputValue] = {}
    for name in sorted(outputs, key=lambda name: (keys[name] != name, name)):
        key = keys[name]
        if key in named:
            key += f"-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        named[key] = outputs[name]
    return named


def for_status(outputs: dict[str, OutputValue]) -> Json:
    shown: Json = {}
    room = MAX_TOTAL_BYTES
    for key, output in sorted(outputs.items(), key=lambda entry: len(entry[1].value)):
        shown[key] = MASK if output.secret else TOO_LARGE
        if not output.secret and len(output.value) <= min(room, MAX_OUTPUT_BYTES):
            with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
                value = orjson.loads(output.value)
                orjson.dumps(_wrapped(value))  # Fails if it is too deep to write in a status.
                shown[key] = value
                room -= len(output.value)
    return shown


def _wrapped(value: object) -> object:
    for _ in range(_MAX_DEPTH):
        value = [value]
    return value


async def write_secret(
    client: Client, stack: Stack, name: str, outputs: dict[str, OutputValue]
) -> Json:
    """Returns the Secret's name and uid. It needs no right to read Secrets."""
    contents = {key: _as_bytes(output) for key, output in outputs.items()}
    if sum(map(len, contents.values())) > _MAX_SECRET_BYTES:
        raise _not_written(name, "the outputs exceed a Secret's 1 MiB")
    data = {key: base64.b64encode(content).decode() for key, content in contents.items()}
    key = stack.key._replace(name=name)
    owners = [owner_reference(STACKS, stack.key.name, stack.uid)]
    try:
        try:
            secret = {"metadata": {**key._asdict(), "ownerReferences": owners}, "data": data}
            metadata = (await client.create(SECRETS, secret))["metadata"]
        except Conflict:
            is_ours = {"op": "test", "path": "/metadata/ownerReferences/0/uid", "value": stack.uid}
            replace = {"op": "add", "path": "/data", "value": data}
            metadata = await client.json_patch(SECRETS, key, [is_ours, replace])
    except (Conflict, NotFound, NotLeader, Unavailable):
        raise
    except Forbidden as error:
        raise _not_written(name, str(error)) from None
    except KubeError:  # Its message may quote the data.
        raise _not_written(name, "it exists and is not this Stack's, or it is immutable") from None
    return {"name": name, "uid": metadata["uid"]}


async def delete_secret(client: Client, stack: Stack, secret: Json) -> None:
    try:
        with suppress(NotFound, Conflict):
            await client.delete(SECRETS, stack.key._replace(name=secret["name"]), secret["uid"])
    except Forbidden as error:
        problem = f"cannot delete the former outputs Secret {secret['name']}: {error}"
        raise Failed("OutputsNotWritten", problem) from None


def _as_bytes(output: OutputValue) -> bytes:
    """Text as it is, so that a pod can use it; anything else as JSON."""
    return str(orjson.loads(output.value)).encode() if output.value[:1] == b'"' else output.value


def _not_written(name: str, why: str) -> Failed:
    return Failed("OutputsNotWritten", f"deployed, but cannot write the Secret {name}: {why}")
