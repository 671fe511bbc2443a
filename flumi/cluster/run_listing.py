"""Lists the runs of many Stacks, without downloading their logs, steps and resources."""

import asyncio
from collections.abc import Iterator

import orjson

from controllers.api.run_columns import RUN_COLUMNS
from controllers.api.stack import STACKS
from controllers.api.stack_run import OWN_RUNS, STACK_RUNS, STACK_UID
from flumi.cluster.objects import StoredStack
from flumi.cluster.records import RecordedRun, labels_of_stacks, newest_first, require_stack
from flumi.cluster.selection import Selection
from kube.client import Client
from kube.objects import Json, ObjectKey

# The cell of a date is only an age, such as 5m.
_READABLE_COLUMNS = [column for column in RUN_COLUMNS if column.type != "date"]


async def list_selected_runs(client: Client, selection: Selection) -> list[RecordedRun]:
    """Return the runs of those Stacks, newest first. A record has only the fields of its columns.

    The runs of a Stack that is gone are included, unless a selector asks for its labels.
    """
    namespace = selection.scope(client)
    if selection.names:
        stacks = [ObjectKey(namespace, name) for name in selection.names]
        return await list_runs_briefly(client, stacks)
    if not selection.selector:
        return await _read_columns(client, namespace, "")
    runs, matching = await asyncio.gather(
        _read_columns(client, namespace, ""),
        client.for_metadata().list_all(STACKS, namespace, selection.selector),
    )
    selected = set(map(ObjectKey.of, matching))
    return [run for run in runs if run.stack in selected]


async def list_runs_briefly(client: Client, stacks: list[ObjectKey]) -> list[RecordedRun]:
    """Return the runs of those Stacks of one namespace. Raise for a name that nothing has."""
    listed = await _read_columns(client, stacks[0].namespace, labels_of_stacks(stacks))
    runs = [run for run in listed if run.stack in stacks]
    for stack in sorted(set(stacks) - {run.stack for run in runs}):
        await require_stack(client, stack)
    return runs


async def list_own_runs_briefly(client: Client, stack: StoredStack) -> list[RecordedRun]:
    """Return the runs of that very Stack, without those of an earlier one with its name."""
    return await _read_columns(client, stack.key.namespace, f"{STACK_UID}={stack.uid}")


async def _read_columns(client: Client, namespace: str, labels: str) -> list[RecordedRun]:
    labels = ",".join(filter(None, (labels, OWN_RUNS)))
    runs: list[RecordedRun] = []
    async for table in client.list_table(STACK_RUNS, namespace, labels):
        headings = [column["name"] for column in table["columnDefinitions"]]
        if any(column.heading not in headings for column in _READABLE_COLUMNS):
            # An older CRD is installed, so only the whole records have the fields.
            whole = await client.list_all(STACK_RUNS, namespace, labels)
            return newest_first(map(RecordedRun.from_object, whole))
        runs += _runs_in(table["rows"] or [], headings)
    return newest_first(runs)


def _runs_in(rows: list[Json], headings: list[str]) -> Iterator[RecordedRun]:
    """Put each cell back in the place of the object that it came from."""
    places = [
        (headings.index(column.heading), column.path.split(".")[1:], column.type == "object")
        for column in _READABLE_COLUMNS
    ]
    for row in rows:
        cells = row["cells"]
        obj: Json = {"metadata": {"name": cells[0]}}
        for index, path, is_json in places:
            if (cell := cells[index]) is not None:
                _put(obj, path, orjson.loads(cell) if is_json else cell)
        yield RecordedRun.from_object(obj)


def _put(parent: Json, path: list[str], value: object) -> None:
    for name in path[:-1]:
        parent = parent.setdefault(name, {})
    parent[path[-1]] = value
