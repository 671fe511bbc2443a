"""The limits on one poll or fetch."""

import time
from collections.abc import Callable

from agent.errors import GitUnreachable
from agent.fetch.limits import Limit

CONNECT_SECONDS = 15


class GitBusy(GitUnreachable):
    """The host has asked for a pause with Retry-After."""

    seconds: float = 0


class Transfer:
    """Counts the bytes and the time of one poll or fetch.

    A host may be silent for as long as the deadline allows, since a busy one often is. `pause` is
    called with 0 at each check. It may raise an exception to cancel.
    """

    def __init__(
        self, limit: Limit, seconds: float, pause: Callable[[float], None] = lambda _: None
    ) -> None:
        self._limit = limit
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self.pause = pause
        self._received = 0
        self.error_text = ""
        """The text of the host's last error packet, which dulwich may pass over."""

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def connect_timeout(self) -> float:
        return max(0.1, min(CONNECT_SECONDS, self.seconds_left))

    def start_exchange(self) -> None:
        """Reset the count of bytes. The exchanges of one fetch share only the deadline."""
        self._received = 0
        self.error_text = ""

    def check(self) -> None:
        """Raise an exception if the work is cancelled or late. Call this while waiting."""
        self.pause(0)
        if self.seconds_left < 0:
            raise GitUnreachable(f"the host has not finished its answer within {self._seconds:g} s")

    def count(self, data: bytes) -> bytes:
        """Check received data against the limits, and return it."""
        self._received += len(data)
        if data.startswith(b"ERR "):
            self.error_text = data.removeprefix(b"ERR ").decode(errors="replace")
        self._limit.check(self._received)
        self.check()
        return data
