"""Finds the artifact that a request asks for, or decides that it is missing or unknown."""

from dataclasses import dataclass
from typing import NamedTuple

from fileserver.cache import ArtifactCache, RenderFailure
from fileserver.programs import Program
from fileserver.read_through import ReadThrough, TokenBucket
from fileserver.render import RenderedArtifact
from fileserver.superseded import SupersededPrograms
from kube.informer import Informer
from kube.objects import ObjectKey


class ArtifactQuery(NamedTuple):
    """Asks for a Program's artifact: the current one, unless a digest or generation is given."""

    key: ObjectKey
    digest: str | None = None
    generation: int | None = None


@dataclass(frozen=True)
class Missing:
    """The artifact does not exist. The client gets 404."""

    message: str


@dataclass(frozen=True)
class RetryLater:
    """This replica cannot tell whether the artifact exists, or cannot build it.

    The client gets 503.
    """

    message: str


class Catalog:
    def __init__(self, programs: Informer[Program], cache: ArtifactCache, *, private: bool) -> None:
        self._programs = programs
        self._cache = cache
        self._superseded = SupersededPrograms()
        self._read_through = ReadThrough(programs.refresh)
        # Reads from the API server have one rate limit for Programs in the cache and one for other
        # names, so that a flood of made-up names cannot delay real Programs. In private mode they
        # share one limit, because a difference between the two would reveal which names exist.
        self._budget_for_known = TokenBucket()
        self._budget_for_unknown = self._budget_for_known if private else TokenBucket()

    def note_change(self, key: ObjectKey, old: Program | None, new: Program | None) -> None:
        self._superseded.note_change(key, old, new)
        if old and not new:
            self._cache.discard(old.fingerprint)

    def find_cached(self, query: ArtifactQuery) -> RenderedArtifact | None:
        """Return the artifact if it is current and cached. This is the fast path of `find`."""
        key, digest, generation = query
        program = self._programs.records.get(key)
        if program is None or generation not in (None, program.generation):
            return None
        current = self._cache.peek(program)
        if type(current) is RenderedArtifact and digest in (None, current.digest):
            return current
        return None

    async def find(self, query: ArtifactQuery) -> RenderedArtifact | Missing | RetryLater:
        """Find the artifact. Before reporting it missing, read its Program from the API server."""
        answer = await self._find_locally(query)
        if isinstance(answer, RenderedArtifact):
            return answer
        key = query.key
        if not key.is_valid():
            return Missing("no Program can have that namespace and name")
        if self._programs.namespace not in ("", key.namespace):
            return Missing(f"this server has the Programs of {self._programs.namespace} only")
        known = key in self._programs.records
        budget = self._budget_for_known if known else self._budget_for_unknown
        confirmed = await self._read_through.confirm(key, budget)
        answer = await self._find_locally(query)
        if isinstance(answer, Missing) and not confirmed:
            return RetryLater("this replica cannot check with the API server now; try again")
        return answer

    async def _find_locally(self, query: ArtifactQuery) -> RenderedArtifact | Missing | RetryLater:
        key, digest, generation = query
        program = self._programs.records.get(key)
        if program is None:
            return Missing(f"Program {key} not found")
        if generation not in (None, program.generation):
            state = "is superseded" if generation < program.generation else "does not exist yet"
            return Missing(
                f"generation {generation} of Program {key} {state};"
                f" the current one is {program.generation}"
            )
        current = await self._cache.get(program)
        if isinstance(current, RenderedArtifact) and digest in (None, current.digest):
            return current
        if digest:
            for former in self._superseded.versions_of(key):
                held = await self._cache.get(former)
                if isinstance(held, RenderedArtifact) and held.digest == digest:
                    return held
            if program.advertises(digest):
                return RetryLater(
                    f"the status of Program {key} names this digest, which this replica"
                    " cannot produce; try again"
                )
        if isinstance(current, RenderFailure):
            return Missing(f"Program {key} is stalled: {current.message}")
        return Missing(
            f"this revision of Program {key} is superseded or never existed;"
            f" the current one is generation {program.generation}"
        )
