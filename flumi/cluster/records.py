"""Reads the records of a Stack's runs, which are StackRun objects."""

import base64
import gzip
import io
import json
import zlib
from contextlib import suppress
from typing import NamedTuple

from controllers.api.stack_run import (
    LISTS_RESOURCES,
    PLAN_ID,
    RUN_TYPE,
    STACK_RUNS,
    STACK_UID,
    RunRecord,
)
from flumi.cluster.decoding import decode
from flumi.cluster.objects import StoredStack
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import NotFound
from kube.objects import Json

DRIFT_CHECK = "drift"
"""The type of a run that checks for drift."""
_MAX_UNPACKED_BYTES = 32 * 2**20


class RecordedRun(NamedTuple):
    name: str
    record: RunRecord

    @classmethod
    def from_object(cls, obj: Json) -> "RecordedRun":
        return cls(obj["metadata"]["name"], decode(RunRecord, obj["record"]))

    @property
    def is_drift_check(self) -> bool:
        return self.record.type == DRIFT_CHECK

    def log(self) -> str:
        """Return Pulumi's output."""
        return _unpack(self, "log", self.record.log)


class ListedResource(NamedTuple):
    urn: str
    parent: str
    """The URN of the parent, or "" if there is none."""


class ResourceList(NamedTuple):
    """The resources that a Pulumi stack had after a run."""

    run: RecordedRun
    resources: list[ListedResource]

    @property
    def omitted(self) -> int:
        """How many resources had no room in the record."""
        return (self.run.record.resource_count or len(self.resources)) - len(self.resources)


async def list_runs(client: Client, stack: StoredStack) -> list[RecordedRun]:
    """Return the Stack's recorded runs, newest first."""
    return await _list_runs(client, stack)


async def get_run(client: Client, stack: StoredStack, name: str) -> RecordedRun:
    with suppress(NotFound):
        found = await client.get(STACK_RUNS, stack.key._replace(name=name))
        if found["metadata"].get("labels", {}).get(STACK_UID) == stack.uid:
            return RecordedRun.from_object(found)
    raise FlumiError(
        f"{stack} has no record of a run named {name}. A run is recorded when it"
        " ends, and `flumi runs` lists those that are kept"
    )


async def newest_drift_check(client: Client, stack: StoredStack) -> RecordedRun | None:
    checks = await _list_runs(client, stack, f"{RUN_TYPE}={DRIFT_CHECK}")
    return checks[0] if checks else None


async def newest_plan_with(client: Client, stack: StoredStack, plan_id: str) -> RecordedRun | None:
    plans = await _list_runs(client, stack, PLAN_ID)
    return next((plan for plan in plans if plan.record.plan == plan_id), None)


async def newest_resource_list(client: Client, stack: StoredStack) -> ResourceList:
    runs = await _list_runs(client, stack, LISTS_RESOURCES)
    if not runs:
        raise FlumiError(f"no record of {stack} lists its resources yet. The next update makes one")
    newest = runs[0]
    pairs = json.loads(_unpack(newest, "resources", newest.record.resources))
    return ResourceList(newest, [ListedResource(urn, parent) for urn, parent in pairs])


async def _list_runs(client: Client, stack: StoredStack, *labels: str) -> list[RecordedRun]:
    selector = ",".join((f"{STACK_UID}={stack.uid}", *labels))
    found = await client.list_all(STACK_RUNS, stack.key.namespace, selector)
    found.sort(key=lambda obj: int(obj["metadata"]["resourceVersion"]), reverse=True)
    return [RecordedRun.from_object(obj) for obj in found]


def _unpack(run: RecordedRun, field: str, packed: str | None) -> str:
    compressed = io.BytesIO(base64.b64decode(packed or ""))
    try:
        with gzip.open(compressed, "rt", encoding="utf-8", errors="replace", newline="") as text:
            return text.read(_MAX_UNPACKED_BYTES)
    except (OSError, EOFError, zlib.error):
        raise FlumiError(f"record.{field} of StackRun {run.name} is damaged") from None
