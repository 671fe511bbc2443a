"""Reads the values of a run's changes from its StackDiff, if the user may."""

import base64
import gzip
import io
import json
import zlib
from enum import StrEnum

from agent.diffs import MAX_UNPACKED_BYTES, Diff
from controllers.api.stack_diff import STACK_DIFFS
from controllers.api.stack_run import STACK_UID
from flumi.cluster.decoding import decode
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import Forbidden, KindNotServed, NotFound
from kube.objects import ObjectKey


class NoValues(StrEnum):
    FORBIDDEN = "forbidden"
    NOT_STORED = "notStored"


async def read_diff(client: Client, run: ObjectKey, stack_uid: str) -> Diff | NoValues:
    try:
        found = await client.get(STACK_DIFFS, run)
    except Forbidden:
        return NoValues.FORBIDDEN
    except (NotFound, KindNotServed):
        return NoValues.NOT_STORED
    if found["metadata"].get("labels", {}).get(STACK_UID) != stack_uid:
        return NoValues.NOT_STORED
    try:
        with gzip.open(io.BytesIO(base64.b64decode(found["diff"]))) as text:
            return decode(Diff, json.loads(text.read(MAX_UNPACKED_BYTES)))
    except (OSError, EOFError, zlib.error, ValueError, RecursionError):
        raise FlumiError(f"the StackDiff {run.name} is damaged") from None
