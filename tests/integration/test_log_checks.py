"""The check of the managers' logs fails the right test, and keeps its logs."""

import sys

from tests.support.commands import ROOT, run

THREE_TESTS = """
import os, sys
from contextlib import ExitStack
from types import SimpleNamespace
import pytest
from tests.support.manager import Manager

@pytest.fixture(scope="module")
def manager(tmp_path_factory):
    logs = tmp_path_factory.mktemp("logs")
    sandbox = SimpleNamespace(logs=logs, variables={"KUBECONFIG": ""}, environment=dict(os.environ))
    with ExitStack() as cleanup:
        yield Manager(sandbox, cleanup, program=(sys.executable, "-c", ""))

def test_before(manager):
    pass

def test_during(manager):
    manager.process.log.write_text('{"exception": "Traceback: it broke"}\\n')

def test_after(manager):
    pass
"""


def test_a_traceback_fails_only_the_test_during_which_it_appeared(tmp_path):
    (tmp_path / "test_three.py").write_text(THREE_TESTS)
    pytest = (sys.executable, "-m", "pytest", "-p", "tests.support.log_checks", "-q")
    output = run(*pytest, f"--rootdir={tmp_path}", tmp_path, cwd=ROOT, check=False).stdout
    assert "1 failed, 2 passed" in output
    (kept,) = tmp_path.glob("test-logs/*test_during/manager-*.log")
    assert "it broke" in kept.read_text()
