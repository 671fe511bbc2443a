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
    error = context.get("exception")
    # After a cancelled connect, the transport's is_closing() is false. So only the text tells.
    if "transport" in context and "the handler is closed" in str(error):
        log.debug("a connection closed while it was in use")
    else:
        loop.default_exception_handler(context)
