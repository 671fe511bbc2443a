"""Lets the first signal stop a command's work in good order. A second one ends the process."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def calling_on_first_signal(interrupt: Callable[[], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()

    def on_signal() -> None:
        loop.call_soon_threadsafe(interrupt)
        for signum in _SIGNALS:
            signal.signal(signum, signal.SIG_DFL)

    with _handling(on_signal):
        yield


@contextmanager
def signal_as_event() -> Iterator[asyncio.Event]:
    """Within the block, a signal only sets the event."""
    signalled = asyncio.Event()
    loop = asyncio.get_running_loop()
    with _handling(lambda: loop.call_soon_threadsafe(signalled.set)):
        yield signalled


@contextmanager
def _handling(on_signal: Callable[[], object]) -> Iterator[None]:
    # The event loop's own `add_signal_handler` does not exist on Windows.
    earlier = {signum: signal.signal(signum, lambda *_: on_signal()) for signum in _SIGNALS}
    try:
        yield
    finally:
        for signum, handler in earlier.items():
            signal.signal(signum, handler)
