"""Keeps the previous versions of an edited Program for a short time.

A client that read the status just before the edit can then still download its URL.
"""

import time
from collections import OrderedDict
from collections.abc import Callable

from fileserver.programs import Program
from kube.objects import ObjectKey

KEEP_SECONDS = 60
CAPACITY = 32 * 2**20
_ENTRY_OVERHEAD_BYTES = 1024


class SupersededPrograms:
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
        # Deleting a Program also withdraws all its earlier versions.
        if new is None or new.uid != old.uid:
            for fingerprint in list(self._versions.get(key, ())):
                self._remove(key, fingerprint)
        elif new.fingerprint != old.fingerprint:
            if (key, old.fingerprint) in self._deadlines:
                self._remove(key, old.fingerprint)
            self._versions.setdefault(key, {})[old.fingerprint] = old
            self._deadlines[key, old.fingerprint] = self._clock() + KEEP_SECONDS
            self._size += _size_in_bytes(old)
        self._expire()

    def versions_of(self, key: ObjectKey) -> list[Program]:
        """Return the Program's earlier versions, newest first."""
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
        self._size -= _size_in_bytes(self._versions[key].pop(fingerprint))
        if not self._versions[key]:
            del self._versions[key]


def _size_in_bytes(program: Program) -> int:
    return _ENTRY_OVERHEAD_BYTES + len(program.body_json) + len(program.status_json)
