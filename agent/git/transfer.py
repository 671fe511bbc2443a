"""The limits on one exchange with a git host."""

import time
from collections.abc import Callable

from agent.errors import GitUnreachable
from agent.fetch.limits import Limit

SILENCE_SECONDS = 15


class Transfer:
    def __init__(
        self, limit: Limit, seconds: float, pause: Callable[[float], None] = lambda _: None
    ) -> None:
        """`pause` is called with 0 after each read. It may raise an exception to cancel."""
        self._limit = limit
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self.pause = pause
        self._received = 0
        self.commit_is_unknown = False
        """The host has said so in an error packet, which dulwich passes over."""

    @property
    def step_timeout(self) -> float:
        """How long the next step may wait for the host."""
        return max(0.1, min(SILENCE_SECONDS, self._deadline - time.monotonic()))

    def count(self, data: bytes) -> bytes:
        self._received += len(data)
        self.commit_is_unknown |= data.startswith(b"ERR upload-pack: not our ref")
        self._limit.check(self._received)
        self.pause(0)
        if time.monotonic() > self._deadline:
            raise GitUnreachable(f"the host has not sent everything within {self._seconds:g} s")
        return data
