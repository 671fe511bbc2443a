"""The installed `flumi` command, and the processes that it starts."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

FLUMI = str(Path(sys.executable).with_name("flumi"))
ROOT = Path(__file__).parents[2]


def run(*command, env=None, check=True, timeout=150, **options):
    done = subprocess.run(
        list(map(str, command)), env=env, capture_output=True, text=True, timeout=timeout, **options
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def flumi(*arguments, **options):
    return run(FLUMI, *arguments, **options)


def failure(*arguments, **options):
    """The one line that a failing command ends with."""
    done = flumi(*arguments, check=False, **options)
    assert done.returncode != 0, done.stdout
    assert "Traceback" not in done.stderr
    last = done.stderr.splitlines()[-1]
    assert last.startswith("error: "), done.stderr
    return last


def alive(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if is_alive(process)]


def pulumi_up_of(agent_pid):
    """The agent may be reading the state with a second Pulumi at the same time."""
    found = []
    for child in psutil.Process(agent_pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if "up" in child.cmdline() else []
    (pulumi,) = found
    return pulumi
