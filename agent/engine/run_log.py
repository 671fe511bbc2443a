"""Keeps the start and the end of a run's output, for the record of that run."""

import gzip
from collections import deque
from collections.abc import Callable, Collection

MAX_COMPRESSED_BYTES = 96 * 2**10
_START_CHARACTERS = 2**17
_END_CHARACTERS = 2**19
_LINE_CHARACTERS = 4000


class RunLog:
    def __init__(self) -> None:
        self._start: list[str] = []
        self._end: deque[str] = deque()
        self._start_size = 0
        self._end_size = 0
        self._lines = 0

    def add(self, line: str) -> None:
        """Keep a line. It must be masked already, because a secret that is cut in two cannot be."""
        if len(line) > _LINE_CHARACTERS:
            line = f"{line[:_LINE_CHARACTERS]} [the rest of this line is left out]"
        self._lines += 1
        if self._start_size < _START_CHARACTERS:
            self._start.append(line)
            self._start_size += len(line) + 1
            return
        self._end.append(line)
        self._end_size += len(line) + 1
        while self._end_size > _END_CHARACTERS:
            self._end_size -= len(self._end.popleft()) + 1

    def text(self) -> str:
        return self._joined(self._start, self._end)

    def compressed(self, mask: Callable[[str], str]) -> bytes:
        """Return the log as gzip, without as much of its middle as it takes to fit.

        `mask` is applied again, since the run may have revealed more secrets by its end.
        """
        lines = [*self._start, *self._end]
        first = len(self._start) if self._lines > len(lines) else len(lines) // 4
        start = lines[:first]
        end = lines[first:]
        while True:
            text = mask(self._joined(start, end))
            packed = gzip.compress(text.encode(errors="replace"), 6, mtime=0)
            if len(packed) <= MAX_COMPRESSED_BYTES:
                return packed
            start = start[: len(start) // 2]
            end = end[(len(end) + 1) // 2 :]

    def _joined(self, start: Collection[str], end: Collection[str]) -> str:
        left_out = self._lines - len(start) - len(end)
        gap = [f"[{left_out} lines are left out]"] if left_out else []
        return "".join(f"{line}\n" for line in (*start, *gap, *end))
