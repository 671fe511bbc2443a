"""An interrupt is sent only when Pulumi can handle it, or when it does no harm."""

import signal
import threading
from types import SimpleNamespace

import pytest

from agent.engine.stopping import Stopper

PRELUDE = '{"preludeEvent":{"config":{}}}\n'
SUMMARY = '{"summaryEvent":{"maybeCorrupt":false}}\n'


def signals_sent(args, steps=1, grace=60):
    sent, stop = [], threading.Event()
    child = SimpleNamespace(send_signal=sent.append, kill=lambda: sent.append(signal.SIGKILL))
    stopper = Stopper(child, args, stop, grace, threading.Event())
    stop.set()
    for _ in range(steps):
        stopper.step()
    return sent


@pytest.fixture
def update(tmp_path):
    def with_events(events):
        (tmp_path / "events").write_text(events)
        return ["up", "--event-log", str(tmp_path / "events")]

    return with_events


@pytest.mark.parametrize(
    ("events", "expected"), [("", []), (PRELUDE, [signal.SIGINT]), (PRELUDE + SUMMARY, [])]
)
def test_an_update_is_interrupted_only_while_its_engine_runs(update, events, expected):
    assert signals_sent(update(events), steps=2) == expected


def test_a_pulumi_that_never_finishes_saving_is_killed_after_the_grace_period(update):
    assert signals_sent(update(PRELUDE + SUMMARY), steps=2, grace=0) == [signal.SIGKILL]


@pytest.mark.parametrize(
    ("command", "expected"), [("select --create", []), ("rm", []), ("select", [signal.SIGINT])]
)
def test_a_short_command_is_left_to_finish_if_it_takes_the_lock(command, expected):
    assert signals_sent(["stack", *command.split(), "dev"]) == expected


def test_creating_a_stack_that_outlasts_the_grace_period_is_killed_and_never_interrupted():
    assert signals_sent(["stack", "select", "--create"], steps=2, grace=0) == [signal.SIGKILL]


def test_the_wait_for_the_engine_counts_from_the_request_to_stop(update, monkeypatch):
    sent, stop, clock = [], threading.Event(), SimpleNamespace(now=0)
    monkeypatch.setattr("agent.engine.stopping.time", SimpleNamespace(monotonic=lambda: clock.now))
    stopper = Stopper(
        SimpleNamespace(send_signal=sent.append), update(""), stop, 60, threading.Event()
    )
    clock.now = 30  # Pulumi is slow to start, and may already hold the lock.
    stop.set()
    stopper.step()
    assert sent == []
    clock.now = 41
    stopper.step()
    assert sent == [signal.SIGINT]
