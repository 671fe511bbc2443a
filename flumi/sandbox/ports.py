import socket
from contextlib import ExitStack


def reserve_port(until: ExitStack) -> int:
    """A free loopback port that nobody else is handed, and that a child can still listen on.

    Linux lets a listener with SO_REUSEADDR share a port with a socket that is only bound.
    """
    holder = until.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port: int = holder.getsockname()[1]
    return port
