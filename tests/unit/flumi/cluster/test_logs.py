"""Which lines of a workspace pod's log are delivered."""

import asyncio

from flumi.cluster.logs import LogLine, LogReader
from flumi.cluster.objects import StoredStack
from tests.support.observations import stack
from tests.support.stored import as_object

STACK = StoredStack(as_object(stack()))
RUNNING = {"running": {}}


class PodWithLogs:
    """A client for a pod with a finished init container, a sidecar and the main container."""

    def __init__(self):
        self.logs = {"fetch": [b"fetched"], "proxy": [b"proxying"], "pulumi": [b"one"]}

    async def get(self, *_):
        return {
            "metadata": {"uid": "pod-1"},
            "spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]},
            "status": {
                "initContainerStatuses": [
                    {"name": "fetch", "state": {"terminated": {"exitCode": 0}}},
                    {"name": "proxy", "state": RUNNING},
                ],
                "containerStatuses": [{"name": "pulumi", "state": RUNNING}],
            },
        }

    async def log_lines(self, _pod, container, _follow):
        for line in self.logs[container]:
            yield line


def test_each_line_is_delivered_once_even_after_the_log_was_rotated():
    client = PodWithLogs()
    delivered = []
    reader = LogReader(client, delivered.append, print)
    for log in ([b"one"], [b"one", b"two"], [b"three"]):
        client.logs["pulumi"] = log
        asyncio.run(reader.read(STACK))
    assert delivered == [
        LogLine("fetch", "fetched"),
        LogLine("pulumi", "one"),
        LogLine("pulumi", "two"),
        LogLine("pulumi", "three"),
    ]
