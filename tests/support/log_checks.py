"""A pytest plugin: a traceback in a manager's log fails the test during which it appeared.

The logs of every failed test are kept in test-logs/, since a sandbox removes its own.
"""

import re
import shutil

import pytest

from tests.support.manager import Manager

_LINES_SHOWN = 40


def _fail_on_new_traceback():
    found = [entry for manager in Manager.watched for entry in manager.new_tracebacks()]
    if found:
        text = "\n".join(found).replace("\\n", "\n")
        pytest.fail(f"A manager logged a traceback, or a line that is not JSON:\n{text}", False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    result = yield
    _fail_on_new_traceback()
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown():
    result = yield
    _fail_on_new_traceback()
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and Manager.watched:
        folder = item.config.rootpath / "test-logs" / re.sub(r"\W+", "-", item.nodeid)[:200]
        folder.mkdir(parents=True, exist_ok=True)
        for logs in {manager.process.log.parent for manager in Manager.watched}:
            if logs.exists():
                shutil.copytree(logs, folder, dirs_exist_ok=True)
        for manager in Manager.watched:
            (folder / manager.process.log.name).write_text(manager.log_text())
            tail = "\n".join(manager.log_text().splitlines()[-_LINES_SHOWN:])
            report.sections.append((f"The end of {folder / manager.process.log.name}", tail))
    if report.when == "teardown":
        Manager.watched[:] = [manager for manager in Manager.watched if not manager.has_ended]
    return report
