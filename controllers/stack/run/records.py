"""Creates a StackRun and a StackDiff for each attempt that ends, and deletes the old ones.

Nothing watches these objects, so the manager holds none in memory. No run fails for want of one.
"""

import asyncio
import base64
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache

import structlog
from pydantic import TypeAdapter

from agent.diffs import MAX_PACKED_BYTES
from controllers.api import stack_run
from controllers.api.changes import omitted_from
from controllers.api.stack import STACKS
from controllers.api.stack_diff import STACK_DIFFS
from controllers.api.stack_run import STACK_RUNS, RunRecord
from controllers.stack.model.kinds import Ending
from controllers.stack.model.results import MAX_MESSAGE_LENGTH, RunDetails
from controllers.stack.model.stack import Stack
from controllers.stack.pod.pod_spec import stack_name_label
from controllers.stack.run.retention import Retention, outdated_previews
from kube.client import Client
from kube.codec import compact_json
from kube.errors import Conflict, Forbidden, KindNotServed, KubeError, NotFound, NotLeader
from kube.objects import Json, ObjectKey, owner_reference

log = structlog.get_logger()

MAX_RECORD_BYTES = 384 * 2**10
_SWEEP_SECONDS = 600
_WARNING_SECONDS = 600
_LARGE_FIELDS = ("steps", "violations", "log", "resources")


class Records:
    def __init__(self, client: Client, retention: Retention) -> None:
        self._client = client
        self._retention = retention
        self._quiet_until = 0.0

    async def create(self, stack: Stack, ending: Ending) -> str | None:
        """Create the attempt's record. Return its resourceVersion, or None if there is none."""
        created = await self._create_record(stack, manifest_of(stack, ending))
        diff = ending.report.details.diff if ending.report else b""
        if created and 0 < len(diff) <= MAX_PACKED_BYTES:
            with self._tolerating(stack.key):
                await self._create_diff(_diff_manifest(created, diff))
        return str(created["resourceVersion"]) if created else None

    async def _create_diff(self, manifest: Json) -> None:
        try:
            await self._client.create(STACK_DIFFS, manifest)
        except Conflict:  # It belongs to a record that has just been replaced.
            with suppress(NotFound):
                await self._client.delete(STACK_DIFFS, ObjectKey.of(manifest), None)
            await self._client.create(STACK_DIFFS, manifest)

    async def _create_record(self, stack: Stack, manifest: Json) -> Json | None:
        """Return the metadata of the new record, or None if there is none."""
        with self._tolerating(stack.key):
            with suppress(Conflict):
                return await self._create(manifest)
            # An earlier pass has created it. If that pass has also written the status, its record
            # is the right one, and this pass's write will be refused.
            stored = await self._client.get(STACKS, stack.key)
            if int(stored["metadata"]["resourceVersion"]) != stack.version:
                return None
            # Otherwise it may have seen another result, as when the pod has been lost since.
            with suppress(NotFound):
                await self._client.delete(STACK_RUNS, ObjectKey.of(manifest), None)
            return await self._create(manifest)
        return None

    async def _create(self, manifest: Json) -> Json:
        metadata: Json = (await self._client.create(STACK_RUNS, manifest))["metadata"]
        return metadata

    async def prune(self, stack: Stack, version: str) -> None:
        with self._tolerating(stack.key):
            labels = f"{stack_run.STACK_UID}={stack.uid},{stack_run.OWN_RUNS}"
            listed = await self._client.list_metadata(
                STACK_RUNS, stack.key.namespace, labels, version
            )
            await self._delete(self._retention.outdated(listed, stack.approvals))

    async def prune_previews(self, stack: Stack, preview_uids: Collection[str]) -> None:
        """Delete the records of previews that are outdated, given the previews that exist."""
        with self._tolerating(stack.key):
            labels = f"{stack_run.STACK_UID}={stack.uid},{stack_run.PREVIEW_UID}"
            listed = await self._client.list_metadata(STACK_RUNS, stack.key.namespace, labels, "0")
            await self._delete(outdated_previews(listed, preview_uids, stack.approvals))

    async def plans_of_pull_request(self, stack: Stack, number: int) -> set[str]:
        """Return the ids of the pull request's recorded plans. Each approved one has a record."""
        labels = f"{stack_run.STACK_UID}={stack.uid},{stack_run.PULL_REQUEST}={number}"
        with suppress(Forbidden, KindNotServed):
            listed = await self._client.list_metadata(STACK_RUNS, stack.key.namespace, labels, "0")
            return {each["labels"].get(stack_run.PLAN_ID, "") for each in listed}
        return set()

    async def sweep_forever(self, namespace: str, stacks: Mapping[ObjectKey, Stack]) -> None:
        """Delete the records of destroys once they have outlived their Stacks for long enough."""
        while True:
            await asyncio.sleep(min(_SWEEP_SECONDS, self._retention.destroy_record_seconds + 1))
            # A manager that may not keep records has none to delete, so it needs no warning.
            with (
                suppress(NotLeader),
                self._tolerating(STACK_RUNS),
                suppress(Forbidden, KindNotServed),
            ):
                label = stack_run.OUTLIVES_STACK
                listed = await self._client.list_metadata(STACK_RUNS, namespace, label, "0")
                uids = {stack.uid for stack in stacks.values()}
                await self._delete(self._retention.expired(listed, uids, time.time()))

    async def _delete(self, records: Iterable[Json]) -> None:
        for metadata in records:
            with suppress(NotFound):
                key = ObjectKey.of({"metadata": metadata})
                await self._client.delete(STACK_RUNS, key, metadata["uid"])

    async def have_owner(self, stack: Stack) -> list[bool]:
        """Tell for each of the Stack's records whether it still has its owner, if it had one."""
        labels = f"{stack_run.STACK_UID}={stack.uid},{stack_run.OWN_RUNS}"
        labels += f",!{stack_run.OUTLIVES_STACK}"
        try:
            # A cache may not have seen yet that the owners are gone, so this names no version.
            listed = await self._client.list_metadata(STACK_RUNS, stack.key.namespace, labels, "")
        except (Forbidden, KindNotServed):
            return []
        return [bool(metadata.get("ownerReferences")) for metadata in listed]

    @contextmanager
    def _tolerating(self, subject: object) -> Iterator[None]:
        try:
            yield
        except NotLeader:
            raise
        except KubeError as error:
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _WARNING_SECONDS
                log.warning("cannot keep run records", object=str(subject), error=str(error))


