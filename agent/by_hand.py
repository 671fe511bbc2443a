"""Runs one Pulumi command that a person has typed, in the surroundings of the agent's own runs."""

import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from agent.children import signal_on_parent_death

_STDIN = 0


def run_pulumi(
    arguments: Sequence[str], folder: Path, env: Mapping[str, str], stack: str, input_bytes: int
) -> int:
    """Run Pulumi on the stack, and return its exit status.

    The first `input_bytes` of stdin are Pulumi's input. One more byte interrupts Pulumi. So does
    the end of stdin, since the caller has gone then.
    """
    with open(os.memfd_create("stdin"), "w+b") as given:
        while left := input_bytes - given.tell():
            if not given.write(os.read(_STDIN, left)):
                return 1
        given.seek(0)
        select = ["pulumi", "--non-interactive", "stack", "select", f"--stack={stack}"]
        if status := subprocess.call(select, cwd=folder, env=env, stdin=subprocess.DEVNULL):
            return status
        pulumi = subprocess.Popen(
            ["pulumi", *arguments],
            cwd=folder,
            env=env,
            stdin=given,
            preexec_fn=signal_on_parent_death(signal.SIGINT),
        )

    def interrupt_when_asked() -> None:
        os.read(_STDIN, 1)
        pulumi.send_signal(signal.SIGINT)

    threading.Thread(target=interrupt_when_asked, daemon=True).start()
    status = pulumi.wait()
    return status if status >= 0 else 128 - status
