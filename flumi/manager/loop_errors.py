"""Logs the errors that the event loop meets outside of any task."""

import asyncio
from typing import Any

import structlog

log = structlog.get_logger()


def report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Log an error of the event loop, unless it is only a write to a closed connection.

    uvloop's TLS layer may write to a connection that has just closed, and calls that fatal. The
    request on that connection gets its own error, so there is nothing more to say.
    """
    transport = context.get("transport")
    error = context.get("exception")
    if transport and transport.is_closing() and "the handler is closed" in str(error):
        log.debug("a connection closed while it was in use")
    else:
        loop.default_exception_handler(context)
