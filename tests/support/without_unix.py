"""Runs flumi's commands in a Python that lacks the modules and functions which Windows lacks.

Standard input has a JSON list of commands. Standard output gets the exit status of each.
This finds what flumi needs of Unix. It does not show that flumi works on Windows.
"""

import asyncio
import io
import json
import os
import signal
import sys
from contextlib import redirect_stdout

MODULES = "fcntl grp pty pwd resource syslog termios tty uvloop"
SIGNALS = "SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGSTOP SIGUSR1 SIGUSR2 SIGWINCH"
ATTRIBUTES = {
    signal: f"{SIGNALS} alarm pthread_sigmask setitimer",
    os: "O_DIRECTORY O_NOFOLLOW O_NONBLOCK chown fork geteuid getgid getuid killpg mkfifo"
    " sched_getaffinity setsid uname",
    asyncio.SelectorEventLoop: "add_signal_handler",
}


def remove_unix():
    sys.modules.update(dict.fromkeys(MODULES.split()))
    for owner, names in ATTRIBUTES.items():
        for name in names.split():
            delattr(owner, name)


def status_of(arguments):
    from flumi.cli import run_command

    try:
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
            run_command(arguments)
    except SystemExit as ending:
        return ending.code or 0
    return 0


if __name__ == "__main__":
    remove_unix()
    print(json.dumps([status_of(arguments) for arguments in json.load(sys.stdin)]))
