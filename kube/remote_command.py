"""Runs a command in a container, as `kubectl exec` does without a terminal."""

import asyncio
from collections.abc import AsyncIterable, Callable, Sequence
from contextlib import suppress

import aiohttp
import orjson

from kube.client import Client
from kube.errors import KubeError, Unavailable
from kube.objects import PODS, ObjectKey

PROTOCOL = "v4.channel.k8s.io"
# The first byte of each message says which stream it belongs to.
STDIN = 0
STDOUT = 1
STDERR = 2
STATUS = 3

_CHUNK_BYTES = 2**15


async def execute(
    client: Client,
    pod: ObjectKey,
    container: str,
    command: Sequence[str],
    stdin: AsyncIterable[bytes],
    write: Callable[[int, bytes], None],
) -> int:
    """Run the command, and return its exit status.

    `write` gets each piece of output, with the number of its stream. The command's stdin closes
    only when the connection does.
    """
    query = [("container", container), ("stdin", "true"), ("stdout", "true"), ("stderr", "true")]
    query += [("command", word) for word in command]
    async with client.websocket(PODS.path(*pod, "exec"), query, PROTOCOL) as socket:
        feeding = asyncio.create_task(_feed(socket, stdin))
        try:
            async for message in socket:
                if isinstance(message.data, bytes) and len(message.data) > 1:
                    if message.data[0] == STATUS:
                        return _exit_status(message.data[1:])
                    write(message.data[0], message.data[1:])
        finally:
            feeding.cancel()
    raise Unavailable(f"the connection to pod {pod.name} ended before the command did")


async def _feed(socket: aiohttp.ClientWebSocketResponse, stdin: AsyncIterable[bytes]) -> None:
    with suppress(ConnectionError):  # The reader reports that.
        async for data in stdin:
            for start in range(0, len(data), _CHUNK_BYTES):
                await socket.send_bytes(bytes([STDIN]) + data[start : start + _CHUNK_BYTES])


def _exit_status(report: bytes) -> int:
    status = orjson.loads(report)
    if status.get("status") == "Success":
        return 0
    for cause in (status.get("details") or {}).get("causes", ()):
        if cause.get("reason") == "ExitCode":
            return int(cause["message"])
    raise KubeError(f"cannot run the command: {status.get('message')}")
