"""Tunes the interpreter and the memory allocator for a process that runs for months."""

import asyncio
import ctypes
import gc
import resource
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_TRIM_SECONDS = 10


def tune_process() -> None:
    # Otherwise the garbage collector would scan every imported module, and its pauses would delay
    # downloads.
    gc.freeze()
    # While a thread renders a large Program, the event loop waits this long for the GIL.
    sys.setswitchinterval(0.0005)
    # By default glibc raises these thresholds as it runs, and then never frees the buffers of a
    # large list response.
    with suppress(AttributeError):
        for parameter, size in ((_M_MMAP_THRESHOLD, 2**20), (_M_TRIM_THRESHOLD, 2**22)):
            ctypes.CDLL(None).mallopt(parameter, size)
    with suppress(ValueError, OSError):
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


async def keep_returning_free_memory() -> None:
    while True:
        await asyncio.sleep(_TRIM_SECONDS)
        return_free_memory()


def return_free_memory() -> None:
    """Give the heap's free pages back to the operating system.

    By itself glibc returns only the end of its heap, so the process would keep its peak size. A
    slow API server causes such a peak, because each further TLS connection takes 0.4 MB.
    """
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
