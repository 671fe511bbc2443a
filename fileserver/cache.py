"""Caches rendered Programs. When the cache is full, the least recently used are dropped."""

import asyncio
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from prometheus_client import Counter, Gauge

from fileserver.errors import InvalidProgram
from fileserver.metrics import LockFreeCounter
from fileserver.programs import Program
from fileserver.render import RenderedArtifact

HITS = LockFreeCounter("flumi_artifact_cache_hits", "Lookups that found the artifact in the cache.")
MISSES = Counter("flumi_artifact_cache_misses", "Lookups that had to render the artifact.")
BYTES = Gauge("flumi_artifact_cache_bytes", "Size of the rendered artifacts held in memory.")

# A Program up to this size renders in about a millisecond, so a thread is not worth its cost.
_RENDER_INLINE_BYTES = 16 * 2**10
_ENTRY_OVERHEAD_BYTES = 512


@dataclass(frozen=True, slots=True)
class RenderFailure:
    """Why a Program cannot be rendered. The Stalled condition shows the reason and message."""

    reason: str
    message: str


RenderResult = RenderedArtifact | RenderFailure


class ArtifactCache:
    def __init__(self, capacity: int) -> None:
        self.size = 0
        self._capacity = capacity
        self._results: OrderedDict[bytes, RenderResult] = OrderedDict()
        self._rendering: dict[bytes, asyncio.Future[RenderResult]] = {}
        # One thread is enough. More would only compete with the event loop for the GIL.
        self._thread = ThreadPoolExecutor(1, "render")

    def peek(self, program: Program) -> RenderResult | None:
        """Return the cached result, or None. This never renders."""
        result = self._results.get(program.fingerprint)
        if result is not None:
            HITS.counts[None] += 1
            self._results.move_to_end(program.fingerprint)
        return result

    async def get(self, program: Program) -> RenderResult:
        if result := self.peek(program):
            return result
        fingerprint = program.fingerprint
        if fingerprint not in self._rendering:
            MISSES.inc()
            if len(program.body_json) <= _RENDER_INLINE_BYTES:
                return self._keep(fingerprint, _render(program))
            self._rendering[fingerprint] = asyncio.create_task(self._render_in_thread(program))
        # Cancelling this caller must not cancel the render, which others may be waiting for.
        return await asyncio.shield(self._rendering[fingerprint])

    def discard(self, fingerprint: bytes) -> None:
        if result := self._results.pop(fingerprint, None):
            self._resize(-_size_in_bytes(result))

    async def _render_in_thread(self, program: Program) -> RenderResult:
        try:
            loop = asyncio.get_running_loop()
            result = await loop.run_in_executor(self._thread, _render, program)
            return self._keep(program.fingerprint, result)
        finally:
            del self._rendering[program.fingerprint]

    def _keep(self, fingerprint: bytes, result: RenderResult) -> RenderResult:
        if _size_in_bytes(result) <= self._capacity:
            self._results[fingerprint] = result
            self._resize(_size_in_bytes(result))
        while self.size > self._capacity:
            self.discard(next(iter(self._results)))
        return result

    def _resize(self, change: int) -> None:
        self.size += change
        BYTES.set(self.size)


def _render(program: Program) -> RenderResult:
    try:
        return program.render()
    except InvalidProgram as error:
        return RenderFailure(error.reason, str(error))


def _size_in_bytes(result: RenderResult) -> int:
    if isinstance(result, RenderFailure):
        return _ENTRY_OVERHEAD_BYTES + len(result.message)
    return _ENTRY_OVERHEAD_BYTES + len(result.tarball) + len(result.warning)
