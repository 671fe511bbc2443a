"""Reserves loopback ports for child processes."""

import socket
from contextlib import ExitStack


def reserve_port(until: ExitStack) -> int:
    """Reserve a free loopback port, on which a child process can then listen.

    The port stays bound until `until` closes, so the kernel gives it to nobody else. Linux lets a
    listener with SO_REUSEADDR share a port with a socket that is bound but not listening.
    """
    holder = until.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port: int = holder.getsockname()[1]
    return port
