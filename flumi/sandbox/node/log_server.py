"""Serves the kubelet route that `kubectl logs` needs. Only the API server may call it."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from flumi.network.listener import serving
from flumi.sandbox.node.pod import NODE_NAME, NODES, PodRunner
from kube.client import Client

_POLL_SECONDS = 0.1


@asynccontextmanager
async def serving_logs(
    client: Client, plane: Path, runners: Iterable[PodRunner]
) -> AsyncIterator[None]:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=plane / "tls.crt")
    tls.load_cert_chain(plane / "tls.crt", plane / "tls.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    listener = socket.create_server(("127.0.0.1", 0))
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": listener.getsockname()[1]}},
    }
    async with serving(listener, partial(_handle, runners), tls):
        await client.create(NODES, {"metadata": {"name": NODE_NAME}, "status": status})
        yield


async def _handle(runners: Iterable[PodRunner], request: web.BaseRequest) -> web.StreamResponse:
    route, *pod, container = request.path.removeprefix("/").split("/")
    runner = next((runner for runner in runners if list(runner.key) == pod), None)
    if route != "containerLogs" or runner is None:
        return web.Response(status=404, text="the sandbox's node serves only the logs of its pods")
    if (log := runner.log_of(container)) is None:
        return web.Response(status=400, text=f"container {container} is waiting to start")
    response = web.StreamResponse()
    await response.prepare(request)
    with log[0].open("rb") as file, suppress(ConnectionError):
        file.seek(log[1])
        while request.transport:
            # Check before reading, so that the container's last lines are not missed.
            ended = runner.has_ended(container)
            await response.write(file.read())
            if ended or request.query.get("follow") != "true":
                break
            await asyncio.sleep(_POLL_SECONDS)
    return response
