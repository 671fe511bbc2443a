"""How the agent supervises a process. A shell script stands in for Pulumi."""

import shutil
import signal
import subprocess
import threading

import psutil
import pytest
from semver import VersionInfo

from agent.engine.command import CommandFailed, PulumiRunner
from agent.engine.output import MAX_KEPT_BYTES
from agent.errors import InvalidInput, Killed
from agent.lock_report import holder_in, holder_name, without_living
from tests.support.agent import write_program
from tests.support.commands import alive
from tests.support.waiting import eventually

MANY_LINES = "seq -f 'line %.0f' 300000"


@pytest.fixture
def stop():
    return threading.Event()


@pytest.fixture
def run_script(tmp_path, monkeypatch, stop):
    monkeypatch.setenv("FLUMI_INTERRUPT_GRACE_SECONDS", "1")
    monkeypatch.setenv("FLUMI_LOCK_HOLDER_FILE", str(tmp_path / "report"))
    (tmp_path / "events").write_text("{}\n")

    def run(script, on_line=None, *, is_operation=True):
        command = PulumiRunner(VersionInfo(3), stop)
        command.command = str(tmp_path / "script")
        write_program(tmp_path / "script", f"#!/bin/sh\n{script}\n")
        arguments = ["--event-log", str(tmp_path / "events")] if is_operation else []
        return command.run(arguments, str(tmp_path), {}, on_line)

    # A background job ignores SIGINT, and a shell that inherits that cannot trap the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield run
    signal.signal(signal.SIGINT, before)


def test_every_line_of_an_operation_is_forwarded_but_only_its_ends_are_kept(run_script):
    lines = []
    kept = run_script(f"{MANY_LINES}; printf last", lines.append).stdout
    assert lines == [*(f"line {number + 1}" for number in range(300_000)), "last"]
    assert len(kept) <= MAX_KEPT_BYTES + len("\n[...]\n")
    assert set(kept.splitlines()) - set(lines) == {"[...]"}
    assert (kept[:7], kept[-4:]) == ("line 1\n", "last")


def test_the_output_of_another_command_is_whole(run_script):
    assert run_script(MANY_LINES, is_operation=False).stdout.count("\n") == 300_000


def test_a_process_that_ignores_the_interrupt_is_killed(run_script, stop):
    with pytest.raises(Killed, match="within its grace period of 1 s"):
        run_script("trap '' INT; echo ready; exec sleep 600", lambda _: stop.set())


def test_the_interrupt_waits_for_the_first_event(run_script, stop, tmp_path):
    (tmp_path / "events").unlink()
    script = "echo starting; sleep 0.3; trap 'exit 7' INT; echo {} > events; sleep 600 & wait"
    with pytest.raises(CommandFailed, match="status 7"):
        run_script(script, lambda _: stop.set())


def test_a_crash_ends_the_plugins_and_keeps_the_holder_on_record(run_script, tmp_path):
    plugins = []
    with pytest.raises(CommandFailed):
        run_script("sleep 600 & echo $!; exit 2", lambda pid: plugins.append(int(pid)))
    eventually(lambda: not alive(p for p in psutil.process_iter() if p.pid in plugins))
    assert holder_in((tmp_path / "report").read_text())


def test_a_fault_in_the_agent_does_not_leave_the_process_running(run_script):
    started = []

    def fail(pid):
        started.append(psutil.Process(int(pid)))
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        run_script("echo $$; exec sleep 600", fail)
    assert not alive(started)


@pytest.mark.parametrize("text", ["0", "-1", "9m", "1.5"])
def test_an_invalid_grace_period_is_named(monkeypatch, stop, text):
    monkeypatch.setenv("FLUMI_INTERRUPT_GRACE_SECONDS", text)
    with pytest.raises(InvalidInput, match="FLUMI_INTERRUPT_GRACE_SECONDS must be a whole number"):
        PulumiRunner(VersionInfo(3), stop)


def test_a_holder_is_dead_once_it_has_ended_even_if_nobody_has_reaped_it(tmp_path):
    (tmp_path / "pulumi").symlink_to(shutil.which("cat"))
    with subprocess.Popen(["cat"], executable=tmp_path / "pulumi", stdin=subprocess.PIPE) as child:
        holders = f"elsewhere (pid {child.pid})\n{holder_name(child.pid)}"
        eventually(lambda: without_living(holders) == f"elsewhere (pid {child.pid})")
        child.kill()
        eventually(lambda: without_living(holders) == holders)
