"""Works on every selected object at once. A failure for one does not stop the others."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from flumi.cli.connecting import on_cluster
from flumi.cli.options import Options, say_error
from flumi.cluster.objects import ManagedObject
from flumi.cluster.selection import Selection
from flumi.errors import FlumiError
from kube.client import Client
from kube.errors import Forbidden, KubeError
from kube.pacing import Pace

_FAILED = 1
_REQUESTS_AT_ONCE = 20
_REQUESTS_PER_SECOND = 100

Work = Callable[[Client, Any], Awaitable[int]]
"""Works on one object, and returns its exit status."""


def on_each(
    selection: Selection,
    options: Options,
    work: Work,
    meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> int:
    """Return 1 if any object has failed, and otherwise the highest of their exit statuses.

    `meanwhile` is entered once, around all the work.
    The errors are printed last, where progress does not hide them.
    """
    errors: list[str] = []

    async def work_on(client: Client, obj: ManagedObject) -> int:
        try:
            return await work(client, obj)
        except (FlumiError, KubeError) as error:
            errors.append(str(error) if str(obj) in str(error) else f"{obj}: {error}")
        return _FAILED

    async def work_on_all(client: Client) -> list[int]:
        objects = []
        for part in selection.parts():
            try:
                objects += await part.find(client)
            except (FlumiError, Forbidden) as error:
                errors.append(str(error))
        if not (objects or errors):
            raise selection.nothing_found(client)
        paced = client.paced(Pace(_REQUESTS_AT_ONCE, _REQUESTS_PER_SECOND))
        with meanwhile():
            return await asyncio.gather(*(work_on(paced, obj) for obj in objects))

    statuses = on_cluster(options, work_on_all)
    for error in errors:
        say_error(error)
    return _FAILED if errors or _FAILED in statuses else max(statuses)
