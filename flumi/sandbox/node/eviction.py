"""Decides when to evict a pod for its disk use, and has the states that a kubelet then reports."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from kube.objects import Json
from kube.quantities import amount

EVICTED = {"reason": "Evicted", "message": "The pod uses more ephemeral storage than its limit."}

_LOST = {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}
REPORTS: tuple[Json, ...] = (
    {"state": {"waiting": {"reason": "PodInitializing"}}, "lastState": _LOST},
    {"state": _LOST, "lastState": _LOST},
)
"""A kubelet removes the containers at once, and so loses their termination messages. It reports
the pod as failed twice, with these states."""

CHECK_SECONDS = 0.5


async def wait_until_over_limit(containers: list[Json], volumes: Path) -> None:
    limits = (container.get("resources", {}).get("limits", {}) for container in containers)
    limit = sum(amount(each.get("ephemeral-storage")) for each in limits)
    if not limit:
        await asyncio.Event().wait()
    while _bytes_in(volumes) <= limit:
        await asyncio.sleep(CHECK_SECONDS)


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
