"""What the manager logs of an error in the event loop."""

import asyncio
import socket

import pytest
import uvloop

from flumi.manager import loop_errors


async def report_write_to_closed_connection(other_error):
    loop, (ours, theirs) = asyncio.get_running_loop(), socket.socketpair()
    loop.set_exception_handler(loop_errors.report)
    with theirs:
        transport, _ = await loop.create_connection(asyncio.Protocol, sock=ours)
        transport.abort()
        await asyncio.sleep(0)  # The loop closes the socket in its next turn.
        with pytest.raises(RuntimeError) as raised:
            transport.write(b"late")
        error = other_error or raised.value
        loop.call_exception_handler(
            {"message": "fatal", "exception": error, "transport": transport}
        )


@pytest.mark.parametrize(
    ("other_error", "logged"), [(None, []), (RuntimeError("a bug"), ["fatal"])]
)
def test_only_a_write_to_a_closed_connection_is_not_an_error(caplog, other_error, logged):
    uvloop.run(report_write_to_closed_connection(other_error))
    assert [message.splitlines()[0] for message in caplog.messages] == logged


async def report_write_after_cancelled_connect():
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(loop_errors.report)
    ours, theirs = socket.socketpair()
    transports = []

    class TimedOut(asyncio.Protocol):
        def connection_made(self, transport):
            transports.append(transport)
            connecting.cancel()

    with theirs:
        connecting = asyncio.create_task(loop.create_connection(TimedOut, sock=ours))
        await asyncio.wait([connecting])
        (transport,) = transports
        with pytest.raises(RuntimeError) as raised:
            transport.write(b"late")
        loop.call_exception_handler(
            {"message": "fatal", "exception": raised.value, "transport": transport}
        )


def test_a_write_after_a_cancelled_connect_is_not_an_error(caplog):
    """uvloop closes such a connection without marking it as closing."""
    uvloop.run(report_write_after_cancelled_connect())
    assert caplog.messages == []
