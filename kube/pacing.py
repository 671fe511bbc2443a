"""Limits the requests of a client that works on many objects at once."""

import asyncio


class Pace:
    """Lets only `at_once` blocks run at a time, and only `per_second` of them start each second."""

    def __init__(self, at_once: int, per_second: float) -> None:
        self._slots = asyncio.Semaphore(at_once)
        self._rest_seconds = at_once / per_second

    async def __aenter__(self) -> None:
        await self._slots.acquire()

    async def __aexit__(self, *_: object) -> None:
        asyncio.get_running_loop().call_later(self._rest_seconds, self._slots.release)
