"""Keeps Programs for a while after an edit, for clients that read the status just before it."""

import time
from collections import OrderedDict
from collections.abc import Callable

from fileserver.programs import Program
from kube.objects import ObjectKey

KEEP_SECONDS = 60
CAPACITY = 32 * 2**20
_ENTRY_OVERHEAD_BYTES = 1024


class Superseded:
    def __init__(
        self, capacity: int = CAPACITY, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._capacity = capacity
        self._clock = clock
        self._size = 0
        self._versions: dict[ObjectKey, dict[bytes, Program]] = {}
        self._deadlines: OrderedDict[tuple[ObjectKey, bytes], float] = OrderedDict()

    def note_change(self, key: ObjectKey, old: Program | None, new: Program | None) -> None:
        if old is None:
            return
        if new is None or new.uid != old.uid:  # Deleting a Program withdraws all that it was.
            for fingerprint in list(self._versions.get(key, ())):
                self._remove(key, fingerprint)
        elif new.fingerprint != old.fingerprint:
            if (key, old.fingerprint) in self._deadlines:
                self._remove(key, old.fingerprint)
            self._versions.setdefault(key, {})[old.fingerprint] = old
            self._deadlines[key, old.fingerprint] = self._clock() + KEEP_SECONDS
            self._size += _weight(old)
        self._expire()

    def of(self, key: ObjectKey) -> list[Program]:
        """Newest first."""
        self._expire()
        return list(reversed(self._versions.get(key, {}).values()))

    def _expire(self) -> None:
        while self._deadlines:
            oldest, deadline = next(iter(self._deadlines.items()))
            if deadline > self._clock() and self._size <= self._capacity:
                return
            self._remove(*oldest)

    def _remove(self, key: ObjectKey, fingerprint: bytes) -> None:
        del self._deadlines[key, fingerprint]
        self._size -= _weight(self._versions[key].pop(fingerprint))
        if not self._versions[key]:
            del self._versions[key]


def _weight(program: Program) -> int:
    return _ENTRY_OVERHEAD_BYTES + len(program.body_json) + len(program.status_json)
