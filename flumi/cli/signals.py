"""Lets the first signal stop a command's work in good order. A second one ends the process."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def call_on_first_signal(interrupt: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()

    def on_signal() -> None:
        interrupt()
        for signum in _SIGNALS:
            loop.remove_signal_handler(signum)
            signal.signal(signum, signal.SIG_DFL)

    for signum in _SIGNALS:
        loop.add_signal_handler(signum, on_signal)


@contextmanager
def signal_as_event() -> Iterator[asyncio.Event]:
    """Within the block, a signal only sets the event."""
    signalled = asyncio.Event()
    loop = asyncio.get_running_loop()
    earlier_handlers = {
        signum: signal.signal(signum, lambda *_: loop.call_soon_threadsafe(signalled.set))
        for signum in _SIGNALS
    }
    try:
        yield signalled
    finally:
        for signum, handler in earlier_handlers.items():
            signal.signal(signum, handler)
