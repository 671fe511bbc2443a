"""Decides what a request for an artifact gets: the artifact, "not there" or "cannot tell"."""

from dataclasses import dataclass
from typing import NamedTuple

from fileserver.cache import ArtifactCache, Refusal
from fileserver.programs import Program
from fileserver.read_through import Budget, ReadThrough
from fileserver.render import Artifact
from fileserver.superseded import Superseded
from kube.informer import Informer
from kube.objects import ObjectKey


class Wanted(NamedTuple):
    """The Program's current artifact, unless a digest or a generation narrows it."""

    key: ObjectKey
    digest: str | None = None
    generation: int | None = None


@dataclass(frozen=True)
class NotThere:
    message: str


@dataclass(frozen=True)
class CannotTell:
    message: str


class Catalog:
    def __init__(self, programs: Informer[Program], cache: ArtifactCache, *, private: bool) -> None:
        self._programs = programs
        self._cache = cache
        self._superseded = Superseded()
        self._read_through = ReadThrough(programs.refresh)
        # Two budgets keep a flood of made-up names from starving real Programs. In private mode
        # there is one, since the difference would reveal which names exist.
        self._budget_for_known = Budget()
        self._budget_for_unknown = self._budget_for_known if private else Budget()

    def note_change(self, key: ObjectKey, old: Program | None, new: Program | None) -> None:
        self._superseded.note_change(key, old, new)
        if old and not new:
            self._cache.discard(old.fingerprint)

    def at_hand(self, wanted: Wanted) -> Artifact | None:
        """The common case of `find`, without the cost of a coroutine."""
        key, digest, generation = wanted
        program = self._programs.records.get(key)
        if program is None or generation not in (None, program.generation):
            return None
        current = self._cache.peek(program)
        return current if type(current) is Artifact and digest in (None, current.digest) else None

    async def find(self, wanted: Wanted) -> Artifact | NotThere | CannotTell:
        answer = await self._find_locally(wanted)
        if isinstance(answer, Artifact):
            return answer
        key = wanted.key
        if not key.is_valid():
            return NotThere("no Program can have that namespace and name")
        if self._programs.namespace not in ("", key.namespace):
            return NotThere(f"this server has the Programs of {self._programs.namespace} only")
        known = key in self._programs.records
        budget = self._budget_for_known if known else self._budget_for_unknown
        confirmed = await self._read_through.confirm(key, budget)
        answer = await self._find_locally(wanted)
        if isinstance(answer, NotThere) and not confirmed:
            return CannotTell("cannot check with the API server just now; try again")
        return answer

    async def _find_locally(self, wanted: Wanted) -> Artifact | NotThere | CannotTell:
        key, digest, generation = wanted
        program = self._programs.records.get(key)
        if program is None:
            return NotThere(f"Program {key} not found")
        if generation not in (None, program.generation):
            state = "is superseded" if generation < program.generation else "does not exist yet"
            return NotThere(
                f"generation {generation} of Program {key} {state};"
                f" the current one is {program.generation}"
            )
        current = await self._cache.get(program)
        if isinstance(current, Artifact) and digest in (None, current.digest):
            return current
        if digest:
            for former in self._superseded.of(key):
                held = await self._cache.get(former)
                if isinstance(held, Artifact) and held.digest == digest:
                    return held
            if program.advertises(digest):
                return CannotTell(
                    f"the status of Program {key} names this digest, which this replica"
                    " cannot produce; try again"
                )
        if isinstance(current, Refusal):
            return NotThere(f"Program {key} is stalled: {current.message}")
        return NotThere(
            f"this revision of Program {key} is superseded, or never was;"
            f" the current one is generation {program.generation}"
        )
