"""Reads the file that Pulumi writes its stdout or stderr to, without keeping it all in memory."""

import os
from collections.abc import Callable
from typing import IO, Any

OnLine = Callable[[str], Any]

MAX_KEPT_BYTES = 2**20

_CHUNK_BYTES = 2**16


class OutputFile:
    """A file that Pulumi writes to. Each complete line is passed to a callback."""

    def __init__(self, file: IO[bytes], on_line: OnLine | None) -> None:
        self.file = file
        self._on_line = on_line
        self._offset = 0
        self._incomplete_line = bytearray()

    def forward_new_lines(self) -> None:
        # Stop at the present size, so that a program that never stops printing can be interrupted.
        size = self._size()
        while self._on_line and self._offset < size and (chunk := self._read(self._offset)):
            self._offset += len(chunk)
            *ends_of_lines, rest = chunk.split(b"\n")
            for end in ends_of_lines:
                self._forward(self._on_line, end)
            self._incomplete_line += rest

    def forward_the_rest(self) -> None:
        self.forward_new_lines()
        if self._on_line and self._incomplete_line:
            self._forward(self._on_line, b"")

    def whole(self) -> str:
        self.file.seek(0)
        return self.file.read().decode(errors="replace")

    def shortened(self) -> str:
        """Return the text, without its middle if it is longer than `MAX_KEPT_BYTES`."""
        size = self._size()
        half = MAX_KEPT_BYTES // 2
        if size <= MAX_KEPT_BYTES:
            return self.whole()
        # Cut only between lines, because a part of a secret would not be recognised and masked.
        start = self._read(0, half).rpartition(b"\n")[0]
        end = self._read(size - half, half).partition(b"\n")[2]
        return (start + b"\n[...]\n" + end).decode(errors="replace")

    def _forward(self, on_line: OnLine, end_of_line: bytes) -> None:
        line = self._incomplete_line + end_of_line
        self._incomplete_line = bytearray()
        on_line(line.decode(errors="replace"))

    def _read(self, offset: int, length: int = _CHUNK_BYTES) -> bytes:
        return os.pread(self.file.fileno(), length, offset)

    def _size(self) -> int:
        return os.fstat(self.file.fileno()).st_size
