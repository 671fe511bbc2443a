import pytest

from agent.git.access import Access
from agent.git.checkout import Checkout
from flumi.sandbox.tools import cache_root
from tests.support.git import GitHost


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """Keeps the user's known hosts out of the tests."""
    monkeypatch.setenv("FLUMI_CACHE_DIR", str(cache_root()))
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def host(tmp_path, cleanup):
    return GitHost(tmp_path / "git", cleanup)


@pytest.fixture
def repository(host):
    made = host.repository()
    made.first = made.commit({"text": "one"})
    return made


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def check_out(target, warnings):
    """Checks out into `target`, and returns what the file `text` holds there."""

    def run(url, revision="main", shallow=False, seconds=60, **variables):
        access = Access.from_variables(variables)
        Checkout(url, revision, access, warnings.append, shallow=shallow, seconds=seconds).into(
            target
        )
        return (target / "text").read_text()

    return run