def summary_of(stack: Stack, ending: Ending) -> Json:
    """Return the attempt's record without its large fields."""
    return _without_large_fields(_as_json(_record_of(stack, ending)))


def manifest_of(stack: Stack, ending: Ending) -> Json:
    record = _record_of(stack, ending)
    body = _as_json(record)
    if len(compact_json(body)) > MAX_RECORD_BYTES:  # The agent's own limits are lower.
        omitted = {"omittedSteps": sum((record.counts or {}).values())}
        body = _without_large_fields(body) | omitted
    labels = stack_name_label(stack) | {
        stack_run.STACK_UID: stack.uid,
        stack_run.RUN_TYPE: record.type,
        stack_run.RUN_STATE: record.state,
    }
    if ending.kind.plan_of and record.plan and stack_run.LABEL_VALUE.fullmatch(record.plan):
        labels[stack_run.PLAN_ID] = record.plan
    if record.approval and stack_run.LABEL_VALUE.fullmatch(record.approval):
        labels[stack_run.APPROVED_PLAN_ID] = record.approval
    if "resources" in body:
        labels[stack_run.LISTS_RESOURCES] = "true"
    if not ending.may_have_changed_state:
        labels[stack_run.CHANGED_NOTHING] = "true"
    if previewed := ending.previewed:
        labels[stack_run.PREVIEW_UID] = previewed.uid
        if previewed.pull_request:
            labels[stack_run.PULL_REQUEST] = str(previewed.pull_request)
    owners = [owner_reference(STACKS, stack.key.name, stack.uid)]
    if ending.kind.tears_down:
        labels[stack_run.OUTLIVES_STACK] = "true"
        owners = []
    return {
        "apiVersion": STACK_RUNS.api_version,
        "kind": STACK_RUNS.kind,
        "metadata": {
            "namespace": stack.key.namespace,
            "name": ending.attempt.name,
            "labels": labels,
            "ownerReferences": owners,
        },
        "record": body,
    }


def _diff_manifest(record: Json, diff: bytes) -> Json:
    """Return the StackDiff of the record with that metadata. The record owns it."""
    return {
        "apiVersion": STACK_DIFFS.api_version,
        "kind": STACK_DIFFS.kind,
        "metadata": {
            **{field: record[field] for field in ("namespace", "name", "labels")},
            "ownerReferences": [owner_reference(STACK_RUNS, record["name"], record["uid"])],
        },
        "diff": base64.b64encode(diff).decode(),
    }


def _record_of(stack: Stack, ending: Ending) -> RunRecord:
    run = ending.attempt
    report = ending.report
    failure = ending.failure_of_run
    details = report.details if report else RunDetails()
    return RunRecord(
        stack=stack.key.name,
        type=ending.kind.name,
        cause=run.cause,
        generation=run.generation,
        commit=run.commit or None,
        deployed_commit=run.deployed_commit,
        runtime=stack.status.identity.runtime if stack.status.identity else None,
        start_time=run.start_time,
        end_time=ending.time,
        state=ending.state,
        reason=failure.reason.value if failure else None,
        message=failure.message[:MAX_MESSAGE_LENGTH] if failure else None,
        plan=run.plan or (report.plan_id if report else None) or None,
        approval=run.approval,
        previewed=ending.previewed,
        approved_by=run.approved_by,
        rolled_back_by=run.rolled_back_by,
        overridden_window=run.overridden_window,
        counts=dict(details.counts) or None,
        steps=details.steps or None,
        omitted_steps=omitted_from(details.steps, details.counts) or None,
        violations=details.violations or None,
        omitted_violations=details.violation_count - len(details.violations) or None,
        log=base64.b64encode(details.log).decode() or None,
        resources=base64.b64encode(details.resources).decode() or None,
        resource_count=details.resource_count if details.resources else None,
    )


def _as_json(record: RunRecord) -> Json:
    body: Json = _codec().dump_python(record, by_alias=True, exclude_none=True)
    return body


def _without_large_fields(body: Json) -> Json:
    return {name: value for name, value in body.items() if name not in _LARGE_FIELDS}


@cache
def _codec() -> TypeAdapter[RunRecord]:
    return TypeAdapter(RunRecord)
