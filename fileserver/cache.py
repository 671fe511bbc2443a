"""Renders each Program once, and keeps the results up to a number of bytes."""

import asyncio
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from prometheus_client import Counter, Gauge

from fileserver.errors import InvalidProgram
from fileserver.metrics import Tally
from fileserver.programs import Program
from fileserver.render import Artifact

HITS = Tally("flumi_artifact_cache_hits", "Artifacts found already rendered.")
MISSES = Counter("flumi_artifact_cache_misses", "Artifacts that had to be rendered.")
BYTES = Gauge("flumi_artifact_cache_bytes", "Size of the rendered artifacts held in memory.")

# Up to here a render takes about a millisecond, less than a trip to a thread is worth.
_RENDER_INLINE_BYTES = 16 * 2**10
_ENTRY_OVERHEAD_BYTES = 512


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: str
    message: str


Outcome = Artifact | Refusal


class ArtifactCache:
    def __init__(self, capacity: int) -> None:
        self.size = 0
        self._capacity = capacity
        self._outcomes: OrderedDict[bytes, Outcome] = OrderedDict()
        self._rendering: dict[bytes, asyncio.Future[Outcome]] = {}
        # One thread: more would only take the interpreter away from the event loop.
        self._thread = ThreadPoolExecutor(1, "render")

    def peek(self, program: Program) -> Outcome | None:
        outcome = self._outcomes.get(program.fingerprint)
        if outcome is not None:
            HITS.counts[None] += 1
            self._outcomes.move_to_end(program.fingerprint)
        return outcome

    async def get(self, program: Program) -> Outcome:
        if outcome := self.peek(program):
            return outcome
        fingerprint = program.fingerprint
        if fingerprint not in self._rendering:
            MISSES.inc()
            if len(program.body_json) <= _RENDER_INLINE_BYTES:
                return self._keep(fingerprint, _outcome_of(program))
            self._rendering[fingerprint] = asyncio.create_task(self._render_aside(program))
        # Shielded, since others may be waiting for the same render.
        return await asyncio.shield(self._rendering[fingerprint])

    def discard(self, fingerprint: bytes) -> None:
        if outcome := self._outcomes.pop(fingerprint, None):
            self._resize(-_weight(outcome))

    async def _render_aside(self, program: Program) -> Outcome:
        try:
            loop = asyncio.get_running_loop()
            outcome = await loop.run_in_executor(self._thread, _outcome_of, program)
            return self._keep(program.fingerprint, outcome)
        finally:
            del self._rendering[program.fingerprint]

    def _keep(self, fingerprint: bytes, outcome: Outcome) -> Outcome:
        if _weight(outcome) <= self._capacity:
            self._outcomes[fingerprint] = outcome
            self._resize(_weight(outcome))
        while self.size > self._capacity:
            self.discard(next(iter(self._outcomes)))
        return outcome

    def _resize(self, change: int) -> None:
        self.size += change
        BYTES.set(self.size)


def _outcome_of(program: Program) -> Outcome:
    try:
        return program.render()
    except InvalidProgram as error:
        return Refusal(error.reason, str(error))


def _weight(outcome: Outcome) -> int:
    if isinstance(outcome, Refusal):
        return _ENTRY_OVERHEAD_BYTES + len(outcome.message)
    return _ENTRY_OVERHEAD_BYTES + len(outcome.tarball) + len(outcome.warning)
