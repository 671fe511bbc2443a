"""Checks a downloaded pack before dulwich reads it, since dulwich holds each object in memory."""

import io
import zlib
from collections.abc import Callable, Iterator
from typing import IO

from agent.fetch.limits import Limit

_OFFSET_DELTA = 6
_REF_DELTA = 7
_HASH_BYTES = 20
_INPUT_BYTES = 2**12  # zlib can make at most about a thousand times as much of this.
_LONGEST_NUMBER = 10


def check_object_sizes(pack: IO[bytes], limit: Limit, pause: Callable[[float], None]) -> None:
    for size in object_sizes(pack):
        pause(0)
        limit.check(size)


def object_sizes(pack: IO[bytes]) -> Iterator[int]:
    """Yield the unpacked size of each entry. After a delta's, yield that of the object it makes."""
    pack.seek(8)
    for _ in range(int.from_bytes(pack.read(4))):
        first, *more = _number_in(pack)
        # The first byte holds the object's kind, and the lowest four bits of its size.
        kind = (first >> 4) & 7
        yield (first & 15) | (_value_of(bytes(more)) << 4)
        if kind == _OFFSET_DELTA:
            _number_in(pack)
        elif kind == _REF_DELTA:
            pack.read(_HASH_BYTES)
        start = _skip_content(pack)
        if kind in (_OFFSET_DELTA, _REF_DELTA):  # A delta starts with two sizes: before and after.
            _number_in(start)
            yield _value_of(_number_in(start))
    pack.seek(0)


def _number_in(stream: IO[bytes]) -> bytes:
    """Read the bytes of one number. Every byte but the last has its top bit set."""
    number = stream.read(1)
    while number[-1] & 0x80 and len(number) < _LONGEST_NUMBER:
        number += bytes([stream.read(1)[0]])
    return number


def _value_of(number: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(number))


def _skip_content(pack: IO[bytes]) -> IO[bytes]:
    """Move past one object's content, and return its first bytes."""
    content = zlib.decompressobj()
    start = b""
    while not content.eof:
        if not (compressed := pack.read(_INPUT_BYTES)):
            raise EOFError
        start = (start + content.decompress(compressed))[: 2 * _LONGEST_NUMBER]
    pack.seek(-len(content.unused_data), io.SEEK_CUR)
    return io.BytesIO(start)
