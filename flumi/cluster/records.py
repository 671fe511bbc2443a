"""Reads the records of a Stack's runs, which are StackRun objects.

A record may outlive its Stack. A function that takes a StoredStack finds only that object's runs.
One that takes a name finds those of deleted Stacks too.
"""

import base64
import gzip
import io
import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from controllers.api.stack import FAILED, SUCCEEDED
from controllers.api.stack_run import (
    LABEL_VALUE,
    LISTS_RESOURCES,
    OWN_RUNS,
    PLAN_ID,
    RUN_TYPE,
    STACK_RUNS,
    STACK_UID,
    RunRecord,
)
from controllers.api.workspace_pods import STACK_NAME, name_as_label
from flumi.cluster.decoding import decode
from flumi.cluster.objects import StoredStack
from flumi.cluster.selection import get_object
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import NotFound
from kube.objects import Json, ObjectKey

DRIFT_CHECK = "drift"
"""The type of a run that checks for drift."""
DESTROY = "destroy"
_UPDATE = "up"
_MAX_UNPACKED_BYTES = 32 * 2**20


class RecordedRun(NamedTuple):
    name: str
    record: RunRecord
    stack: ObjectKey
    stack_uid: str
    version: int
    """This and the uid are unset for a run that was read from a table."""

    @classmethod
    def from_object(cls, obj: Json) -> "RecordedRun":
        metadata = obj["metadata"]
        record = decode(RunRecord, obj["record"])
        return cls(
            name=metadata["name"],
            record=record,
            stack=ObjectKey(metadata["namespace"], record.stack),
            stack_uid=metadata.get("labels", {}).get(STACK_UID, ""),
            version=int(metadata.get("resourceVersion", 0)),
        )

    @property
    def is_drift_check(self) -> bool:
        return self.record.type == DRIFT_CHECK

    @property
    def changes_state(self) -> bool:
        return self.record.type in (_UPDATE, DESTROY)

    @property
    def has_deployed(self) -> bool:
        return self.record.type == _UPDATE and self.record.state == SUCCEEDED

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


async def list_runs(client: Client, stack: StoredStack, *labels: str) -> list[RecordedRun]:
    """Return the Stack's recorded runs that have those labels, newest first."""
    return await _list(client, stack.key.namespace, f"{STACK_UID}={stack.uid}", OWN_RUNS, *labels)


async def list_runs_of_namesakes(client: Client, stack: ObjectKey) -> list[RecordedRun]:
    """Return the runs of every Stack that has had this name, newest first."""
    found = await _list(client, stack.namespace, labels_of_stacks([stack]), OWN_RUNS)
    runs = [run for run in found if run.stack == stack]
    if not runs:
        await require_stack(client, stack)
    return runs


async def get_run_of_namesake(client: Client, stack: ObjectKey, name: str) -> RecordedRun:
    """Return a run of any Stack that has had this name."""
    with suppress(NotFound):
        run = RecordedRun.from_object(await client.get(STACK_RUNS, stack._replace(name=name)))
        if run.stack == stack:
            return run
    raise FlumiError(
        f"Stack {stack} has no record of a run named {name}. A run is recorded when it"
        " ends, and `flumi runs` lists those that are kept"
    )


async def newest_failure(client: Client, stack: ObjectKey) -> RecordedRun:
    """Return the last run, plan or drift check that failed, even if later ones have succeeded."""
    failures = [
        run for run in await list_runs_of_namesakes(client, stack) if run.record.state == FAILED
    ]
    if not failures:
        raise FlumiError(f"no failure of Stack {stack} is recorded")
    return failures[0]


async def newest_drift_check(client: Client, stack: StoredStack) -> RecordedRun | None:
    checks = await list_runs(client, stack, f"{RUN_TYPE}={DRIFT_CHECK}")
    return checks[0] if checks else None


async def newest_plan_with(
    client: Client, stack: ObjectKey, stack_uid: str, plan_id: str, *labels: str
) -> RecordedRun | None:
    """Return the record of the plan with that id, whether it is the Stack's own or a preview's."""
    if not LABEL_VALUE.fullmatch(plan_id):
        return None
    wanted = (f"{STACK_UID}={stack_uid}", f"{PLAN_ID}={plan_id}", *labels)
    plans = await _list(client, stack.namespace, *wanted)
    return plans[0] if plans else None


async def newest_resource_list(client: Client, stack: StoredStack) -> ResourceList:
    runs = await list_runs(client, stack, LISTS_RESOURCES)
    if not runs:
        raise FlumiError(f"no record of {stack} lists its resources yet. The next update makes one")
    newest = runs[0]
    pairs = json.loads(_unpack(newest, "resources", newest.record.resources))
    return ResourceList(newest, [ListedResource(urn, parent) for urn, parent in pairs])


async def require_stack(client: Client, stack: ObjectKey) -> None:
    """Raise if no such Stack exists. This tells a misspelt name from a Stack without runs."""
    await get_object(client, StoredStack, stack)


def labels_of_stacks(stacks: Iterable[ObjectKey]) -> str:
    """Return a selector for the records of those Stacks. It may select others with long names."""
    return f"{STACK_NAME} in ({','.join(name_as_label(stack.name) for stack in stacks)})"


def newest_first(runs: Iterable[RecordedRun]) -> list[RecordedRun]:
    def recency(run: RecordedRun) -> tuple[str, str, int]:
        # Times have only whole seconds, so two runs may end at the same time.
        return run.record.end_time or "", run.record.start_time or "", run.version

    return sorted(runs, key=recency, reverse=True)


async def _list(client: Client, namespace: str, *labels: str) -> list[RecordedRun]:
    found = await client.list_all(STACK_RUNS, namespace, ",".join(labels))
    return newest_first(map(RecordedRun.from_object, found))


def _unpack(run: RecordedRun, field: str, packed: str | None) -> str:
    compressed = io.BytesIO(base64.b64decode(packed or ""))
    try:
        with gzip.open(compressed, "rt", encoding="utf-8", errors="replace", newline="") as text:
            return text.read(_MAX_UNPACKED_BYTES)
    except (OSError, EOFError, zlib.error):
        raise FlumiError(f"record.{field} of StackRun {run.name} is damaged") from None
