"""Serves HTTP on a socket. Slow clients time out, and responses may finish at shutdown."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

IDLE_SECONDS = 75
STALLED_SECONDS = 60
DRAIN_SECONDS = 20
_BACKLOG = 2048

_log = logging.getLogger("flumi.http")
# Do not log malformed requests. The client gets a 400, the fault is not the server's, and the
# request may hold any text.
_log.addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
)


@asynccontextmanager
async def serving(
    listener: socket.socket, handler: Handler, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    with suppress(OSError, AttributeError):
        # The kernel then disconnects a client that stops reading, so requests need no timers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALLED_SECONDS * 1000)
    server = web.Server(handler, keepalive_timeout=IDLE_SECONDS, access_log=None, logger=_log)
    runner = web.ServerRunner(server, shutdown_timeout=DRAIN_SECONDS)
    await runner.setup()
    await web.SockSite(runner, listener, ssl_context=tls, backlog=_BACKLOG).start()
    try:
        yield
    finally:
        transports = [connection.transport for connection in server.connections]
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await runner.cleanup()
                # A handler returns before its last bytes are sent, so wait for the write buffers.
                while any(each and each.get_write_buffer_size() for each in transports):
                    await asyncio.sleep(0.05)
