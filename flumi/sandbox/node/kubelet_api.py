"""Serves the kubelet's routes for logs and for `flumi pulumi`. Only the API server may call."""

import asyncio
import json
import socket
import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from aiohttp import web

from flumi.network.listener import serving
from flumi.sandbox.node.pod import PodRunner
from flumi.sandbox.node.pod_object import NODE_NAME, NODES
from kube.client import Client
from kube.remote_command import PROTOCOL, STATUS, STDERR, STDOUT

_POLL_SECONDS = 0.1


@asynccontextmanager
async def serving_kubelet_api(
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
    if route not in ("containerLogs", "exec") or runner is None:
        return web.Response(status=404, text="the sandbox's node has no such route or pod")
    if (log := runner.log_of(container)) is None:
        return web.Response(status=400, text=f"container {container} is waiting to start")
    if route == "exec":
        return await _execute(runner, container, request)
    log_file, start = log
    response = web.StreamResponse()
    await response.prepare(request)
    with log_file.open("rb") as file, suppress(ConnectionError):
        file.seek(start)
        while request.transport:
            # Check before reading, so that the container's last lines are not missed.
            ended = runner.has_ended(container)
            await response.write(file.read())
            if ended or request.query.get("follow") != "true":
                break
            await asyncio.sleep(_POLL_SECONDS)
    return response


async def _execute(
    runner: PodRunner, container: str, request: web.BaseRequest
) -> web.StreamResponse:
    channel = web.WebSocketResponse(protocols=[PROTOCOL])
    if not channel.can_prepare(request):
        return web.Response(status=400, text=f"the sandbox's node speaks only {PROTOCOL}")
    await channel.prepare(request)
    process = await runner.execute(container, request.query.getall("command"))
    stdin = process.stdin
    stdout = process.stdout
    stderr = process.stderr
    assert stdin
    assert stdout
    assert stderr

    async def feed() -> None:
        async for message in channel:
            stdin.write(message.data[1:] if isinstance(message.data, bytes) else b"")
        stdin.close()

    async def send(stream: int, data: bytes) -> None:
        with suppress(ConnectionError):
            await channel.send_bytes(bytes([stream]) + data)

    async def forward(stream: int, output: asyncio.StreamReader) -> None:
        while data := await output.read(2**15):
            await send(stream, data)

    feeding = asyncio.create_task(feed())
    await asyncio.gather(forward(STDOUT, stdout), forward(STDERR, stderr))
    cause = {"reason": "ExitCode", "message": str(await process.wait())}
    status = {"details": {"causes": [cause]}} if process.returncode else {"status": "Success"}
    await send(STATUS, json.dumps(status).encode())
    await channel.close()
    await feeding
    return channel
