"""Runs the `flumi` command inside the test's process, which saves starting Python.

Use tests.support.commands for a command that handles signals, needs a terminal or sets up logging.
"""

import gc
from types import SimpleNamespace

from click.testing import CliRunner

from flumi.cli import run_command

_COMMAND = SimpleNamespace(name="flumi", main=lambda args, **_: run_command(args))


def invoke(*arguments, status=0, **options):
    """Return click's result, after checking the exit status."""
    try:
        result = CliRunner().invoke(
            _COMMAND, list(map(str, arguments)), catch_exceptions=False, **options
        )
    finally:
        gc.enable()  # Some commands turn the garbage collector off.
    assert result.exit_code == status, result.output
    return result


def error_of(*arguments, **options):
    """Return the error line that a failing command ends with."""
    last = invoke(*arguments, status=1, **options).stderr.splitlines()[-1]
    assert last.startswith("error: ")
    return last
