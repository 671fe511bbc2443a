"""Reads a Stack's StackRun objects."""

import base64
import gzip
import io
import json
import zlib
from contextlib import suppress

from controllers.api.stack_run import LISTS_RESOURCES, STACK_RUNS, STACK_UID
from flumi.cluster.selection import display_name
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import NotFound
from kube.objects import Json, ObjectKey

_MAX_UNPACKED_BYTES = 32 * 2**20


async def records_of(client: Client, stack: Json, label: str = "") -> list[Json]:
    """Return each record with its name, newest first."""
    metadata = stack["metadata"]
    labels = ",".join(filter(None, (f"{STACK_UID}={metadata['uid']}", label)))
    runs = await client.list_all(STACK_RUNS, metadata["namespace"], labels)
    runs.sort(key=lambda run: int(run["metadata"]["resourceVersion"]), reverse=True)
    return [_named(run) for run in runs]


async def record_named(client: Client, stack: Json, name: str) -> Json:
    with suppress(NotFound):
        run = await client.get(STACK_RUNS, ObjectKey.of(stack)._replace(name=name))
        if run["metadata"].get("labels", {}).get(STACK_UID) == stack["metadata"]["uid"]:
            return _named(run)
    raise FlumiError(
        f"{display_name(stack)} has no record of a run named {name}. A run is recorded when it"
        " ends, and `flumi runs` lists those that are kept"
    )


async def newest_resource_list(client: Client, stack: Json) -> tuple[Json, list[list[str]]]:
    """Return the record, and the URN and parent's URN of each resource in it."""
    for record in await records_of(client, stack, LISTS_RESOURCES):
        return record, json.loads(unpacked(record, "resources"))
    raise FlumiError(
        f"no record of {display_name(stack)} lists its resources yet. The next update makes one"
    )


def unpacked(record: Json, field: str) -> str:
    packed = io.BytesIO(base64.b64decode(record.get(field, "")))
    try:
        with gzip.open(packed, "rt", encoding="utf-8", errors="replace", newline="") as text:
            return text.read(_MAX_UNPACKED_BYTES)
    except (OSError, EOFError, zlib.error):
        raise FlumiError(f"record.{field} of StackRun {record['name']} is damaged") from None


def _named(run: Json) -> Json:
    return {"name": run["metadata"]["name"], **run["record"]}
