"""A signal ends flumi, whatever code it interrupts."""

import signal
import subprocess
import sys

import pytest

_FLUMI_WITH_A_FINALIZER = """
import signal, sys, time
import flumi.cli

class Garbage:
    def __del__(self):
        {finalizer}

def run_command():
    try:
        Garbage()
        time.sleep({seconds})
    finally:
        print("cleaned up")

flumi.cli.run_command = run_command
flumi.cli.main()
"""


def run_with_finalizer(finalizer, seconds):
    program = _FLUMI_WITH_A_FINALIZER.format(finalizer=finalizer, seconds=seconds)
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_arrives_in_a_finalizer_still_ends_the_command(signum):
    ended = run_with_finalizer(f"signal.raise_signal({signum:d})", seconds=30)
    assert (ended.returncode, ended.stdout, ended.stderr) == (128 + signum, "cleaned up\n", "")


def test_any_other_error_in_a_finalizer_is_still_shown():
    ended = run_with_finalizer("1 / 0", seconds=0)
    assert ended.returncode == 0
    assert "ZeroDivisionError" in ended.stderr
