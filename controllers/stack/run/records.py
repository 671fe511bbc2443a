"""Creates a StackRun and a StackDiff for each attempt that ends, and deletes the old ones.

Nothing watches these objects, so the manager holds none in memory. No run fails for want of one.
"""

import base64
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import structlog
from pydantic import TypeAdapter

from agent.diffs import MAX_PACKED_BYTES
from controllers.api import stack_run
from controllers.api.changes import omitted_from
from controllers.api.stack import FAILED, STACKS
from controllers.api.stack_diff import STACK_DIFFS
from controllers.api.stack_run import STACK_RUNS, RunRecord
from controllers.stack.model.kinds import Ending, RunKind
from controllers.stack.model.results import MAX_MESSAGE_LENGTH, RunDetails
from controllers.stack.model.stack import Stack
from controllers.stack.pod.pod_spec import stack_name_label
from controllers.stack.rules.kinds import kind_named
from kube.client import Client
from kube.codec import compact_json
from kube.errors import Conflict, Forbidden, KindNotServed, KubeError, NotFound, NotLeader
from kube.objects import Json, ObjectKey, owner_reference

log = structlog.get_logger()

MAX_RECORD_BYTES = 384 * 2**10
_KEPT = {"runs": 10, "plans": 3, "checks": 3}
_WARNING_SECONDS = 600
_LARGE_FIELDS = ("steps", "violations", "log", "resources")
_LABEL_VALUE = re.compile(r"[0-9A-Za-z]{1,63}")


class Records:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._quiet_until = 0.0

    async def create(self, stack: Stack, ending: Ending) -> str | None:
        """Create the attempt's record. Return its resourceVersion, or None if there is none."""
        created = await self._create_record(stack, manifest_of(stack, ending))
        diff = ending.report.details.diff if ending.report else b""
        if created and 0 < len(diff) <= MAX_PACKED_BYTES:
            with self._tolerating(stack):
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
        with self._tolerating(stack):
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
        with self._tolerating(stack):
            labels = f"{stack_run.STACK_UID}={stack.uid}"
            listed = await self._client.list_metadata(
                STACK_RUNS, stack.key.namespace, labels, version
            )
            for metadata in outdated(listed, stack.annotations.approved_plan):
                with suppress(NotFound):
                    key = ObjectKey.of({"metadata": metadata})
                    await self._client.delete(STACK_RUNS, key, metadata["uid"])

    async def have_owner(self, stack: Stack) -> list[bool]:
        """Tell for each of the Stack's records whether it still has an owner."""
        labels = f"{stack_run.STACK_UID}={stack.uid}"
        try:
            # A cache may not have seen yet that the owners are gone, so this names no version.
            listed = await self._client.list_metadata(STACK_RUNS, stack.key.namespace, labels, "")
        except (Forbidden, KindNotServed):
            return []
        return [bool(metadata.get("ownerReferences")) for metadata in listed]

    @contextmanager
    def _tolerating(self, stack: Stack) -> Iterator[None]:
        try:
            yield
        except NotLeader:
            raise
        except KubeError as error:
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _WARNING_SECONDS
                log.warning("cannot keep run records", object=str(stack.key), error=str(error))


def outdated(records: list[Json], approved_plan: str = "") -> Iterator[Json]:
    """Yield the metadata of the records to delete.

    Checks do not push out updates, and nothing pushes out the last failure or list of resources.
    The approved plan stays too, so that a later plan can be compared with it.
    """
    seen = Counter[str]()
    for metadata in sorted(records, key=lambda each: int(each["resourceVersion"]), reverse=True):
        labels = metadata["labels"]
        kind = kind_named(labels.get(stack_run.RUN_TYPE))
        group = _group_of(kind)
        marks = ["resources"] if stack_run.LISTS_RESOURCES in labels else []
        if labels.get(stack_run.RUN_STATE) == FAILED:
            marks.append("failed check" if kind.is_background else "failure")
        if labels.get(stack_run.PLAN_ID) == approved_plan:
            marks.append("approved")
        seen.update([group, *marks])
        if seen[group] > _KEPT[group] and all(seen[mark] > 1 for mark in marks):
            yield metadata


def _group_of(kind: RunKind) -> str:
    if kind.is_background:
        return "checks"
    return "plans" if kind.plan_of else "runs"


def manifest_of(stack: Stack, ending: Ending) -> Json:
    record = _record_of(stack, ending)
    body = _codec().dump_python(record, by_alias=True, exclude_none=True)
    if len(compact_json(body)) > MAX_RECORD_BYTES:  # The agent's own limits are lower.
        omitted = {"omittedSteps": sum((record.counts or {}).values())}
        body = {k: v for k, v in body.items() if k not in _LARGE_FIELDS} | omitted
    labels = stack_name_label(stack) | {
        stack_run.STACK_UID: stack.uid,
        stack_run.RUN_TYPE: record.type,
        stack_run.RUN_STATE: record.state,
    }
    if ending.kind.plan_of and record.plan and _LABEL_VALUE.fullmatch(record.plan):
        labels[stack_run.PLAN_ID] = record.plan
    if "resources" in body:
        labels[stack_run.LISTS_RESOURCES] = "true"
    return {
        "apiVersion": STACK_RUNS.api_version,
        "kind": STACK_RUNS.kind,
        "metadata": {
            "namespace": stack.key.namespace,
            "name": ending.attempt.name,
            "labels": labels,
            "ownerReferences": [owner_reference(STACKS, stack.key.name, stack.uid)],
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
        counts=dict(details.counts) or None,
        steps=details.steps or None,
        omitted_steps=omitted_from(details.steps, details.counts) or None,
        violations=details.violations or None,
        omitted_violations=details.violation_count - len(details.violations) or None,
        log=base64.b64encode(details.log).decode() or None,
        resources=base64.b64encode(details.resources).decode() or None,
        resource_count=details.resource_count if details.resources else None,
    )


@cache
def _codec() -> TypeAdapter[RunRecord]:
    return TypeAdapter(RunRecord)
