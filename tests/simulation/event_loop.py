"""An asyncio event loop on the scheduler's clock. It has no sockets and no threads.

Callbacks run in the order in which they were added, as asyncio promises. The scheduler chooses when
the loop gets its turn, and in which order timers, replies and watch events reach it.
"""

import asyncio
from collections import deque

from tests.simulation.invariants import NO_CRASH, NO_HOT_LOOP
from tests.simulation.scheduler import PlannedCall
from tests.simulation.violation import Violation

_MOST_CALLBACKS_IN_A_TURN = 1000
_SHARE_OF_SLOW_REPLIES = 0.2


class VirtualLoop(asyncio.AbstractEventLoop):
    def __init__(self, clock):
        self._clock = clock
        self._callbacks = deque()
        self._is_turn_planned = False
        self._is_closed = False
        self._violation = None

    def time(self):
        return self._clock.now

    def get_debug(self):
        return False

    def is_closed(self):
        return self._is_closed

    def create_future(self):
        return asyncio.Future(loop=self)

    def create_task(self, coro, **options):
        return asyncio.Task(coro, loop=self, **options)

    def call_soon(self, callback, *arguments, context=None):
        call = PlannedCall(callback, arguments)
        self._callbacks.append(call)
        if not self._is_turn_planned:
            self._is_turn_planned = True
            self._clock.soon(self._take_turn)
        return call

    call_soon_threadsafe = call_soon

    def call_later(self, delay, callback, *arguments, context=None):
        return self._clock.later(delay, self._run_timer, callback, *arguments)

    def call_at(self, when, callback, *arguments, context=None):
        return self.call_later(when - self._clock.now, callback, *arguments)

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()
        self._clock.soon(self.reply, future, function(*arguments))
        return future

    def call_exception_handler(self, context):
        self.report_crash(context["message"], context.get("exception"))

    def report_crash(self, message, error):
        """End the history after this turn. A task would catch an exception that was raised here."""
        if self._violation is None:
            self._violation = Violation(NO_CRASH, f"{message}: {error!r}")
            self._violation.__cause__ = error

    def reply(self, future, answer):
        """Give a caller its result or its exception. A watch event may overtake a slow reply."""
        if self._clock.random.random() < _SHARE_OF_SLOW_REPLIES:
            self._clock.soon(_resolve, future, answer)
        else:
            _resolve(future, answer)

    def close_with(self, task):
        """Cancel the task, and let it clean up at once. Nothing runs on this loop afterwards."""
        self._is_closed = True
        self._is_turn_planned = True
        task.cancel()
        self._run_callbacks()

    def _run_timer(self, callback, *arguments):
        if not self._is_closed:
            self._callbacks.append(PlannedCall(callback, arguments))
            self._take_turn()

    def _take_turn(self):
        if self._is_closed:
            return
        self._is_turn_planned = True
        self._run_callbacks()
        self._is_turn_planned = False
        if self._violation:
            raise self._violation
        if self._callbacks:
            raise Violation(NO_HOT_LOOP, "it goes on without waiting for anything")

    def _run_callbacks(self):
        callbacks = self._callbacks
        outer_loop = asyncio._get_running_loop()
        asyncio._set_running_loop(self)
        try:
            for _ in range(_MOST_CALLBACKS_IN_A_TURN):
                if not callbacks:
                    break
                call = callbacks.popleft()
                if call.is_pending:
                    call.function(*call.arguments)
        finally:
            asyncio._set_running_loop(outer_loop)


def _resolve(future, answer):
    if future.done():
        return
    if isinstance(answer, Exception):
        future.set_exception(answer)
    else:
        future.set_result(answer)
