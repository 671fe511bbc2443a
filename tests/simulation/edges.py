"""Connects the controller's time, randomness, agents, git host and log to one simulated world."""

import asyncio
import random
import sys
import time
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import SimpleNamespace

import pytest

from agent.git import remote
from controllers.stack.sources import git_hosts
from controllers.stack.workspace.connections import Connections

_IMPORTED_LATE = ("controllers.stack.run.calls", "controllers.stack.run.preparing")


@contextmanager
def replaced(replacements):
    """Set each (owner, attribute, value) for the time of the block."""
    with pytest.MonkeyPatch.context() as patches:
        for owner, name, value in replacements:
            patches.setattr(owner, name, value)
        yield


def connected_to(world):
    """Return a context in which the product reaches nothing but the world."""
    numbers = random.Random(world.history.seed)
    log = _CrashLog(world)

    def new_thread(target, **_):
        is_for_preview = asyncio.current_task().get_name().startswith("preview ")
        call = (target,) if is_for_preview else (poll, target)
        return SimpleNamespace(start=lambda: world.clock.soon(*call))

    def poll(target):
        world.judge.polls.poll_began()
        world.git_host.note_poll()
        target()

    return replaced(
        [
            (time, "time", world.clock.time),
            (time, "monotonic", world.clock.time),
            (random, "random", numbers.random),
            (random.SystemRandom, "random", lambda _: numbers.random()),
            (random.SystemRandom, "randbytes", lambda _, count: numbers.randbytes(count)),
            (Connections, "agent_at", lambda _, address: world.manager.agent_at(address)),
            (Connections, "reach", lambda _, address: world.manager.reach(address)),
            (git_hosts, "threading", SimpleNamespace(Thread=new_thread)),
            (remote, "Remote", lambda url, access: world.git_host),
            *((module, "log", log) for module in _modules_that_log()),
        ]
    )


class _CrashLog:
    """Drops every entry, but reports a bug that the controller has caught and would retry."""

    def __init__(self, world):
        self._world = world

    def error(self, message, exc_info=False, **_):
        if exc_info:
            self._world.manager.loop.report_crash(message, sys.exception())

    def exception(self, message, **_):
        self.error(message, exc_info=True)

    def warning(self, message, **_):
        pass

    info = warning
    debug = warning


@cache
def _modules_that_log():
    for name in _IMPORTED_LATE:
        import_module(name)
    return [
        module
        for name, module in sys.modules.items()
        if name.startswith(("controllers.stack.", "kube.")) and hasattr(module, "log")
    ]
