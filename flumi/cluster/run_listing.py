"""Lists the runs of many Stacks, without downloading their logs, steps and resources."""

from collections.abc import Callable, Iterator

import orjson

from controllers.api.run_columns import RUN_COLUMNS
from controllers.api.stack import STACKS
from controllers.api.stack_run import STACK_RUNS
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
    runs = await _read_columns(client, namespace, "")
    if not selection.selector:
        return runs
    pages = client.list_table(STACKS, namespace, selection.selector)
    selected = {ObjectKey.of(row["object"]) async for page in pages for row in page["rows"] or ()}
    return [run for run in runs if run.stack in selected]


async def list_runs_briefly(client: Client, stacks: list[ObjectKey]) -> list[RecordedRun]:
    """Return the runs of those Stacks of one namespace. Raise for a name that nothing has."""
    listed = await _read_columns(client, stacks[0].namespace, labels_of_stacks(stacks))
    runs = [run for run in listed if run.stack in stacks]
    for stack in sorted(set(stacks) - {run.stack for run in runs}):
        await require_stack(client, stack)
    return runs


async def _read_columns(client: Client, namespace: str, labels: str) -> list[RecordedRun]:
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
    readers: list[tuple[int, list[str], Callable[[str], object] | None]] = [
        (
            headings.index(column.heading),
            column.field.split("."),
            orjson.loads if column.type == "object" else None,
        )
        for column in _READABLE_COLUMNS
    ]
    for row in rows:
        record: Json = {}
        for index, path, parse in readers:
            cell = row["cells"][index]
            if cell is not None:
                _put(record, path, parse(cell) if parse else cell)
        yield RecordedRun.from_object(row["object"] | {"record": record})


def _put(record: Json, path: list[str], value: object) -> None:
    for name in path[:-1]:
        record = record.setdefault(name, {})
    record[path[-1]] = value
